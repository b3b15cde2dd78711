"""References in closed files are the same whether or not the files are split into chunks."""

import shutil
from pathlib import Path

import jinja2
import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.navigation.references import references
from livetype.live.oracle import NoOracle
from livetype.project.project import Project
from livetype.queries.analysis import Analysis

IMPORT = "from prices import tax\n"
PLAIN = {
    "called": (IMPORT + "def total(x):\n    return tax(x) + taxes + surtax\n", 2),
    "decorator": (IMPORT + "@tax\n\ndef total(): ...\n", 2),
    "formatted": (IMPORT + "print(f'{tax(1)}')\r\nprint(\r\n    tax)\r\n", 3),
    "relayed": ("from called import tax\ntax(1)\n", 2),
}
INVOLVED = {
    "hidden": (IMPORT + "def total(tax):\n    return tax\n", 1),
    "rebound": (IMPORT + "def total():\n    return [tax for tax in ()]\n", 1),
    "member": (IMPORT + "''.tax\ntax(1)\n", 2),
    "comment": (IMPORT + "tax(1)  # tax\n", 2),
    "exported": (IMPORT + "__all__ = ['tax']\n", 2),
    "renamed": ("from prices import tax as levy\ntax = 1\n", 1),
    "other": ("from nowhere import tax\ntax(1)\n", 0),
    "broken": (IMPORT + "tax(1)\ndef (\n", 2),
    "through": ("import decorator\ndecorator.tax(1)\n", 1),
}


def search(root, name, word, *, split):
    project = Project([root], None)
    for path in root.rglob("*.py") if split else ():
        assert project.source(path).tree.body is not None
    source, analysis = project.source(root / name), Analysis(project, NoOracle())
    analysis.begin(Deadline())
    return project, references(analysis, source, source.tree.text.index(word) + len(word))


def test_only_files_that_do_more_than_read_an_imported_name_are_split(tmp_path):
    (tmp_path / "prices.py").write_text("def tax(x): ...\n")
    for name, (text, _) in (PLAIN | INVOLVED).items():
        (tmp_path / f"{name}.py").write_bytes(text.encode())
    project, found = search(tmp_path, "prices.py", "def tax", split=False)
    for name, (text, count) in (PLAIN | INVOLVED).items():
        assert [text[each.start : each.end] for each in found if each.path.stem == name] == ["tax"] * count
    unsplit = {each.stem for each in tmp_path.iterdir() if not project.source(each).tree.is_split}
    assert unsplit == {"formatted", "relayed"}  # The other two are imported from.


@pytest.mark.parametrize(
    ("name", "word"), [("utils.py", "def internalcode"), ("runtime.py", "class Undefined")]
)
def test_a_real_package_gives_the_same_references(tmp_path, name, word):
    shutil.copytree(Path(jinja2.__file__).parent, tmp_path / "jinja2")
    quick, full = (search(tmp_path, f"jinja2/{name}", word, split=each)[1] for each in (False, True))
    assert quick == full
    assert len({each.path for each in quick}) > 3
