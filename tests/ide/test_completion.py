import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.items import MOST_ITEMS
from livetype.ide.completion.lists import completions, resolve_completion
from livetype.ide.diagnostics.fixes import quick_fixes
from livetype.ide.imports.auto_import import prepare
from livetype.ide.results import Edit
from support.editor import edited


def offered(editor, fixture, **options):
    return {item.label: item for item in editor.ask(completions, fixture, auto_import=False, **options).items}


BOX = """\
class Box:
    def __init__(self):
        self.size = 1
        self._own = 2
    def open(self): ...
"""
DRAW = "def draw(shape, /, colour, width=1, *rest, fill=None, **more): ...\n"


@pytest.mark.parametrize(
    ("fixture", "has", "lacks"),
    [
        ("import io\nprint(io.StringIO().$0", "getvalue", "getbuffer print"),
        (BOX + "Box().$0", "size open _own", "Box"),
        (BOX + "Box().si$0", "size", "open"),
        (BOX + "[b.$0 for b in [Box()]]", "size", "for"),
        (BOX + "(Box()  # A remark.\n    .$0)", "size", "Box"),
        (BOX + "print(f'{Box().$0}')", "size", "Box"),
        ("'a'.is$0", "isdigit", "upper"),
        ("x = = 1\n'a'.$0\ndef broken(:\n", "upper", "x"),
        (
            "top = 1\ndef f(arg):\n    local = 1\n    $0\ndef g(other): ...",
            "top arg local len return",
            "other",
        ),
        ("def f(arg):\n    pass\n$0", "f", "arg"),
        ("class A:\n    field = 1\n    def f(self):\n        fi$0", "filter finally", "field"),
        ("[it$0 for item in 'ab']", "item iter", "len"),
        ("x = re$0", "repr", "return"),
        ("print(1,  # A remark.\n    le$0)", "len", "real"),
        ("def f():\n    global made\n    made = 1\nma$0", "made", "f"),
        ("fresh$0 = 1", "", "fresh"),
        ("from os.path import *\nbasen$0", "basename", "getcwd"),
        (DRAW + "draw($0)", "colour= width= fill= draw", "shape= rest= more="),
        (DRAW + "draw(1, 2, $0, fill=3)", "width=", "colour= fill="),
        (DRAW + "draw(1, width=$0", "draw", "colour="),
        (DRAW + "draw(1, [$0])", "draw", "colour="),
        (DRAW + "draw(1,\n     wi$0", "width=", "fill="),
        ("import js$0", "json", "len"),
        ("import os, xml.$0", "dom etree", "os"),
        ("from os.$0", "path", "getcwd"),
        ("from json $0", "import", "loads"),
        ("from json import $0", "loads decoder", "len"),
        ("from json import (\n    loads,  # A remark.\n    $0\n)", "dumps", "loads"),
        ("#- pkg/__init__.py\n#- pkg/a.py\nfrom . import $0\n#- pkg/b.py\n", "b", "json"),
        ("#- pkg/__init__.py\n#- pkg/a.py\nfrom .$0\n#- pkg/b.py\n", "b", "json"),
        ("d = {'alpha': 1, 'beta': 2}\nd[\"$0", "alpha beta", "d"),
        ("d = {'alpha': 1, 'beta': 2}\nd['al$0']", "alpha", "beta all"),
    ],
)
def test_offers(editor, fixture, has, lacks):
    labels = offered(editor, fixture).keys()
    assert set(has.split()) <= labels
    assert not set(lacks.split()) & labels


@pytest.mark.parametrize(
    "fixture",
    [
        "import os\n# os.$0",
        "import os\nx = 1  # os.$0",
        "import os\n'os.$0'",
        'import os\ndef f():\n    """\n    os.$0\n    """',
        "import os\nf'os.$0 {os}'",
        "import os\nf'{os:os.$0}'",
        "x = 1.$0",
        "def le$0",
        "def f(a, le$0): ...",
        "import json as le$0",
        "for le$0",
        "unknown_thing.$0",
        "d = {'alpha': 1}\nprint(d, ['$0",
    ],
)
def test_offers_nothing(editor, fixture):
    assert offered(editor, fixture) == {}


def test_kinds_and_ranks(editor):
    items = offered(editor, BOX + DRAW + "import os\nLIMIT = 1\ndef f(near):\n    draw(1, $0)")
    kinds = [items[name].kind for name in ("colour=", "near", "Box", "draw", "os", "LIMIT", "None")]
    assert kinds == ["argument", "variable", "class", "function", "module", "constant", "keyword"]
    ranks = [items[name].rank for name in ("colour=", "near", "draw", "len", "lambda", "__name__")]
    assert ranks == sorted(set(ranks))


