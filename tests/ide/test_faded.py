"""What is faded or struck through stands between « and »."""

import pytest

from livetype.ide.diagnostics.deprecated import deprecated_uses
from livetype.ide.diagnostics.unused import faded
from livetype.ide.imports.removal import import_removals
from livetype.ide.results import Edit
from support.editor import edited


def check(editor, fixture, find):
    source = editor.load(fixture.replace("«", "").replace("»", ""))
    text = source.tree.text
    marks = [Edit(each.start, each.end, f"«{text[each.start : each.end]}»") for each in find(source)]
    assert edited(text, marks) == fixture.partition("#- ")[0]


@pytest.mark.parametrize(
    "fixture",
    [
        "import «os», sys, «a.b as c»\nfrom x import «y», z\nsys, z",
        "from __future__ import annotations\nimport a as a\nimport b  # noqa: F401\nfrom c import *",
        "from x import A, B, C\n__all__ = ['A']\ndef f(b: 'list[B]'): ...\nclass K:\n    C = C",
        "from x import client\ndef test(client): ...",
        "try:\n    import fast\nexcept ImportError:\n    pass",
        "import «os»\ndef f():\n    import «re»\n    os = 1\n    return os",
        "def f(p):\n    «a» = b = _c = 1\n    d, e = p\n    for i in p: pass\n    return lambda: b",
        "def f():\n    with f() as «g»: pass\n    try: pass\n    except OSError as «e»: pass",
        "def f():\n    a = 1\n    return locals()\ndef g():\n    global n\n    n = 1\ntop = 1",
        "def f():\n    n = 0\n    def g():\n        nonlocal n\n        n += 1\n    return g",
        "import os\ndef f():\n    a = 1\n    print(a os)",
        "def f(x):\n    if x:\n        return 1\n    else:\n        raise x\n    «f(x)\n    f(x)»",
        "for i in []:\n    continue\n    «i»\nif False:\n    «f()»\n"
        "while True:\n    for j in []: break\n«f()»",
        "while True:\n    if f(): break\nwith f():\n    raise E\ntry:\n    raise E\nexcept E:\n    pass\nf()",
    ],
)
def test_unused_and_unreachable(editor, fixture):
    check(editor, fixture, lambda source: faded(source, lambda: None))


@pytest.mark.parametrize(
    "fixture",
    [
        "import datetime\ndatetime.datetime.«utcnow»(), datetime.datetime.now()",
        "from datetime import datetime\nnow = datetime.now()\nnow.«utcnow»()",
        "from lib import «old», New\n«old»()\nclass A(New): ...\nA().«gone», A().kept()\ndef f(old): old()\n"
        "#- lib.py\nfrom typing_extensions import deprecated\n@deprecated('Use New')\ndef old(): ...\n"
        "class New:\n    @property\n    @deprecated('x')\n    def gone(self): ...\n    def kept(self): ...",
        "import lib\nlib.«Old»()\n#- lib.py\nimport warnings\n@warnings.deprecated('x')\nclass Old: ...",
        "import contextlib\n@contextlib.contextmanager\ndef f(): yield",
    ],
)
def test_deprecated(editor, fixture):
    check(editor, fixture, lambda source: deprecated_uses(editor.analysis, source))


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ("import a  # Why.\nimport b, c, d, e\nc", "import c\nc"),
        ("from m import (\n    a,  # A.\n    b,  # B.\n    c,\n)\nb", "from m import (\n    b,  # B.\n)\nb"),
        ("from m import (a,\n    b,\n    c)\na", "from m import (a)\na"),
        ("if x:\n    import a\n    import b\nimport c; x", "if x:\n    pass\npass; x"),
        ("import a\r\nimport b\r\nb\r\n", "import b\r\nb\r\n"),
        (
            "import json, os, re, sys\n#- user.py\nfrom main import os\n"
            "import main, json\nmain.re, 'main.sys'",
            "import os, re, sys\n",
        ),
    ],
)
def test_removing_unused_imports(editor, fixture, expected):
    (removal,) = editor.ask(import_removals, fixture)
    assert edited(editor.source.tree.text, removal.edits) == expected
