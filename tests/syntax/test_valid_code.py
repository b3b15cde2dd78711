"""Valid code has no error, and gives the tree that gast gives, however it is saved."""

import ast
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import gast
import pytest

from livetype.project.typeshed import stubs_folder
from livetype.syntax import chunks, convert
from livetype.syntax.nodes import MISSING, flatten
from livetype.syntax.scopes import scope_of_body
from livetype.syntax.tree import Tree
from livetype.text.buffer import Buffer
from support.trees import STDLIB, nodes, plain, repaired

REAL_FILES = [
    *(STDLIB / name for name in ("dataclasses.py", "tokenize.py", "traceback.py", "asyncio/tasks.py")),
    stubs_folder() / "collections/__init__.pyi",
    Path(find_spec("_pytest").origin).with_name("fixtures.py"),
]
AWKWARD = '''\
x = [
1, "a#(",  # it's ]
y
if z else
w]
s = """
def not_code(:
=======
""" 'b' r'\\''
t = a \\
+ b
match = case = type = 1; match[0]: int = 2; print(match, type)
match (a, *b):
    case {"k": [c, *d], **e} | F(g, h=None) as i if i: pass
@a.b
# a comment
@(yield)
async def f(a, /, b: int = 1, *c, d, **e) -> lambda: 1:
  async with a as b, c: await b
  try: pass
  except* (A, B) as g: pass
  else: pass
  finally: pass
while lambda x={1: 2}: x: break
else: pass
u = f"{a!r:>{w}} {{b}} {c = } \\N{DASH SIGN}\\t{d['k']}" rf"\\{e}" "{plain}"
v = f"""{
    a + b} é {c:%H:%M}"""
class B: x = 1; y = 2
class C(B, metaclass=M):
\t"doc"
\tclass D:
\t\tpass
if"a"in b: c = 1if d else 0x1f
'''.replace("DASH SIGN", "EM DASH")
SAMPLE = '''\
import os
class A:
    """Doc."""
    def f(self, a):
        s = "é"; return os.sep

v = (A(),
    2)
'''


@pytest.fixture(params=["whole", "by line"])
def either_parser(request, monkeypatch):
    """Code that shares a chunk with an error is parsed line by line. The result must be the same."""
    if request.param == "by line":
        monkeypatch.setattr(chunks, "_parse_whole", lambda *_: None)


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize("path", [None, *REAL_FILES], ids=lambda path: path.name if path else "awkward")
def test_the_tree_and_its_positions_are_pythons(path):
    text = path.read_text(encoding="utf-8") if path else AWKWARD
    tree, buffer = Tree(text, version=sys.version_info[:2]), Buffer(text)
    assert tree.errors() == []
    assert plain(tree.body) == plain(gast.parse(text).body)

    expected, stack = set(), [ast.parse(text)]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.expr | ast.Assign | ast.Return | ast.alias | ast.keyword | ast.pattern):
            start = buffer.offset(node.lineno - 1, node.col_offset, "utf-8")
            expected.add((start, buffer.offset(node.end_lineno - 1, node.end_col_offset, "utf-8")))
        if not isinstance(node, ast.JoinedStr):
            stack += ast.iter_child_nodes(node)
    assert expected <= {tree.span(node) for node in nodes(tree)}
    assert_names_are_in_place(tree)


def assert_names_are_in_place(tree):
    for node in nodes(tree):
        name = next(
            (getattr(node, each) for each in ("id", "attr", "arg", "asname") if hasattr(node, each)), None
        )
        if isinstance(node, gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef | gast.MatchAs):
            name = node.name
        if name:
            assert tree.text[slice(*tree.name_span(node))] == name


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        SAMPLE.replace("    ", "\t"),
        SAMPLE.replace("\nclass", "\n\f\n\fclass").replace("\n    def", "\n\f    def"),
        SAMPLE.replace("import os", "import os  # \u2028 x = ( \x85 😀 \ud800"),
        "# -*- coding: latin-1 -*-\n" + SAMPLE,
        SAMPLE.rstrip(),
        SAMPLE + "   ",
    ],
    ids=["bom", "crlf", "cr", "tabs", "form feeds", "odd comment", "coding", "no last break", "last blanks"],
)
def test_files_as_people_save_them(text):
    tree = Tree(text)
    assert tree.errors() == []
    assert plain(tree.body) == plain(Tree(SAMPLE).body)
    assert tree.path_at(text.index("sep"))[-1].attr == "sep"
    assert_names_are_in_place(tree)


def test_names_are_normalised_but_located_as_written():
    text = "def ﬁt(größe): pass\ns = '😀\ud800'; s.ﬁt\n"
    tree = Tree(text)
    attribute = tree.path_at(len(text) - 1)[-1]
    assert tree.body[0].defines == attribute.attr == "fit"
    assert text[slice(*tree.name_span(attribute))] == text[slice(*tree.name_span(tree.body[0]))] == "ﬁt"
    assert tree.errors() == []


def test_a_bad_escape_is_neither_an_error_nor_our_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        assert Tree("x = '\\d'; y = 1if x else 2\n").errors() == []
    assert caught == []


@pytest.mark.parametrize(
    "statement",
    [
        "x = " + " + ".join(["a"] * 5000),
        "x = a" + ".b()" * 5000,
        "x = " + "[" * 5000 + "]" * 5000,
        "x = [" + "1, " * 200_000 + "]",
        "x = {\n" + "    'k': (1,),\n" * 30_000 + "}",
        "if a: x = 0\n" + "elif a: x = 1\n" * 1000,
        "if a:\n    x = 0\n" + "elif a:\n    x = 1\n" * 1000,
    ],
    ids=["sum", "chain", "brackets", "list", "dict", "inline elifs", "elifs"],
)
def test_a_huge_statement_costs_only_itself(statement):
    tree = Tree(f"before = 1\n{statement}\nafter = before\n")
    assert tree.errors() == []
    assert list(scope_of_body(tree.body).bound) == ["before", "x", "after"]
    assert len(nodes(tree)) < 20_000
    assert tree.path_at(len(tree.text) - 1)[-1].id == "before"