def test_long_lists_are_cut_except_after_a_bare_dot(editor):
    names = "".join(f"name_{n} = 1\n" for n in range(3 * MOST_ITEMS))
    found = editor.ask(completions, names + "name_$0", auto_import=False)
    assert sum(item.label.startswith("name_") for item in found.items) == MOST_ITEMS
    assert found.incomplete
    assert not editor.ask(completions, names + "name_17$0", auto_import=False).incomplete
    assert len(offered(editor, f"import many\nmany.$0\n#- many.py\n{names}")) == 3 * MOST_ITEMS


def test_a_keystroke_parses_only_its_own_chunk(editor):
    found = offered(editor, "".join(f"def f{n}(a):\n    return a\n" for n in range(300)) + "f29$0")
    assert "f299" in found
    assert sum(chunk.is_parsed for chunk in editor.source.tree.body) == 1


def type_on(editor, letters):
    """The labels after typing `letters` at the cursor."""
    text, cursor = editor.source.tree.text, editor.offset
    editor.project.change(editor.source.path, text[:cursor] + letters + text[cursor:])
    editor.offset += len(letters)
    editor.analysis.begin(Deadline())
    return {item.label for item in completions(editor.analysis, editor.source, editor.offset).items}


@pytest.mark.parametrize(
    ("fixture", "letters", "has", "lacks"),
    [(BOX + "Box().$0", "si", "size", "open"), (DRAW + "draw(1, $0)", "wi", "width=", "fill=")],
)
def test_typing_on_in_a_word_infers_nothing(editor, monkeypatch, fixture, letters, has, lacks):
    assert {has, lacks} <= offered(editor, fixture).keys()
    monkeypatch.delattr(type(editor.analysis), "value_of")
    labels = type_on(editor, letters)
    assert has in labels
    assert lacks not in labels


def test_typing_on_sees_a_change_in_another_file(editor):
    assert "before" in offered(editor, "import lib\nlib.$0\n#- lib.py\nbefore = 1")
    editor.project.open(editor.root / "lib.py", "behind = 1")
    assert type_on(editor, "be") == {"behind"}


def test_a_key_is_spelt_for_its_quotes(editor):
    assert offered(editor, "d = {\"it's\": 1}\nd['$0']")["it's"].insert == "it\\'s"


def test_resolve(editor):
    code = 'class A:\n    def area(self, scale: int) -> float:\n        """The *area*."""\nA().$0'
    resolved = editor.ask(resolve_completion, code, "area")
    assert resolved.detail == "def area(scale: int) -> float"
    assert resolved.markdown.endswith("The *area*.")
    assert editor.ask(resolve_completion, DRAW + "draw($0)", "width=").detail == "width=1"
    assert editor.ask(resolve_completion, "$0", "lambda") is None


def accepted(editor, fixture, label):
    """The text once the best auto-import of `label` is taken."""
    source = editor.load(fixture)
    prepare(editor.analysis, source)
    found = completions(editor.analysis, source, editor.offset)
    item = min((each for each in found.items if each.label == label), key=lambda each: each.rank)
    return edited(source.tree.text, [Edit(found.start, found.end, label), *item.edits])


@pytest.mark.parametrize(
    ("fixture", "label", "expected"),
    [
        ("x = np$0", "np", "import numpy as np\nx = np"),
        ("#!/bin/python\nx = pl$0", "plt", "#!/bin/python\nimport matplotlib.pyplot as plt\nx = plt"),
        ('"""Doc."""\nx = Pat$0', "Path", '"""Doc."""\n\nfrom pathlib import Path\nx = Path'),
        ("import os  # Why.\r\n\r\njso$0", "json", "import os  # Why.\r\nimport json\r\n\r\njson"),
        ("from typing import Any\nLite$0", "Literal", "from typing import Any, Literal\nLiteral"),
        (
            "x = Wid$0\n#- parts/ui.py\nclass Widget: ...",
            "Widget",
            "from parts.ui import Widget\nx = Widget\n",
        ),
    ],
)
def test_auto_import(editor, fixture, label, expected):
    assert accepted(editor, fixture, label) == expected


def test_a_name_in_scope_is_not_imported_again(editor):
    assert accepted(editor, "Path = 1\nPat$0", "Path") == "Path = 1\nPath"


def test_quick_fix(editor):
    source = editor.load("import os\nprint(defaultdict, nn, nothing_has_this_name)\n")
    fixes = quick_fixes(editor.analysis, source, 0, len(source.tree.text))
    best = {fix.title: fix for fix in fixes if fix.preferred}
    assert best.keys() == {"Add 'from collections import defaultdict'", "Add 'from torch import nn'"}
    fixed = edited(source.tree.text, best["Add 'from torch import nn'"].edits)
    assert fixed.startswith("import os\nfrom torch import nn\nprint(")
    assert quick_fixes(editor.analysis, source, 0, 3) == []
