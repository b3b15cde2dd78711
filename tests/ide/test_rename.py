"""In these fixtures `OLD` marks what must be renamed, and `old` the same word where it must stay."""

import pytest

from livetype.ide.navigation.rename import prepare_rename, rename
from livetype.ide.results import RenameRefused
from support.editor import edited

RENAMED = [
    "old = 1\ndef f():\n    $0OLD = 2  # old\n    return lambda: f'{OLD} old'",
    "$0OLD = 1\ndef f():\n    global OLD\n    OLD = 2\ndef g(old): return old",
    "def f():\n    $0OLD = 1\n    def g():\n        nonlocal OLD\n        OLD += 1",
    "old = 'a'\n[$0OLD for OLD in old]",
    "try: pass\nexcept OSError as $0OLD: print(OLD)",
    "match 1:\n    case [*OLD]: print($0OLD)",
    "def f($0OLD): return OLD\ndef g(old): ...\nold = 1\nf(OLD=old)\ng(old=1)\ndict(old=1)",
    "import lib\nlib.A($0OLD=1).old\n#- lib.py\nclass A:\n    def __init__(self, OLD):\n"
    "        self.old = OLD",
    "class A:\n    def f(self, OLD): ...\nclass B(A):\n    def f(self, $0OLD): ...\nA().f(OLD=1)",
    "class A:\n    def __init__(self):\n        self.$0OLD = 1\n    def f(self):\n        self.OLD += 1\n"
    "class B:\n    old = 1\nA().OLD, B().old",
    "class A:\n    def OLD(self): ...\nclass B(A):\n    def $0OLD(self): super().OLD()\n"
    "class C(A):\n    def OLD(self): ...",
    "class A:\n    @property\n    def $0OLD(self): ...\n    @OLD.setter\n"
    "    def OLD(self, v): ...\nA().OLD = 1",
    "from dataclasses import dataclass\n@dataclass\nclass A:\n    $0OLD: int\n"
    "match A(OLD=1):\n    case A(OLD=old): pass",
    "from lib import OLD, OLD as other\nimport lib\n$0OLD(), lib.OLD, other\n"
    "#- lib.py\n__all__ = ['OLD']\ndef OLD(): 'old'\n#- star.py\nfrom lib import *\n"
    "OLD()\n#- apart.py\nold = 1",
    "import dataclasses as d\n@d.dataclass\nclass A:\n    $0OLD: int\nd.replace(A(1), OLD=2)",
    "from typing import NamedTuple\nclass A(NamedTuple):\n    $0OLD: int\nA(1)._replace(OLD=2)",
    "import json as $0OLD\nOLD.loads\n#- user.py\nfrom main import OLD\nOLD.dumps",
    "from lib import old as $0OLD\nOLD\n#- lib.py\nold = 1",
    "from typing import Literal\nclass $0OLD: ...\n"
    "def f(a: 'list[OLD]', b: Literal['old'] = 'old') -> 'OLD': ...",
    # Classes that share a member through a base that only uses it, a common heir, or a protocol.
    "class Base:\n    def run(self): self.OLD()\nclass Job(Base):\n    def $0OLD(self): ...\n"
    "class Apart:\n    def old(self): ...\n#- other.py\nfrom main import Base as B\n"
    "class Other(B):\n    def OLD(self): ...",
    "class Mixin:\n    def run(self): self.OLD()\nclass Step:\n    def $0OLD(self): ...\n"
    "#- both.py\nimport main\nclass Both(main.Mixin, main.Step): ...",
    "from typing import Protocol\nclass P(Protocol):\n    def OLD(self): ...\n    def more(self): ...\n"
    "class A:\n    def $0OLD(self): ...\n    def more(self): ...\nclass B:\n    def old(self): ...",
    # Strings.
    "class A:\n    __slots__ = ('OLD',)\n    def f(self):\n        self.$0OLD = 1\n"
    "getattr(A(), 'OLD'), {'old': 1}",
    "from unittest import mock\nfrom shop.items import Item\nmock.patch('shop.items.Item.OLD')\n"
    "mock.patch.object(Item, 'OLD'), mock.patch('shop.items.Other.old'), 'notes.old'\n"
    "#- shop/__init__.py\n#- shop/items.py\nclass Item:\n    def $0OLD(self): ...\n"
    "class Other:\n    def old(self): ...",
    "class $0OLD:\n    x = 1\n#- user.py\nPATHS = ['main.OLD.x', 'main:OLD', 'json.old']",
    # Untyped code, which a caller in another file reaches.
    "class Item:\n    def $0OLD(self): ...\nclass Fee:\n    def old(self): ...\n"
    "class Cart:\n    def __init__(self, items):\n        self.items = items\n"
    "    def total(self):\n        return sum(i.OLD() for i in self.items)\n"
    "#- run.py\nfrom main import Cart, Item\nprint(Cart([Item()]).total())",
    "class A:\n    def $0OLD(self): ...\nclass B:\n    def OLD(self): ...\ndef f(x): x.OLD()\nf(A())\n"
    "#- far.py\nfrom main import B, f\nf(B())",
]
REFUSED = [
    ("$0len('a')", "outside the workspace"),
    ("from json import loads\n$0loads", "outside the workspace"),
    ("from not_installed import old\n$0old", "outside the workspace"),
    ("import lib\n$0lib\n#- lib.py\n", "is a module"),
    ("import json\nclass E(json.JSONEncoder):\n    def $0default(self, o): ...", "outside the workspace"),
    ("class A:\n    def $0__len__(self): ...", "its meaning"),
    ("x = 1  # $0x", "no name here"),
    ("def f(a):\n    a.$0old", "not known where"),
    ("class A:\n    $0old = 1\ndef f(a):\n    return a.old", "main.py:4"),
    ("class A:\n    $0old = 1\ngetattr(input, 'old')", "by a string at main.py:3"),
    ("class A:\n    $0old = 1\nfor n in ['old']: getattr(A, n)", "by a string at main.py:3"),
    (
        "class A:\n    def $0on_a(self): ...\n    def f(self, k): getattr(self, f'on_{k}')",
        "built at main.py:3",
    ),
    ("import ast\nclass V(ast.NodeVisitor):\n    def $0visit_Odd(self, node): ...", "built at ast.py"),
    (
        "class A:\n    $0old = 1\nclass B:\n    old = 2\ndef f(x): return x.old\nf(B())\n"
        "#- far.py\nimport gone, main\nmain.f(gone.load())",
        "main.py:5",
    ),
    ("class A:\n    def f(self): self.$0old", "not known where"),
    ("class A:\n    $0old = 1\n    def f(self):\n        self.new = 1", "already has"),
    ("class A:\n    new = 1\nclass B(A):\n    $0old = 1", "already has"),
    ("from gone import Base\nclass A(Base):\n    def $0old(self): ...", "base of A"),
    ("$0old = 1\nnew = 2", "already defined"),
    ("class A:\r    $0old = 1\r\rgetattr(input, 'old')", "main.py:4"),
    ("$0old = 1\ndef f(new):\n    return old", "already defined"),
    ("new = 1\ndef f($0old):\n    return new", "would hide"),
    ("def f($0old):\n    return '{old}'.format(**locals())", "read by name"),
    ("def f($0old): ...\noptions = {'old': 1}\nf(**options)", "main.py:3"),
    ("def f($0old): ...\ndef g(call=f):\n    kw = {}\n    kw['old'] = 1\n    call(**kw)", "main.py:4"),
    ("class A:\n    def __init__(self, $0old): ...\n    def load(cls, row): cls(**row)", "main.py:3"),
    ("import functools\ndef f($0old): ...\nfunctools.partial(f, old=1)", "main.py:3"),
    ("def f($0old): ...\ndef later(callback):\n    callback(old=1)", "main.py:3"),
    ("$0old = 1\nprint(old old)", "syntax error"),
]


