"""After each move, the program that was edited is run."""

import subprocess
import sys

import pytest

from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.refactoring.moves import import_updates
from support.editor import Editor, edited

PROJECT = """
import importlib
import shop.items
import shop.parts.bolt as bolt
import tools
from shop import items, tax
from shop.parts import bolt as other
from shop.parts.bolt import SIZE
from unittest import mock
assert shop.items.COST + items.COST + bolt.SIZE + other.SIZE + SIZE + tax.RATE + tools.ONE == 17
assert importlib.import_module("shop.items") is items and shop.NAME
with mock.patch("shop.items.COST", 5):
    assert items.COST == 5
assert "shop.items.txt" == "shop." + "items.txt"
from shop import *
#- tools.py
ONE = 1
#- lib/__init__.py
#- shop/__init__.py
__all__ = ["NAME"]
from .items import COST
NAME = "shop"
#- shop/tax.py
RATE = 3
#- shop/items.py
from . import tax
from .tax import RATE
COST = tax.RATE - 1
#- shop/parts/__init__.py
#- shop/parts/bolt.py
from .. import items, tax
from ..items import COST
SIZE = items.COST + 1
#- scripts/helpers.py
VALUE = 1
#- scripts/job.py
import helpers
from helpers import VALUE
assert helpers.VALUE == VALUE
"""


def move(root, old, new, project=PROJECT):
    """Gives the warnings, and the text of each edit that was left for the user to confirm."""
    editor, warnings, doubts = Editor(root), [], []
    editor.load(project)
    search = WorkspaceSearch(editor.analysis)
    for path, edits in import_updates(search, {root / old: root / new}, warnings.append).items():
        text = path.read_text()
        doubts += [(text[each.start : each.end], each.text) for each in edits if each.doubt]
        path.write_text(edited(text, [each for each in edits if not each.doubt]))
    (root / new).parent.mkdir(exist_ok=True, parents=True)
    (root / old).rename(root / new)
    return warnings, doubts


def failure(root, script="main.py"):
    ran = subprocess.run([sys.executable, "-BS", script], cwd=root, capture_output=True, text=True)
    return ran.stderr + (root / script).read_text() if ran.returncode else ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("shop/items.py", "shop/goods.py"),
        ("shop/items.py", "shop/parts/items.py"),
        ("shop/items.py", "lib/goods.py"),
        ("shop/tax.py", "tax.py"),
        ("shop/tax.py", "shop/bolt.py"),
        ("shop/parts", "shop/pieces"),
        ("shop/parts", "lib/parts"),
        ("shop/parts/bolt.py", "shop/bolt.py"),
        ("shop", "store"),
        ("shop", "lib/shop"),
        ("tools.py", "utensils.py"),
        ("tools.py", "lib/tools.py"),
        ("scripts/helpers.py", "scripts/aids.py"),
        ("scripts/helpers.py", "scripts/inner/aids.py"),
    ],
)
def test_the_program_still_runs(tmp_path, old, new):
    warnings, _ = move(tmp_path, old, new)
    # Out of its package, items.py no longer has `shop` run before it, and the two import each other.
    assert ["cycle" in each for each in warnings] == [True] * (new == "lib/goods.py")
    assert failure(tmp_path) == failure(tmp_path, "scripts/job.py") == ""


def test_relative_imports_stay_relative_and_uses_take_the_new_name(tmp_path):
    move(tmp_path, "shop/tax.py", "shop/duty.py")
    expected = "from . import duty\nfrom .duty import RATE\nCOST = duty.RATE - 1\n"
    assert (tmp_path / "shop/items.py").read_text() == expected


def test_a_folder_that_no_import_names_changes_nothing(tmp_path):
    editor = Editor(tmp_path)
    editor.load(PROJECT)
    assert import_updates(WorkspaceSearch(editor.analysis), {tmp_path / "scripts": tmp_path / "jobs"}) == {}


CONFIG = "\n#- config.py\nimport json\nname = db = 1\n#- lib/__init__.py\n"


