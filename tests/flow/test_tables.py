"""What the solver alone finds for a parameter: no body is run here."""

import ast
import sysconfig
from pathlib import Path

import pytest

from livetype.flow import terms
from livetype.flow.forms import FileForm
from livetype.flow.lowering.files import lower
from livetype.syntax.tree import Tree
from support.editor import Editor
from support.programs import generate, real_classes


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("tables"))


def file_table(editor, fixture):
    source = editor.load(fixture)
    return editor.analysis._program.tables().files[str(source.path)]


def spelt(found):
    def one(term):
        name = "dict" if term[0] == terms.ENTRIES else term[2]
        return f"{name}[{', '.join(map(spelt, term[3]))}]" if term[3] else name

    return " | ".join(sorted(one(each) for each in found if each[0] != terms.OPAQUE))


def reaching(editor, code):
    """What the code passes to `see`."""
    found, is_guess = file_table(editor, f"def see(x): pass\n{code}").parameters["see"]["x"]
    return spelt(found) + "?" * is_guess


FLOWS = {
    "each assignment by itself": ("def f():\n    a = 1\n    a = ''\n    see(a)", "str"),
    "both branches": ("def f(c):\n    a = 1\n    if c: a = ''\n    see(a)", "int | str"),
    "a later round of a loop": (
        "def f(c):\n    a = 1\n    while c:\n        see(a)\n        a = ''",
        "int | str",
    ),
    "a test for None": ("def f(a=None):\n    if a is not None: see(a)\nf(1)", "int"),
    "a test of the class": ("def f(a):\n    if not isinstance(a, str): see(a)\nf(1), f('')", "int"),
    "a closure": ("def f():\n    def g(): see(a)\n    a = b''", "bytes"),
    "a global": ("def f():\n    global a\n    a = 1.5\ndef g(): see(a)", "float"),
    "a constant key": ("d = {'a': 1, 'b': ''}\nsee(d['b'])", "str"),
    "a tuple's position": ("def f(): return 1, ''\na, b = f()\nsee(b)", "str"),
    "forwarded keywords": ("def f(**k): g(**k)\ndef g(a, b): see(b)\nf(a=1, b='')", "str"),
    "forwarded arguments": ("def f(*k): g(*k)\ndef g(a, b): see(b)\nf(1, '')", "str"),
    "an argument that is passed through": ("def same(a): return a\nsame(1)\nsee(same(''))", "str"),
    "a library's result": ("import re\nsee(re.compile('a').match('a').group(1).split())", "list[str]"),
    "a library's generic": ("class A: ...\nfor n, a in enumerate(sorted([A()])): see(a)", "A"),
    "a library's callback": ("import re\nre.sub('a', see, 'a')", "Match[str]"),
    "a default dict": (
        "from collections import *\nd = defaultdict(list)\nd[1].append('')\nsee(d[2][0])",
        "str",
    ),
    "a partial": ("import functools\ndef f(a, b): see(b)\nfunctools.partial(f, 1)('')", "str"),
    "a context manager": (
        "import contextlib\n@contextlib.contextmanager\ndef f(): yield 1\nwith f() as a: see(a)",
        "int",
    ),
    "a coroutine": ("async def f(): return 1\nasync def g(): see(await f())", "int"),
    "an enum's member": ("import enum\nclass E(enum.Enum):\n    A = 1\nsee(E.A)", "E"),
    "a named tuple": (
        "from collections import namedtuple\nP = namedtuple('P', 'a b')\nsee(P(1, '').b)",
        "str",
    ),
    "a lazy property": (
        "class A:\n    def __init__(self): self.v = None\n    @property\n    def p(self):\n"
        "        if self.v is None: self.v = 1\n        return self.v\nsee(A().p)",
        "int",
    ),
    "a descriptor": (
        "class D:\n    def __set__(self, o, v): see(v)\nclass A:\n    d = D()\nA().d = 1",
        "int",
    ),
    "one kind of key": (
        "class A:\n    def __getitem__(self, k):\n        if isinstance(k, str): return b''\n"
        "        return 1.5\nsee(A()[0])",
        "float",
    ),
    "an addition in place": (
        "class A:\n    def __iadd__(self, o): return self\n    def __add__(self, o): return 1\n"
        "def f():\n    a = A()\n    a += 1\n    see(a)",
        "A",
    ),
    "an annotation, whatever is passed": ("class A: ...\nclass B(A): ...\ndef f(a: A): see(a)\nf(B())", "A"),
    "a library's base class": (
        "from html import parser\nclass P(parser.HTMLParser):\n    def handle_data(self, data): see(data)",
        "str",
    ),
    "a framework's option": (
        "import click\n@click.command()\n@click.option('--n', type=int, default=1)\ndef f(n): see(n)",
        "int",
    ),
    "a model's rows": (
        "from django.db import models\nclass A(models.Model): ...\nclass B(models.Model):\n"
        "    a = models.ForeignKey(A, models.CASCADE)\nfor b in B.objects.filter(pk=1): see(b.a)",
        "A",
    ),
    "a fixture": ("import pytest\n@pytest.fixture\ndef a(): yield 1\ndef test_it(a): see(a)", "int"),
    "a row of arguments": (
        "import pytest\n@pytest.mark.parametrize('a, b', [(1, '')])\ndef test_it(a, b): see(b)",
        "str",
    ),
    "a star import": ("from other import *\nsee(made)\n#- other.py\nmade = 1j", "complex"),
    "a guess, which stays one": ("def f(line): see(line.splitlines())", "list[str]?"),
    "code beside a syntax error": ("def f(a):\n    a.\n    see(1.5)", "float"),
    "a structure that holds itself": ("a = [1]\nfor _ in a: a = [a]\nsee(len(a))", "int"),
}


