"""Programs that rest on their surroundings get no false error, and keep their true ones."""

import openpyxl
import pandas as pd
import pytest

from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hover import hover
from livetype.syntax.notebooks import join_cells
from support.editor import editor_with_workers

FILES = "#- visits.csv\ncity,visits\nA,1\n#- exports/visits.csv\ntown,days\nB,2\n"
START = (
    "import contextlib, os, shutil, subprocess, sys, zipfile\nfrom pathlib import Path\nimport pandas as pd\n"
)
READ = "pd.read_csv('visits.csv')['town']\n"


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("working"))


def errors(editor, code):
    source = editor.load(code)
    return [each.code for each in diagnostics(editor.analysis, source)]


@pytest.mark.parametrize(
    "before",
    [
        "os.chdir('exports')",
        "os.chdir(sys.argv[1])",
        "os.chdir(Path(__file__).parent / 'exports')",
        "from os import chdir as enter\nenter('exports')",
        "contextlib.chdir('exports').__enter__()",
        "import moving",
        "shutil.copy('exports/visits.csv', 'visits.csv')",
        "shutil.copy2('exports/visits.csv', '.')",
        "from shutil import move\nmove(sys.argv[1], 'visits.csv')",
        "shutil.copytree('exports', '.', dirs_exist_ok=True)",
        "os.replace('new.csv', 'visits.csv')",
        "Path('new.csv').replace('visits.csv')",
        "zipfile.ZipFile('new.zip').extractall()",
        "subprocess.run(['cp', 'new.csv', 'visits.csv'])",
    ],
)
def test_another_file_may_be_read(editor, before):
    assert (
        errors(editor, f"{START}{before}\n{READ}{FILES}#- moving.py\nimport os\nos.chdir('exports')\n") == []
    )


@pytest.mark.parametrize(
    "before",
    [
        "",
        "os.chdir(os.path.dirname(__file__))",
        "shutil.copy('visits.csv', 'backup.csv')",
        "pd.Series([1]).rename('a').copy()",
        "subprocess.run(['ls'])",
    ],
)
def test_the_same_file_is_read(editor, before):
    unrelated = "#- moving.py\nimport os\nos.chdir('exports')\n"
    assert errors(editor, f"{START}{before}\n{READ}{FILES}{unrelated}") == ["missing-column"]


def test_the_file_in_the_new_folder_is_shown(editor):
    shown = str(
        editor.ask(hover, f"{START}os.chdir('exports')\nfr$0ame = pd.read_csv('visits.csv')\n{FILES}")
    )
    assert "town" in shown
    assert "city" not in shown


def test_an_importer_changes_the_folder(editor):
    assert (
        errors(editor, f"{START}{READ}{FILES}#- run.py\nimport os\nos.chdir('exports')\nimport main\n") == []
    )


def test_two_folders_have_the_file(editor):
    assert errors(editor, f"#- exports/job.py\n{START}pd.read_csv('visits.csv')['city']\n{FILES}") == []


def test_a_notebook_changes_its_folder(editor):
    for first, expected in (("%cd exports", []), ("%pwd", ["missing-column"])):
        assert errors(editor, join_cells([first, START + READ])[0] + FILES) == expected


def test_a_later_row_of_a_sheet_is_wider(editor):
    for name, last in (("wide", [1, 2, 3]), ("even", [1, 2])):
        book = openpyxl.Workbook()
        for row in (["a", "b"], *[[1, 2]] * 300, last):
            book.active.append(row)
        book.save(editor.root / f"{name}.xlsx")
    assert "Unnamed: 2" in pd.read_excel(editor.root / "wide.xlsx")
    assert errors(editor, f"{START}pd.read_excel('wide.xlsx')['Unnamed: 2']\n") == []
    assert errors(editor, f"{START}pd.read_excel('even.xlsx')['Unnamed: 2']\n") == ["missing-column"]


