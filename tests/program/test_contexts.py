"""A function in a file opened alone gets its values from the rest of the project."""

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.display.hover import hover
from support.editor import Editor


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("contexts"))


def shown(editor, fixture):
    """The type, and the line under it."""
    lines = editor.ask(hover, fixture).markdown.split("\n")
    return lines[1].partition(": ")[2].partition("  #")[0], lines[3].replace("\\", "")


def test_a_value_arrives_through_a_chain_deeper_than_any_one_run(editor):
    chain = "".join(f"def step{n}(value): return step{n - 1}(value)\n" for n in range(1, 120))
    fixture = f"def step0(val$0ue): pass\n{chain}#- run.py\nfrom main import step119\n\nstep119(b'')\n"
    assert shown(editor, fixture) == ("bytes", "inferred")


def test_a_branch_that_the_nearest_caller_skips_gets_its_values_from_one_further_away(editor):
    fixture = """
        def take(flag, value):
            if flag: fo$0und = value.real
        def test_near(): take(False, None)
        def between(): take(True, 1.5)
        def test_far(): between()
        """
    assert shown(editor, fixture) == ("float", "inferred")


def test_a_modules_getattr_gets_a_name(editor):
    assert shown(editor, "def __getattr__(na$0me): pass")[0] == "str"


def test_every_caller_counts(editor):
    values = ["1", "1.5", "'a'", "b'a'", "1j"]
    callers = "".join(f"#- use{n}.py\nimport main\nmain.take({each})\n" for n, each in enumerate(values))
    assert shown(editor, f"def take(val$0ue): pass\n{callers}")[0] == "int | float | str | bytes | complex"


def test_none_from_one_caller_does_not_hide_an_unknown_from_another(editor):
    callers = "import missing\ndef first(): take(None)\ndef second(): take(missing.thing)\n"
    assert shown(editor, f"def take(val$0ue): pass\n{callers}")[0] == "Unknown"


def test_a_long_set_up_leaves_steps_for_the_result(editor):
    rules = "".join(f"        self.add({n})\n" for n in range(60))
    fixture = (
        f"class Parser:\n    def __init__(self):\n{rules}"
        "    def add(self, rule): self.last = [(rule, state + 1, str(rule)) for state in range(9)]\n"
        "    def parse(self): return 1.5\n"
        "def read(): return Parser().parse()\ndef load(): return read()\nfou$0nd = load()\n"
    )
    assert shown(editor, fixture)[0] == "float"


def test_a_closed_notebook_is_a_caller(editor):
    notebook = '{"cells": [{"cell_type": "code", "source": ["from main import take as t\\n", "t(1.5)"]}]}'
    assert shown(editor, f"def take(val$0ue): pass\n#- try.ipynb\n{notebook}") == (
        "float",
        "inferred",
    )


FLOWS = {
    "a list of callbacks": """
        HOOKS = []
        def on_event(ev$0ent): pass
        HOOKS.append(on_event)
        def fire(event):
            for hook in HOOKS:
                hook(event)
        #- test_it.py
        import main
        def test_fire(): main.fire(b"x")
        """,
    "a decorator": """
        def logged(function):
            def wrapper(*args, **kwargs):
                return function(*args, **kwargs)
            return wrapper
        @logged
        def save(data$0): pass
        #- run.py
        from main import save
        save(data=b"x")
        """,
    "a registry": """
        READERS = {}
        def register(name):
            def add(function):
                READERS[name] = function
                return function
            return add
        @register("csv")
        def read(da$0ta): pass
        #- run.py
        import main
        main.READERS["csv"](b"x")
        """,
    "a registry that another module fills": """
        from registry import register
        @register("csv")
        def read(da$0ta): pass
        #- registry.py
        READERS = {}
        def register(name):
            def add(function):
                READERS[name] = function
                return function
            return add
        #- run.py
        import main, registry
        registry.READERS["csv"](b"x")
        """,
    "a template method": """
        from base import Base
        class Job(Base):
            def step(self, it$0em): pass
        #- base.py
        class Base:
            def run(self): self.step(b"x")
        #- run.py
        from main import Job
        Job().run()
        """,
    "a generator pipeline": """
        def source(): yield b"x"
        def strip(lines):
            for li$0ne in lines: yield line
        #- run.py
        import main
        list(main.strip(main.source()))
        """,
}