@pytest.mark.parametrize(
    ("code", "doubt"),
    [
        ('open("config.json")', ("config", "settings")),
        ('import sqlite3\nsqlite3.connect("config.db")', ("config", "settings")),
        ('cfg = {}\ncfg["config.name"]', ("config", "settings")),
        ('APPS = ["config"]', ("config", "settings")),
        ('run(["python", "config.py"])', ("config.py", "settings.py")),
        ('def import_module(name): print(name)\nimport_module("config")', ("config", "settings")),
        ('from unittest import mock\nmock.patch("os.sep", "config.db")', ("config", "settings")),
        (
            'import importlib\nN = "config"\nimportlib.import_module(N)\nopen(N + ".ini")',
            ("config", "settings"),
        ),
        ('cfg = {"config": 1}\ncfg["config"]\nopen("config.txt")', None),
    ],
)
def test_a_string_that_is_not_imported_is_only_offered(tmp_path, code, doubt):
    assert move(tmp_path, "config.py", "settings.py", code + CONFIG) == ([], [doubt] if doubt else [])
    assert (tmp_path / "main.py").read_text() == code + "\n"


@pytest.mark.parametrize("new", ["shop/goods.py", "lib/goods.py"])
@pytest.mark.parametrize(
    "code",
    [
        'from importlib import import_module as load\nload(name="shop.items").COST',
        'importlib.import_module(".items", "shop").COST',
        'NAME = "shop.items"\nimportlib.import_module(NAME).COST',
        'for each in ("shop.items", "shop"):\n    importlib.import_module(each)',
        'ALL = {"a": "shop.items"}\nimportlib.import_module(ALL["a"]).COST',
        'def load(name):\n    return importlib.import_module(name)\nload("shop.items").COST',
        'import pkgutil\npkgutil.resolve_name("shop.items:COST")',
        'import sys, shop.items\nsys.modules["shop.items"]',
        'from unittest.mock import patch\n@patch("shop.items.COST", 2)\ndef f(): pass\nf()',
        'from unittest.mock import patch\nword = "COST"\npatch(f"shop.items.{word}", 2).start()',
        "import shop\nshop.load().COST",
    ],
)
def test_a_string_that_is_imported_follows(tmp_path, code, new):
    files = """
#- shop/__init__.py
import importlib
def load(): return importlib.import_module(".items", __package__)
#- shop/items.py
COST = 1
#- lib/__init__.py
"""
    assert move(tmp_path, "shop/items.py", new, f"import importlib\n{code}{files}") == ([], [])
    assert failure(tmp_path) == ""


PACKAGE = "\n#- pkg/a.py\nX = 1\n#- lib/__init__.py\n"
PLAIN = "\n#- pkg/__init__.py" + PACKAGE
MENDED = {
    "attribute of an importer": "import m\nm.a.X\n#- m.py\nfrom pkg import a" + PLAIN,
    "imported from an importer": "from m import a\na.X\n#- m.py\nfrom pkg import a" + PLAIN,
    "star of an importer": "from m import *\na.X\n#- m.py\nfrom pkg import a" + PLAIN,
    "patched in an importer": "from unittest.mock import patch\npatch('m.a.X').start()\n"
    "#- m.py\nfrom pkg import a" + PLAIN,
    "package of an importer": "import m\nm.p.a.X\n#- m.py\nimport pkg as p\nfrom pkg.a import X" + PLAIN,
    "package in a variable": "import pkg\nfrom pkg.a import X\np = pkg\np.a.X" + PLAIN,
    "star of the package": "from pkg import *\na.X\n#- pkg/__init__.py\nfrom . import a" + PACKAGE,
    "bound by importing from it": "import pkg\n#- pkg/__init__.py\nfrom .a import X\na.X" + PACKAGE,
    "in a class": "class C:\n    from pkg import a\nC.a.X" + PLAIN,
    "bound twice": "a = None\nif not a:\n    from pkg import a\na.X" + PLAIN,
    "new package's name is taken": "lib = 1\nimport pkg.a\nassert pkg.a.X == lib" + PLAIN,
    "new package's name is a parameter": "import pkg.a\ndef f(lib): return pkg.a.X\nf(1)" + PLAIN,
    "package has to run first": "import pkg\npkg.a.X\n#- pkg/__init__.py\nY = 1\nfrom .a import X\n"
    "#- pkg/a.py\nfrom pkg import Y\nX = Y\n#- lib/__init__.py\n",
    "import at the top would circle": "import m, pkg.a\nm.f()\n#- m.py\nimport pkg\nY = 1\n"
    "def f():\n    'Words.'\n    return pkg.a.X\n#- pkg/__init__.py\n"
    "#- pkg/a.py\nfrom m import Y\nX = Y\n#- lib/__init__.py\n",
}


