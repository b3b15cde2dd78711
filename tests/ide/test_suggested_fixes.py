"""Each fix mends its mistake, and changes nothing else."""

import pytest

from livetype.ide.diagnostics.fixes import quick_fixes
from livetype.ide.diagnostics.reporting import diagnostics
from support.editor import Editor, edited

LOAD = "async def load(): return {}\nasync def main():\n    "
CASES = [
    ("print('x'.uper())", "print('x'.upper())"),
    ("def f(rate=1): pass\nf(raet = 2)", "def f(rate=1): pass\nf(rate = 2)"),
    ("from other import presnet as p", "from other import present as p"),
    ("import other\nother.presnet", "import other\nother.present"),
    (LOAD + "await load().get('a')", LOAD + "(await load()).get('a')"),
    (LOAD + "found = load()\n    found['a']", LOAD + "found = await load()\n    found['a']"),
]


@pytest.mark.parametrize(("wrong", "right"), CASES)
def test_a_fix_mends_the_mistake(tmp_path, wrong, right):
    editor, other = Editor(tmp_path), "\n#- other.py\npresent = 1\n"
    source = editor.load(wrong + other)
    (fix,) = quick_fixes(editor.analysis, source, 0, len(wrong))
    assert edited(source.tree.text, fix.edits).strip() == right
    assert diagnostics(editor.analysis, editor.load(right + other)) == []


def test_one_of_two_misspellings_is_mended(tmp_path):
    editor, code = Editor(tmp_path), "def f(rate=1, size=1): pass\nf(raet=2, szie=3)"
    fixes = quick_fixes(editor.analysis, editor.load(code), 0, len(code))
    assert fixes[0].title == "Change 'raet' to 'rate'"


def test_a_name_that_would_be_refused_too_is_not_offered(tmp_path):
    editor, code = Editor(tmp_path), "def f(rate=1): pass\nf(1, raet=2)"
    source = editor.load(code)
    assert [each.code for each in diagnostics(editor.analysis, source)] == ["call-arguments"]
    assert quick_fixes(editor.analysis, source, 0, len(code)) == []