@pytest.mark.parametrize("kind", FLOWS)
def test_a_value_flows_through(editor, kind):
    found, note = shown(editor, FLOWS[kind])
    assert found == "bytes"
    assert "guessed" not in note


@pytest.mark.parametrize("count", [4, 40])
def test_many_subclasses_show_as_their_base(editor, count):
    kinds = "".join(f"class Kind{n}(Node): pass\n" for n in range(count))
    made = ", ".join(f"Kind{n}()" for n in range(count))
    assert shown(editor, f"class Node: pass\n{kinds}for no$0de in [{made}]: pass\n")[0] == "Node"


REGISTRY = """
    import registry, zoo
    ma$0de = registry.build({name!r})
    #- registry.py
    MODELS = {{}}
    def register(cls):
        MODELS[cls.__name__] = cls
        return cls
    def build(name): return MODELS[name]()
    #- zoo/__init__.py
    from . import small, large
    #- zoo/small.py
    from registry import register
    @register
    class Small: pass
    #- zoo/large.py
    import registry
    class Large: pass
    registry.MODELS["Large"] = Large
    #- not_imported.py
    import registry
    registry.MODELS["Small"] = bytes
    """


@pytest.mark.parametrize("name", ["Small", "Large"])
def test_a_registry_holds_what_the_imported_modules_put_in_it(editor, name):
    assert shown(editor, REGISTRY.format(name=name))[0].rpartition(".")[2] == name


def test_an_edit_to_a_module_that_fills_a_registry_reaches_its_readers(editor):
    shown(editor, REGISTRY.format(name="Large"))
    editor.project.open(editor.root / "zoo/large.py", "import registry\nregistry.MODELS['Large'] = float\n")
    editor.analysis.begin(Deadline())
    assert "made: float" in hover(editor.analysis, editor.source, editor.offset).markdown


def test_an_unknown_cache_gives_what_it_was_given(editor):
    fixture = "def get(cache, key):\n    if key not in cache: cache[key] = b''\n    fo$0und = cache[key]\n"
    assert shown(editor, fixture)[0] == "bytes | Unknown"


@pytest.mark.parametrize(
    "name", ["'on_' + kind", "f'on_{kind}'", "'on_%s' % kind", "'on_{}'.format(kind)", "name"]
)
def test_a_visitor_reaches_the_methods_with_its_prefix(editor, name):
    fixture = f"""
        class Visitor:
            def on_leaf(self, no$0de): pass
            def visit(self, kind, node):
                name = "on_" + kind
                getattr(self, {name})(node)
        Visitor().visit(input(), b"x")
        """
    assert shown(editor, fixture)[0] == "bytes"


def test_an_explicit_call_of_a_base_shifts_no_argument(editor):
    fixture = """\
class Base:
    def __init__(self, path, line): pass
    def show(self, path, line): pass
class Note(Base):
    def __init__(self, path, INIT, name): Base.__init__(self, "a", 1)
    def show(self, path, SHOW, name=None): pass
def use(note: Note): Base.show(note, "a", 1)
"""
    assert shown(editor, fixture.replace("INIT", "li$0ne"))[0] == "Unknown"
    assert shown(editor, fixture.replace("line): pass\nclass", "li$0ne): pass\nclass"))[0] == "int"


def test_a_type_comment_fills_what_a_caller_leaves_unknown(editor):
    fixture = "def take(val$0ue):  # type: (bytes) -> None\n    pass\ndef give(any): take(any)\n"
    assert shown(editor, fixture)[0] == "bytes"


@pytest.mark.parametrize(("caller", "expected"), [("two/run.py", "Unknown"), ("one/run.py", "bytes")])
def test_a_call_by_name_in_another_program_of_the_repository_is_no_clue(tmp_path, caller, expected):
    fixture = f"""\
#- one/net.py
class Net:
    def propagate(self, bat$0ch): pass
#- {caller}
def drive(net): net.propagate(b"")
"""
    assert shown(Editor(tmp_path), fixture)[0] == expected