@pytest.mark.parametrize("new", ["pkg/b.py", "lib/b.py", "b.py"])
@pytest.mark.parametrize("case", MENDED)
def test_other_routes_to_a_module_still_work(tmp_path, case, new):
    warnings, _ = move(tmp_path, "pkg/a.py", new, MENDED[case])
    assert failure(tmp_path) == ""
    # Once it is out of its package, that one can be imported first, which would fail.
    assert len(warnings) == (case == "package has to run first" and new != "pkg/b.py")


def test_a_helper_of_a_script_keeps_finding_its_neighbours(tmp_path):
    project = "#- run/job.py\nimport a\n#- run/a.py\nimport b\n#- run/b.py\n"
    assert move(tmp_path, "run/a.py", "run/inner/a.py", project) == ([], [])
    assert failure(tmp_path, "run/job.py") == ""


CIRCLE = "import tax\n#- tax.py\nfrom tools import ONE\nRATE = ONE\n#- tools.py\nONE = 1\n"
CIRCLE += "#- shop/__init__.py\nfrom tax import RATE\n"
LISTED = "from pkg import *\n#- pkg/__init__.py\n__all__ = ['a']" + PACKAGE
BUILT = "from importlib import import_module\nimport_module('pkg.' + 'a')" + PLAIN
HIDDEN = "from pkg import a\na.X\n#- pkg/__init__.py\ndef run(): pass" + PACKAGE
BESIDE = "import tools\n#- tools.py\nimport os\nos.stat(__file__[:-8] + 'main.py')\n"


@pytest.mark.parametrize(
    ("project", "old", "new", "script", "words"),
    [
        (
            PROJECT,
            "scripts/helpers.py",
            "lib/helpers.py",
            "scripts/job.py",
            "job.py:1 imports, will be found only",
        ),
        (PROJECT, "scripts/job.py", "jobs/job.py", "jobs/job.py", "on Python's path"),
        (PROJECT, "main.py", "scripts/main.py", "scripts/main.py", "on Python's path"),
        (PROJECT, "tools.py", "my-utils/tools.py", "main.py", "no import can spell"),
        (PROJECT, "shop/tax.py", "shop/my-utils/tax.py", "main.py", "no import can spell"),
        (PROJECT, "shop/tax.py", "shop/class.py", "main.py", "no import can spell"),
        (PROJECT, "tools.py", "tools.txt", "main.py", "no import can spell"),
        (PROJECT, "tools.py", "time.py", "main.py", "clash"),
        (PROJECT, "tools.py", "lib.py", "main.py", "hidden by a package"),
        (PROJECT, "shop/__init__.py", "shop/core.py", "main.py", "will lose the names"),
        (CIRCLE, "tools.py", "shop/tools.py", "main.py", "if tax.py is imported first"),
        (LISTED, "pkg/a.py", "lib/a.py", "main.py", "will still name 'a'"),
        (BUILT, "pkg/a.py", "pkg/b.py", "main.py", "is built at main.py:2"),
        (HIDDEN, "pkg/a.py", "pkg/run.py", "main.py", "hidden by a name"),
        (BESIDE, "tools.py", "lib/tools.py", "main.py", "'__file__' at tools.py:2"),
    ],
    ids=lambda each: each if len(each) < 30 else "",
)
def test_what_cannot_be_mended_is_told(tmp_path, project, old, new, script, words):
    warnings, _ = move(tmp_path, old, new, project)
    assert words in " ".join(warnings)
    assert failure(tmp_path, script)
    for path in tmp_path.rglob("*.py"):
        compile(path.read_text(), path.name, "exec")


def test_an_entry_point_that_is_left_behind_is_told(tmp_path):
    project = "#- cli.py\ndef main(): pass\n#- pyproject.toml\n[project.scripts]\ngo = 'cli:main'\n"
    assert move(tmp_path, "cli.py", "run.py", project)[0] == ["pyproject.toml will still name 'cli:main'."]


def test_a_listed_submodule_is_renamed_for_those_who_star_import_it(tmp_path):
    assert move(tmp_path, "pkg/a.py", "pkg/b.py", LISTED.replace("*", "*\na.X")) == ([], [])
    assert failure(tmp_path) == ""


@pytest.mark.parametrize(
    "code",
    [
        'def test_it(monkeypatch):\n    monkeypatch.setattr("config.db", 2)',
        'from django.urls import include\ninclude("config")',
    ],
)
def test_a_library_that_imports_a_string_is_known(tmp_path, code):
    assert move(tmp_path, "config.py", "settings.py", f"#- test_it.py\n{code}{CONFIG}") == ([], [])
    assert (tmp_path / "test_it.py").read_text() == code.replace("config", "settings") + "\n"