def test_a_huge_statement_leaves_its_neighbours_in_a_function():
    tree = Tree("def f():\n    a = 1\n    x = " + "(" * 5000 + ")" * 5000 + "\n    return a\n")
    assert repaired(tree.text) == "def f():\n    a = 1\n    x = ?\n    return a"
    assert tree.errors() == []


NEWER = {
    "match a:\n    case 1: pass": (3, 10),
    "try: pass\nexcept* A: pass": (3, 11),
    "type A[T] = list[T]": (3, 12),
    "def f[T: (int, str), *Ts, **P](a: T): pass": (3, 12),
    "class A[T](B[T]):\n    def f[U](self): pass": (3, 12),
    'x = f"{d["k"]} {f"{a}"}"': (3, 12),
    'x = f"{\'\\n\'.join(a)} {d["("]}"': (3, 12),
    'x = f"{a +  # it\'s\n  b}"': (3, 12),
    'x = f"{a = # why\n}"': (3, 12),
    "class A[T = int, *Ts = *tuple[int]]: pass": (3, 13),
    'x = t"a {b!r:>{w}}"': (3, 14),
    "try: pass\nexcept A, B: pass": (3, 14),
    "lazy import a.b as c": (3, 15),
    "if a: lazy from . import b; lazy = 1": (3, 15),
    "x = [*a for a in b]": (3, 15),
    "x = f(*a[1:, 2] async for a in {*c for c in d})": (3, 15),
    "x = {**a if b else c for a in d}": (3, 15),
    'x = f"{[*a for a in b]}"': (3, 15),
    "match a:\n    case [+1, {+2.0: B(c=+1 + 2j)}] | +3 if +a: pass": (3, 15),
}


@pytest.mark.parametrize("text", NEWER)
def test_newer_syntax_is_an_error_only_for_an_older_python(text):
    major, minor = NEWER[text]
    new, old = (Tree(f"{text}\nafter = 1\n", version=(major, each)) for each in (minor, minor - 1))
    assert new.errors() == []
    assert old.errors()
    assert plain(old.body) == plain(new.body)
    assert MISSING not in str(plain(new.body))
    assert len(new.body) == 2
    assert_names_are_in_place(new)


def test_newer_syntax_has_its_proper_nodes():
    text = "type A[T: int = str, *Ts, **P] = B\nclass C[U]: pass\nt'a{b}'\ntry: pass\nexcept D, E: pass\n"
    tree = Tree(text, version=(3, 14))
    alias, cls, template, attempt = flatten(tree.body)
    first, second, third = alias.type_params
    assert (alias.name.id, alias.value.id, first.bound.id, first.default_value.id) == ("A", "B", "int", "str")
    assert [type(each) for each in alias.type_params] == [gast.TypeVar, gast.TypeVarTuple, gast.ParamSpec]
    assert [text[slice(*tree.name_span(each))] for each in (first, second, third)] == ["T", "Ts", "P"]
    assert cls.type_params[0].name == "U"
    assert plain(template.value) == (
        "TemplateStr",
        [("Constant", "'a'", "None"), ("Interpolation", plain(Tree("b").body)[0][1], "'b'", "-1", "None")],
    )
    assert [each.id for each in attempt.handlers[0].type.elts] == ["D", "E"]


def test_the_newest_forms_have_their_proper_nodes():
    text = "lazy from a import b\n[*é.c for é in d]\n{**e for e in f}\nmatch g:\n  case +1: pass\n"
    tree = Tree(text, version=(3, 15))
    imported, listed, merged, matched = flatten(tree.body)
    assert plain(imported) == plain(Tree("from a import b").body)[0]
    assert text[slice(*tree.name_span(imported))] == "a"
    assert isinstance(listed.value.elt, gast.Starred)
    assert text[slice(*tree.span(listed.value.elt))] == "*é.c"
    assert (type(merged.value), merged.value.key.id, merged.value.value) == (gast.DictComp, "e", None)
    assert text[slice(*tree.span(merged.value))] == "{**e for e in f}"
    assert matched.cases[0].pattern.value.value == 1


@pytest.mark.parametrize(
    "text",
    [
        "lazy x",
        "lazy lazy import a",
        "[**a for a in b]",
        "[*a, *b for a in c]",
        "f(a, *b for b in c)",
        "a[*b for b in c]",
        "match a:\n  case +b: pass",
        "match a:\n  case -+1: pass",
    ],
)
def test_what_only_resembles_the_newest_forms_is_an_error(text):
    assert Tree(text, version=(3, 15)).errors()


@pytest.mark.parametrize(
    ("text", "mended"),
    [("[*a. for a in b]", "[*a.? for a in b]"), ("[*a for a in b.", "[*a for a in b.?]")],
)
def test_a_half_typed_unpacking_is_repaired(text, mended):
    assert repaired(text, version=(3, 15)) == mended


def test_a_node_that_gast_lacks_costs_only_its_statement(monkeypatch):
    monkeypatch.delattr(gast, "Await")
    monkeypatch.delitem(convert._PLANS, ast.Await, raising=False)
    tree = Tree("async def f():\n    a = await b\n    return a\n")
    assert (tree.errors(), repaired(tree.text)) == ([], "async def f():\n    a = ?\n    return a")