@pytest.mark.parametrize("kind", FLOWS)
def test_a_class_flows_through(editor, kind):
    code, expected = FLOWS[kind]
    assert reaching(editor, code) == expected


def test_calls_are_edges_and_only_the_certain_ones_have_a_line(editor):
    code = "\ndef f(): ...\nHOOKS = [f]\ndef g(): HOOKS[0]()\n"
    assert file_table(editor, code).callers["f"][0][1:] == ("g", 3)
    unknown = "import absent\ndef f(): ...\ndef g(): absent.later(f)\n"
    assert [each[1:] for each in file_table(editor, unknown).callers["f"]] == [("g", 0)]


def test_a_class_escapes_when_it_is_given_attributes_by_computed_names(editor):
    classes = file_table(
        editor, "class A: ...\nclass B: ...\nsetattr(A(), input(), 1)\nsetattr(B(), 'b', 1)"
    ).classes
    assert (classes["A"].escapes, classes["B"].escapes) == (True, False)


SUSPECTS = [
    "A().sise",
    "''.uper()",
    "A(1, 2, 3)",
    "a, b = 1, 2, 3",
    "(1)()",
    "None[0]",
    "import absent",
    "x.nowhere",
]


@pytest.mark.parametrize("line", ["print(A().size, x.size, ''.upper())", *SUSPECTS])
def test_only_a_body_with_a_suspect_operation_needs_a_run(editor, line):
    code = f"class A:\n    def __init__(self): self.size = 1\ndef f(x):\n    {line}\n"
    assert ("f" in file_table(editor, code).clear) == (line not in SUSPECTS)


@pytest.mark.parametrize("seed", range(12))
def test_a_set_that_claims_to_be_whole_holds_every_class_of_real_runs(editor, seed):
    text = generate(seed)
    variables, checked = file_table(editor, text).variables, 0
    assigned = {
        each.lineno: each.targets[0] for each in ast.walk(ast.parse(text)) if isinstance(each, ast.Assign)
    }
    for line, classes in real_classes(text, 10).items():
        found, is_guess = variables.get(assigned[line].id, ((), True))
        if assigned[line].col_offset == 0 and not is_guess and terms.GAP not in found:
            names = {"dict" if each[0] == terms.ENTRIES else each[2] for each in found}
            assert classes <= names | ({"B"} if "A" in names else set()), (line, text)
            checked += 1
    assert checked or any(is_guess for _, is_guess in variables.values())


@pytest.mark.parametrize("name", ["argparse.py", "asyncio/tasks.py", "dataclasses.py", "typing.py"])
def test_real_code_is_lowered_and_survives_the_disk(name):
    form = lower(Tree((Path(sysconfig.get_path("stdlib")) / name).read_text()))
    assert len(form.units) > 20
    assert FileForm.from_bytes(form.to_bytes()) == form