@pytest.mark.parametrize("fixture", RENAMED)
def test_renames(editor, fixture):
    edits = editor.ask(rename, fixture.replace("OLD", "old"), "new")
    after = {name: edited(text, edits.get(editor.root / name, ())) for name, text in editor.files.items()}
    editor.load(fixture.replace("OLD", "new"))
    assert after == editor.files


@pytest.mark.parametrize(("fixture", "reason"), REFUSED)
def test_refuses(editor, fixture, reason):
    with pytest.raises(RenameRefused, match=reason):
        editor.ask(rename, fixture, "new")


def test_a_doubtful_place_is_offered_for_confirmation(editor):
    fixture = "class A:\n    $0old = 1\nclass B:\n    old = 2\ndef f(a):\n    return a.old, B.old"
    sure, doubtful = sorted(editor.ask(rename, fixture, "new", may_confirm=True)[editor.source.path])
    assert not sure.doubt
    assert (
        editor.source.tree.text[: doubtful.end].endswith("a.old") and "annotation for 'a'" in doubtful.doubt
    )


@pytest.mark.parametrize("spellings", [("\u00b5", "\u03bc"), ("caf\u00e9", "cafe\u0301"), ("fit", "\ufb01t")])
def test_the_spellings_of_a_name_are_one_name(editor, spellings):
    one, other = spellings
    files = "$0{0} = 1\nprint({0}, {1})\n#- user.py\nfrom main import {1}\n"
    edits = editor.ask(rename, files.format(one, other), "new")
    after = [edited(text, edits.get(editor.root / name, ())) for name, text in editor.files.items()]
    assert after == ["new = 1\nprint(new, new)\n", "from main import new\n"]
    with pytest.raises(RenameRefused, match="already defined"):
        editor.ask(rename, f"{other} = 1\n$0old = 2", one)


@pytest.mark.parametrize("name", ["", "1a", "a b", "class"])
def test_the_new_name_must_be_a_name(editor, name):
    with pytest.raises(RenameRefused, match="not a valid name"):
        editor.ask(rename, "$0x = 1", name)


def test_prepare(editor):
    assert (
        editor.line_at(editor.ask(prepare_rename, "total = 1\nprint(to$0tal)")) == "main.py: print(«total»)"
    )
    with pytest.raises(RenameRefused):
        editor.ask(prepare_rename, "pri$0nt(1)")
