import pytest

from livetype.ide.refactoring.annotations import annotation_at
from support.editor import edited

LIB = "\n#- lib.py\nclass Box: ...\ndef boxes(): return [Box()]\n"


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ("$0x = 'a b'.split()", "x: list[str] = 'a b'.split()"),
        ("import lib\n$0x = lib.boxes()" + LIB, "import lib\nx: list[lib.Box] = lib.boxes()\n"),
        (
            "from lib import boxes\n$0x = boxes()" + LIB,
            "from lib import boxes, Box\nx: list[Box] = boxes()\n",
        ),
        (
            "import pathlib as p\n$0x = p.Path('a') / 'b'",
            "import pathlib as p\nx: p.Path = p.Path('a') / 'b'",
        ),
        (
            "def $0f(a=(1)):\n    return None if input() else 1.5",
            "def f(a=(1)) -> float | None:\n    return None if input() else 1.5",
        ),
        ("class A:\n    def $0f(self): return A()", 'class A:\n    def f(self) -> "A": return A()'),
        ("def f($0a): ...\nf(b'')", "def f(a: bytes): ...\nf(b'')"),
    ],
)
def test_writes_the_annotation_and_its_imports(editor, fixture, expected):
    assert edited(editor.load(fixture).tree.text, editor.ask(annotation_at, fixture).edits) == expected


@pytest.mark.parametrize(
    "fixture",
    [
        "from gone import f\n$0x = f()",
        "$0x, y = 1, 2",
        "$0x = y = 1",
        "x: int\n$0x = 1",
        "class A:\n    $0x = 1",
        "def f():\n    global x\n    $0x = 1",
        "$0x = {1: 2}.keys()",
        "from lib import boxes\nBox = 1\n$0x = boxes()" + LIB,
        "def f():\n    class Local: ...\n    return Local()\n$0x = f()",
    ],
)
def test_offers_none_that_would_be_wrong(editor, fixture):
    assert editor.ask(annotation_at, fixture) is None


def test_a_library_class_is_written_through_the_alias_in_use(live_editor):
    found = live_editor.ask(annotation_at, "import numpy as xp\n$0grid = xp.zeros(3)")
    assert [each.text for each in found.edits] == [": xp.ndarray"]
