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


def move(root, old, new):
    editor = Editor(root)
    editor.load(PROJECT)
    for path, edits in import_updates(WorkspaceSearch(editor.analysis), {root / old: root / new}).items():
        path.write_text(edited(path.read_text(), edits))
    (root / new).parent.mkdir(exist_ok=True)
    (root / old).rename(root / new)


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
    ],
)
def test_the_program_still_runs(tmp_path, old, new):
    move(tmp_path, old, new)
    for script in ("main.py", "scripts/job.py"):
        ran = subprocess.run([sys.executable, "-S", script], cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr + (tmp_path / script).read_text()


def test_relative_imports_stay_relative_and_uses_take_the_new_name(tmp_path):
    move(tmp_path, "shop/tax.py", "shop/duty.py")
    expected = "from . import duty\nfrom .duty import RATE\nCOST = duty.RATE - 1\n"
    assert (tmp_path / "shop/items.py").read_text() == expected


def test_a_folder_that_no_import_names_changes_nothing(tmp_path):
    editor = Editor(tmp_path)
    editor.load(PROJECT)
    assert import_updates(WorkspaceSearch(editor.analysis), {tmp_path / "scripts": tmp_path / "jobs"}) == {}