@pytest.mark.parametrize(
    "read",
    [
        "import polars as pl\npl.read_parquet({}, hive_partitioning=True)['year']",
        "import pyarrow.parquet as pq\npq.read_table({})['year']",
        "pd.read_parquet({})['year']",
    ],
)
def test_a_partition_adds_its_column(editor, read):
    for folder in ("year=2024", "plain"):
        (editor.root / folder).mkdir(exist_ok=True)
        pd.DataFrame({"units": [1]}).to_parquet(editor.root / folder / "part.parquet")
    assert errors(editor, START + read.format("'year=2024/part.parquet'")) == []
    assert errors(editor, f"{START}pd.read_parquet('plain/part.parquet')['year']") == ["missing-column"]


@pytest.mark.parametrize(
    ("name", "code", "neighbour"),
    [
        ("random", "import random\nrandom.choices('ab')", "NAME = 1"),
        ("types", "from types import SimpleNamespace", "class Point: ..."),
        ("json", "import json\njson.dumps(1, indent=2)", "import json\ndef dumps(value): ..."),
        ("json", "import json\nfrom . import other\njson.dumps(1, indent=2)", "def dumps(value): ..."),
        ("yaml", "import yaml\nyaml.safe_load('')", "NAME = 1"),
        ("random", "import random\nif __name__ == '__main__':\n    random.choices('ab')", "NAME = 1"),
    ],
)
def test_a_file_in_a_namespace_package_hides_nothing(editor, name, code, neighbour):
    files = (
        f"#- extras/deep/user.py\n{code}\n#- extras/deep/{name}.py\n{neighbour}\n#- extras/deep/other.py\n"
    )
    assert errors(editor, files) == []


def test_the_standard_module_is_the_one_that_is_checked(editor):
    files = "#- extras/user.py\nimport random\nrandom.choises('ab')\n#- extras/random.py\nNAME = 1\n"
    source = editor.load(files)
    assert ["'choices'" in each.message for each in diagnostics(editor.analysis, source)] == [True]


def test_a_neighbour_of_a_script_still_hides_a_module(editor):
    assert errors(editor, "import random\nrandom.choices('ab')\n#- random.py\nNAME = 1\n") == [
        "missing-attribute"
    ]
    files = "#- scripts/run.py\nimport statistics\nstatistics.report()\n"
    files += "#- scripts/statistics.py\ndef report(rows): ...\n"
    assert errors(editor, files) == ["call-arguments"]


BROKEN_MEMBERS = [
    "    def first(self):\n        return foo(1,\n    def second(self):\n        return 2\n",
    "    def first(self):\n        return '''text\n    def second(self):\n        return 2\n",
    "    def first(self:\n        pass\n    def second(self):\n        return 2\n",
    "    def first(self):\n        pass\nx = = 1\n    def second(self):\n        return 2\n",
    "    def first(self):\n        pass\n  def second(self):\n        return 2\n",
    "    def first(self):\n        pass\n    df second(self):\n        return 2\n",
    "    def first(self):\n        pass\n    second(self):\n        return 2\n",
    "    def first(self):\n        pass\n<<<<<<< HEAD\n    def second(self):\n        return 2\n",
    "    def first(self):\n        pass\nretur\n    def second(self):\n        return 2\n",
    "    def __init__(self):\n        self.second = = [\n",
]


@pytest.mark.parametrize("body", BROKEN_MEMBERS)
def test_a_syntax_error_may_have_cost_a_class_its_members(editor, body):
    files = f"from shop import Shop\nShop().second()\n#- shop.py\nclass Shop:\n{body}"
    assert errors(editor, files) == []
    assert errors(editor, files.replace("().second", "().absent")) == ["missing-attribute"]
    assert "missing-attribute" not in errors(editor, f"def use():\n    Shop().second()\nclass Shop:\n{body}")


def test_an_imported_module_changes_the_default_dtype(editor):
    code = "import torch\nimport setup\nze$0ros = torch.zeros(2, 3)\n#- setup.py\nimport torch\n"
    changed = str(editor.ask(hover, code + "torch.set_default_dtype(torch.float64)\n"))
    assert "[2, 3]" in changed
    assert "float32" not in changed
    assert "float32[2, 3]" in str(editor.ask(hover, code))
