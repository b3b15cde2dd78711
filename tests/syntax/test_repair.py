"""Half-typed code keeps its expression, its block and the rest of the file."""

import random

import gast
import pytest

from livetype.syntax.nodes import MISSING
from livetype.syntax.tree import Tree
from support.trees import cuts_after_dots, plain, repaired, stdlib_text

LINES = {
    "x.": "x.?",
    "y = ": "y = ?",
    "y += a +": "y += a + ?",
    "y: ": "y: ?",
    "x. = 1": "x.? = 1",
    "np.in": "np.?",
    "f(x.for)": "f(x.?)",
    "f(a.": "f(a.?)",
    "f(a.)": "f(a.?)",
    "f(a, ": "f(a)",
    "f(a, , b)": "f(a, ?, b)",
    "f(a b)": "f(a, b)",
    "f(k=": "f(k=?)",
    "f(k=1, b": "f(b, k=1)",
    "f(**k, b.)": "f(b.?, **k)",
    "f(k=1, class": "f(?, k=1)",
    "f(\n    a=np.\n    b=2,\n)": "f(a=np.?, b=2)",
    "f(\n    g(a.,\n    b,\n)": "f(g(a.?, b))",
    "f(a.]": "f(a.?)",
    "f(a.))": "f(a.?)",
    "f(a, x. for x in y)": "f(a, (x.? for x in y))",
    "[x. for x in y]": "[x.? for x in y]",
    "[x.for x in y]": "[x.? for x in y]",
    "[ for x in y]": "[? for x in y]",
    "[x for x in y if x.": "[x for x in y if x.?]",
    "[x for x": "[x for x in ?]",
    "{k: v. for k, v in y}": "{k: v.? for k, v in y}",
    "{'a': 1, b.}": "{'a': 1, b.?: ?}",
    "{'a': }": "{'a': ?}",
    "a if b.": "a if b.? else ?",
    "g = lambda v=a.": "g = lambda v=a.?: ?",
    "g = lambda v: v.": "g = lambda v: v.?",
    "sorted(a, key=lambda": "sorted(a, key=lambda: ?)",
    "a not ": "a not in ?",
    "a is not ": "a is not ?",
    "d[": "d[?]",
    "d[]": "d[?]",
    'd["': "d['']",
    "d[1:, a.": "d[1:, a.?]",
    "s = 'ab\\": None,
    's = """ab': "s = 'ab'",
    'f"{x.}"': "f'{x.?}'",
    'f"{x.:>4} {y}"': "f'{x.?:>4} {y}'",
    'print(f"a {x.)': "print(f'a {x.?})')",
    'print(f"a {x.': "print(f'a {x.?}')",
    'print(f"a {x.")': "print(f'a {x.?}')",
    'f"{}"': "f'{?}'",
    "import ": "import ?",
    "import a.": "import a.?",
    "import a as ": "import a as ?",
    "import a, ": "import a, ?",
    "from ": "from ? import ?",
    "from a.": "from a.? import ?",
    "from a. import b": "from a.? import b",
    "from .": "from . import ?",
    "from a ": "from a import ?",
    "from a import ": "from a import ?",
    "from a import (b, ": "from a import b, ?",
    "@x.": "x.?",
    "@x.\ndef f(): pass": "@x.?\ndef f():\n    pass",
    "a = 1; b.": "a = 1\nb.?",
    "raise E from a.": "raise E from a.?",
    "assert a, b.": "assert a, b.?",
    "del a.": "del a.?",
    "if a: b.": "if a:\n    b.?",
    "print 'x', a.b": "print\n('x', a.b)",
    "x = $ + a.": "x = +a.?",
    "x = 0777 + a.b": "x = +a.b",
    "f() = a.": "f = a.?",
}
HEADERS = {
    "if x.": "if x.?:",
    "if ": "if ?:",
    "if f(x.": "if f(x.?):",
    "if f(x,": "if f(x):",
    "if f(x:": "if f(x):",
    "if a = b.:": "if a | b.?:",
    "if (a and\n        b.": "if a and b.?:",
    "while x.:": "while x.?:",
    "for i in x.": "for i in x.?:",
    "for i, j": "for i, j in ?:",
    "for ": "for ? in ?:",
    "async for i in f(x.)": "async for i in f(x.?):",
    "with a.": "with a.?:",
    "with a as b, c.": "with a as b, c.?:",
    "with a as ": "with a as ?:",
    "def f": "def f():",
    "def ": "def ?():",
    "def f(a, ": "def f(a):",
    "def f(\n    a,\n    b=np.": "def f(a, b=np.?):",
    "def f(a=1, b: np.)": "def f(a=1, b: np.?=?):",
    "def f(a, /, *, b=np.)": "def f(a, /, *, b=np.?):",
    "def f(a, *": "def f(a, *?):",
    "def f(a) -> np.": "def f(a) -> np.?:",
    "class A(nn.": "class A(nn.?):",
    "class A(nn.)": "class A(nn.?):",
    "class ": "class ?:",
    "class None": "class ?:",
}


def squeezed(code):
    return code.replace("\n\n", "\n")


