import re
import sysconfig
from pathlib import Path

import pytest

from livetype.checks import undefined_name
from livetype.checks.builtin_names import builtin_names
from livetype.ide.diagnostics.reporting import CODES, diagnostics, syntactic_diagnostics


def flagged(editor, fixture, check=None, **options):
    source = editor.load(fixture)
    found = (
        check(editor.analysis, source, **options) if check else syntactic_diagnostics(editor.project, source)
    )
    return [(each.code, source.tree.text[each.start : each.end]) for each in found]


UNDEFINED = [
    "print(nope)",
    "def f():\n    return nope",
    "def f(a=nope): pass",
    "def f(a: nope): pass",
    "def f(nope, b=nope): pass",
    "def f():\n    nope = 1\ndef g():\n    return nope",
    "def f():\n    nope = 1\n    def g():\n        global nope\n        return nope",
    "class A:\n    nope = 1\n    def f(self):\n        return nope",
    "class A:\n    nope = 1\n    b = [nope for _ in 'a']",
    "class A:\n    nope = 1\n    class B:\n        c = nope",
    "[nope for nope in 'a']\nnope",
    "[1 for nope in nope]",
    "f'{nope!r:>4}'",
    "if len(''):\n    nope",
    "try:\n    nope\nexcept KeyError:\n    pass",
    "try:\n    pass\nexcept Exception:\n    nope",
    "def f():\n    return locals(), nope",
    "nope  # livetype: ignore[shape-mismatch]",
    "nope, '# type: ignore'",
    "nope  # noqa: E501",
]
DEFINED = [
    "print(later)\nlater = 1",
    "if len(''):\n    x = 1\nprint(x)",
    "def f():\n    global x\n    x = 1\nprint(x)",
    "def f():\n    x = 1\n    def g():\n        nonlocal x\n        return lambda: x",
    "class A:\n    a = 1\n    b = [i for i in range(a)]\n    def f(self, c=a) -> a:\n"
    "        return __class__",
    "class A:\n    print(__qualname__, __module__)",
    "class A:\n    locals().update(a=1)\n    b = a",
    "_A__x = 1\nclass A:\n    y = __x",
    "[(y := i) for i in 'a']\nprint(y)",
    "import os.path, json as j\nos, j",
    "try:\n    pass\nexcept OSError as e:\n    e",
    "match 1:\n    case [a, *b] | {'k': a, **b}:\n        a, b",
    "from os import *\nanything",
    "globals().update(a=1)\na",
    "exec('a = 1')\na",
    "import sys\nsetattr(sys.modules[__name__], 'a', 1)\na",
    "import builtins\nbuiltins.a = 1\na",
    "try:\n    a\nexcept NameError:\n    pass\nelse:\n    a",
    "import contextlib\nwith contextlib.suppress(NameError):\n    a",
    "import sys\nif sys.version_info < (3,):\n    a",
    "import sys\nPY3 = sys.version_info[0] > 2\ndef f(s):\n    if PY3:\n        return s\n"
    "    return unicode(s)",
    "if 'a' in dir():\n    a",
    "if False:\n    a",
    "from __future__ import annotations\ndef f(a: A) -> B: pass\nc: C = 1",
    "def f(a: 'A'):\n    b: B = 1",
    "__file__, __name__, __spec__, __doc__, exit, WindowsError",
    "# %%\ndisplay(1)",
    "#- notes.ipynb\ndisplay(get_ipython(), In, Out, _3)",
    "#- types.pyi\na: A",
    "#- pkg/__init__.py\nfrom .part import a\npart\n#- pkg/part.py\na = 1",
    "#- pkg/__init__.py\nfrom ._fast import a\n_fast\n#- pkg/_fast.cpython-311-x86_64-linux-gnu.so\n",
    "def f():\n    global\tx\n    x = 1\nprint(x)",
    "a = 1\r# %%\rdisplay(1)",
    "nope  # type: ignore",
    "nope  # livetype: ignore",
    "nope  # a remark # livetype: ignore[unpack-count, undefined-name]",
    "nope  # noqa: E501, F821",
    "x = " + " + ".join(["1"] * 350),
]


@pytest.mark.parametrize("code", UNDEFINED)
def test_undefined(editor, code):
    assert flagged(editor, code) == [("undefined-name", "nope")]


@pytest.mark.parametrize("code", DEFINED, ids=lambda code: code[:60])
def test_not_undefined(editor, code):
    assert flagged(editor, code) == []


def test_notebook_names_belong_to_notebooks(editor):
    assert flagged(editor, "display(1)") == [("undefined-name", "display")]


def test_builtins_are_those_of_the_users_version():
    assert "anext" not in builtin_names((3, 9))
    assert "PythonFinalizationError" not in builtin_names((3, 12))
    assert {"anext", "PythonFinalizationError"} <= builtin_names((3, 13)).keys()


def test_a_syntax_error_undefines_nothing(editor):
    found = flagged(editor, "a, b = = 1 2\nprint(a, b, nope)")
    assert [code for code, _ in found] == ["syntax-error", "undefined-name"]
    assert found[1][1] == "nope"


def test_no_error_in_the_standard_library(editor):
    stdlib = Path(sysconfig.get_path("stdlib"))
    for name in ("re/__init__.py", "re/_constants.py", "signal.py", "dataclasses.py", "json/decoder.py"):
        assert syntactic_diagnostics(editor.project, editor.project.source(stdlib / name)) == []


def test_a_recheck_reads_only_what_changed(editor, monkeypatch):
    text = "".join(f"def f{n}(a):\n    return f{n}(a)\n" for n in range(200))
    assert flagged(editor, text) == []
    scanned = []
    scan = undefined_name._scan
    monkeypatch.setattr(undefined_name, "_scan", lambda nodes: scanned.append(nodes) or scan(nodes))
    source = editor.project.change(editor.source.path, text.replace("def f7(", "def g7("))
    assert [each.message for each in syntactic_diagnostics(editor.project, source)] == [
        "name 'f7' is not defined"
    ]
    assert 0 < len(scanned) < 10


def test_findings_are_merged_in_order_and_can_be_silenced(editor):
    code = "a, b = 1, 2, 3\nnope\nc, d = (\n    1, 2, 3\n)  # livetype: ignore[unpack-count]\n"
    assert [code for code, _ in flagged(editor, code, diagnostics)] == ["unpack-count", "undefined-name"]
    assert [code for code, _ in flagged(editor, code, diagnostics, companion=True)] == ["unpack-count"]


def test_a_half_typed_call_lacks_no_arguments(editor):
    found = flagged(editor, "def f(a, b): pass\nf(1, ", diagnostics)
    assert [code for code, _ in found] == ["syntax-error"]


def test_related_calls(editor):
    (found,) = editor.ask(diagnostics, "def f(t):\n    a, b = t\nf((1, 2, 3))\n")
    assert [editor.line_at(each.location) for each in found.related] == ["main.py: «f((1, 2, 3))»"]


def test_every_code_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "diagnostics.md").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)) == CODES.keys()
