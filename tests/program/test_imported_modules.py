"""Of an imported module only what is read runs, and it gives what a run of the whole module gives."""

import pytest

from livetype.engine.deadlines import Deadline
from livetype.interp import expressions, statements
from livetype.queries.analysis import Analysis
from support.editor import Editor

LIBRARY = """
from functools import singledispatch
TABLE = {}
ITEMS = []
alias = ITEMS
total = None
def register(function):
    TABLE[function.__name__] = function()
    return function
def indirectly(function):
    return register(function)
@indirectly
def width():
    return 1.5
def fill():
    alias.append("a")
filled = fill()
def count():
    global total
    total = 1
counted = count()
class Plugin:
    known = []
    def __init_subclass__(cls):
        Plugin.known.append(cls.label)
class Csv(Plugin):
    label = b"csv"
class Single:
    instance = None
    @classmethod
    def get(cls):
        cls.instance = cls()
single = Single.get()
class Patched:
    size = None
Patched.size = 3
@singledispatch
def show(value):
    return None
@show.register
def _(value: int):
    return "int"
def maker(value):
    return lambda: value
def boxed(function):
    return [function()]
@boxed
def first():
    return 1
@boxed
def second():
    return "2"
later, earlier = maker(2.5), maker(b"")
class Twice:
    part = 1
Old = Twice
class Twice:
    part = "1"
"""
READS = {
    "TABLE['width']": "float",
    "ITEMS[0]": "str",
    "total": "int",
    "Plugin.known[0]": "bytes",
    "Single.instance": "Single",
    "Patched.size": "int",
    "show(1)": "str",
    "(lib.second[0], lib.first[0])": "tuple[str, int]",
    "(lib.earlier(), lib.later())": "tuple[bytes, float]",
    "(lib.Twice.part, lib.Old.part)": "tuple[str, int]",
}


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("imported"))


def last_type(analysis, source):
    analysis.begin(Deadline())
    return analysis.summary(analysis.value_of(source.tree.body[-1].statements[0].targets[0])).type


@pytest.mark.parametrize("line_end", ["\n", "\r"], ids=["LF", "CR"])
@pytest.mark.parametrize(("read", "expected"), READS.items())
def test_a_read_sees_all_that_the_module_did_to_the_value(editor, read, expected, line_end):
    expression = read if read.startswith("(") else f"lib.{read}"
    source = editor.load(f"import lib\nfound = {expression}\n#- lib.py\n" + LIBRARY.replace("\n", line_end))
    assert last_type(Analysis(editor.project, editor.oracle), source) == expected


@pytest.fixture
def ran(monkeypatch):
    """The names of the top-level definitions that run or are replayed."""
    names, run_chunk = [], statements.run_chunk

    def counted(cx, chunk):
        names.extend([chunk.defines] if chunk.defines and chunk.parent is None else [])
        return run_chunk(cx, chunk)

    monkeypatch.setattr(statements, "run_chunk", counted)
    return names


def test_only_the_definitions_that_are_read_run(editor, ran):
    classes = "".join(f"class Child{n}(Base):\n    size = {n}\n" for n in range(50))
    source = editor.load("from lib import *\nfound = Child7().size\n#- lib.py\nclass Base: pass\n" + classes)
    assert last_type(editor.analysis, source) == "int"
    assert sorted(ran) == ["Base", "Child7"]
    assert {"Base", "Child49"} <= set(editor.analysis.members(editor.analysis.module("lib", source)))
    assert len(ran) == 2


def test_in_a_cycle_an_edit_reaches_only_the_chunks_that_read_it(editor, ran):
    source = editor.load(
        """
        import lib
        class Base:
            size = 1
        def other(): return 1
        found = lib.Child.size, lib.Apart.size
        #- lib.py
        import main
        class Child(main.Base): pass
        class Apart:
            size = b""
        """
    )
    assert last_type(editor.analysis, source) == "tuple[int, bytes]"
    ran.clear()
    editor.project.change(source.path, source.tree.text.replace("return 1", "return 2"))
    assert last_type(editor.analysis, source) == "tuple[int, bytes]"
    assert ran == ["other"]
    editor.project.change(source.path, source.tree.text.replace("size = 1", "size = ''"))
    assert last_type(editor.analysis, source) == "tuple[str, bytes]"
    assert "Apart" not in ran


def test_a_store_that_is_added_to_an_imported_module_reaches_the_reader(editor):
    source = editor.load(
        "import lib, patch\nfound = lib.LEVEL\n#- lib.py\nLEVEL = 1\n#- patch.py\nimport lib\n"
    )
    patch = source.path.with_name("patch.py")
    editor.project.open(patch, "import lib\n")
    assert last_type(editor.analysis, source) == "int"
    editor.project.change(patch, "import lib\nlib.LEVEL = 'high'\n")
    assert last_type(editor.analysis, source) == "str"
    editor.project.change(patch, "import lib\n")
    assert last_type(editor.analysis, source) == "int"
    editor.project.close(patch)


def test_modules_that_need_each_others_values_come_to_rest(editor, ran):
    source = editor.load(
        """
        import lib
        class A(lib.B):
            size = 1.5
        found = A.size
        #- lib.py
        import main
        class B(main.A): pass
        """
    )
    for count in range(3):
        ran.clear()
        editor.project.change(source.path, f"# {count}\n{source.tree.text}")
        assert last_type(editor.analysis, source) == "float"
    assert ran == []


@pytest.mark.parametrize(
    "machinery",
    [
        "def deco(f):\n    work()\n    return f\n@deco\ndef made(): return 1.5\n",
        "import inspect\ndef deco(f):\n    inspect.signature(f)\n    return f\n"
        "@deco\ndef made():\n    work()\n    return 1.5\n",
        "class Meta(type):\n    def __init__(cls, *args): work()\nclass made(metaclass=Meta): pass\n",
    ],
    ids=["decorator", "callback", "metaclass"],
)
def test_what_runs_as_a_definition_is_made_gets_few_steps(editor, machinery, monkeypatch):
    work = "def work():\n" + "".join(f"    a{n} = [{n}, 1 + 1]\n" for n in range(1000))
    source = editor.load(f"from lib import made\nfound = made\n#- lib.py\n{work}{machinery}")
    evaluated, evaluate = [], expressions.evaluate
    monkeypatch.setattr(expressions, "evaluate", lambda *given: evaluated.append(1) or evaluate(*given))
    analysis = editor.analysis
    value = analysis.value_of(source.tree.body[-1].statements[0].targets[0])
    assert 0 < len(evaluated) < 1000
    assert analysis.summary(value).kind in ("function", "class")