@pytest.mark.parametrize("line", LINES)
def test_a_line_keeps_its_expression(line):
    text = f"before = 1\n{line}\nafter = 2\n"
    if LINES[line]:
        assert squeezed(repaired(text)) == f"before = 1\n{LINES[line]}\nafter = 2"
    (error,) = Tree(text).errors()
    assert text.index(line, 10) <= error.start < error.end


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize("length", [0, 2, 50])
def test_a_cut_header_keeps_its_body(header, length):
    body = "    step(1)\n" * length
    text = f"{header}\n{body}after = 2\n"
    assert squeezed(repaired(text)) == f"{HEADERS[header]}\n{body or '    pass' + chr(10)}after = 2"
    assert len(Tree(text).errors()) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if a:\n    b\nelif c.\n    d\nelse:\n    e", "if a:\n    b\nelif c.?:\n    d\nelse:\n    e"),
        ("try:\n    a\nexcept b.\n    c", "try:\n    a\nexcept b.?:\n    c"),
        ("try:\n    a.b\nc", "try:\n    a.b\nc"),
        ("a\nelse:\n    b", "a\nif ?:\n    pass\nelse:\n    b"),
        ("match a.\n    case B(c):\n        d", "match a.?:\n    case B(c):\n        d"),
        ("match a:\n    case b.\n        d", "match a:\n    case b.?:\n        d"),
        ("a = 1\n    b = 2\nc", "a = 1\nb = 2\nc"),
        ("  a = 1\nc", "a = 1\nc"),
        ("if a:\n    b\n  c\nd", "if a:\n    b\n    c\nd"),
        ("class A:\n    b = 1\n  c = 1\nd", "class A:\n    b = 1\n    c = 1\nd"),
        ("class A:\n      b = 1\n    def f():\n      c", "class A:\n    b = 1\n    def f():\n        c"),
        ("def f(a.b, c) -> 1 2 3 = $:\n    d", None),
    ],
)
def test_broken_structure_keeps_every_statement(text, expected):
    assert len(Tree(text).errors()) == 1
    if expected:
        assert squeezed(repaired(text)) == expected
    else:
        (function,) = Tree(text).body[0].statements
        assert (function.name, function.body[-1].value.id) == ("f", "d")


@pytest.mark.parametrize(
    "fault",
    [
        "x = f(1,",
        "x = [(",
        "x = 'abc",
        'x = """',
        "x = '''abc",
        'x = f"{a',
        'x = f"""{a',
        "print 'a'",
        "x = \0",
        ")",
    ],
)
@pytest.mark.parametrize(
    "docstring", ['"""One line."""', '"""\n        Several lines here.\n        """', ""]
)
def test_the_rest_of_the_file_survives(fault, docstring):
    rest = f"    def later(self):\n        {docstring}\n        return 1\n\nlast = A()\n"
    text = f"class A:\n    def first(self):\n        {fault}\n        y = 2\n{rest}"
    tree = Tree(text)
    clean = Tree(text.replace(fault, "pass", 1))
    assert plain(tree.body[0].nested[1:]) == plain(clean.body[0].nested[1:])
    assert plain(tree.body[1:]) == plain(clean.body[1:])
    assert plain(tree.body[0].nested[0].statements[0].body[-1:]) == plain(Tree("y = 2").body)
    assert len(tree.errors()) == 1


@pytest.mark.parametrize("length", [1, 50])
def test_merge_marks_leave_both_sides_in_their_block(length):
    filler = "        step()\n" * length
    sides = ["<<<<<<< HEAD\n", "        a = 1\n", "=======\n", "        a = 2\n", ">>>>>>> it's (theirs\n"]
    start, end = f"class A:\n    def f(self):\n{filler}", "        return a\n    def g(self): pass\n"
    tree = Tree(start + "".join(sides) + end)
    assert plain(tree.body) == plain(Tree(start + sides[1] + sides[3] + end).body)
    assert [each.message for each in tree.errors()] == ["merge conflict marker"] * 3


@pytest.mark.parametrize("closes_brackets", [True, False])
def test_real_statements_cut_after_a_dot_keep_their_receiver(closes_brackets):
    text = stdlib_text("asyncio/base_events.py")
    whole, tree = Tree(text), Tree(text)
    for dot, end, closers in random.Random(5).sample(list(cuts_after_dots(text)), 120):
        tree.update(text[:dot] + closers * closes_brackets + text[end:])
        path, original = tree.path_at(dot), whole.path_at(dot)
        assert path[-1].attr == MISSING
        assert plain(path[-1].value) == plain(original[-1].value)
        scopes = [
            [each.name for each in one if isinstance(each, gast.FunctionDef)] for one in (path, original)
        ]
        assert scopes[0] == scopes[1]
        assert [each.defines for each in tree.body] == [each.defines for each in whole.body]
        assert len(tree.errors()) == 1


def test_a_nul_anywhere_between_tokens_is_one_error_and_changes_nothing_else():
    text = "class A:\n    a = f( 1 )  # b\n\n    def g( self ):\n        return 2\nc = 3\n"
    for offset in (index for index in range(len(text)) if text[index - 1] in " \n"):
        tree = Tree(f"{text[:offset]}\0{text[offset:]}")
        assert plain(tree.body) == plain(Tree(text).body)
        assert [each.start for each in tree.errors()] == [offset]
