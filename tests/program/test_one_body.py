"""In a real package, a question runs one body on the flow graph's tables, and searches for nothing."""

import importlib.util
import random
import re
import shutil
import statistics
import sys
import time
from pathlib import Path

import gast
import pytest

from livetype.engine.deadlines import Deadline
from livetype.flow import graph
from livetype.flow.solver import extraction
from livetype.ide.completion.lists import completions
from livetype.ide.display.hover import hover
from livetype.ide.navigation import occurrences
from livetype.ide.navigation.references import references
from livetype.ide.session import Events, Session
from livetype.interp import stepping
from livetype.program.runs import entry_points
from livetype.project.settings import Settings
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from support.editor import Editor

PACKAGE, FILES = "sqlparse", ("sql.py", "engine/grouping.py", "filters/reindent.py")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    installed = Path(importlib.util.find_spec(PACKAGE).origin).parent
    shutil.copytree(installed, folder / PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture
def open_session(root, tmp_path):
    """As the server does, it promises to solve in the background."""
    sessions = []

    def start():
        settings, events = Settings(interpreter=sys.executable, live=False), Events(solving=lambda _: None)
        sessions.append(Session(root, settings, events=events, cache_folder=tmp_path / "cache"))
        return sessions[-1]

    yield start
    for each in sessions:
        each.close()


@pytest.fixture
def bodies(monkeypatch):
    ran, run = [], stepping._run_body

    def counted(cx, function, *rest):
        ran.extend([function.name] * (not function.frame.in_library))
        return run(cx, function, *rest)

    monkeypatch.setattr(stepping, "_run_body", counted)
    return ran


def places(session, kind, count=20):
    """Sampled nodes of that kind inside functions, with their files."""
    for name in FILES:
        path = session.root / PACKAGE / name
        source = session.set_text(path, path.read_text())
        nodes = (each for chunk in source.tree.body for each in walk(chunk) if isinstance(each, kind))
        inside = [each for each in nodes if enclosing_function(ancestors(each))]
        yield from (
            (source, source.tree.name_span(each)[0]) for each in random.Random(7).sample(inside, count)
        )


def ask(session, question, source, offset):
    session.analysis.begin(Deadline(time.monotonic() + 60))
    return question(session.analysis, source, offset)


def test_a_hover_runs_few_bodies_and_a_repeated_one_runs_none(open_session, bodies):
    session, counts = open_session(), []
    session.solve(Deadline())
    for source, offset in places(session, gast.Name):
        bodies.clear()
        first = ask(session, hover, source, offset)
        counts.append(len(bodies))
        bodies.clear()
        assert ask(session, hover, source, offset) == first
        assert bodies == []
    assert statistics.mean(counts) > 0
    assert statistics.median(counts) <= 3


def test_a_dot_runs_few_bodies_and_solves_nothing(open_session, bodies):
    session, counts, offered = open_session(), [], 0
    session.solve(Deadline())
    for source, offset in list(places(session, gast.Attribute)):
        text = source.tree.text
        name = re.match(r"\w+", text[offset:])[0]
        session.set_text(source.path, text[:offset] + text[offset + len(name) :])
        bodies.clear()
        offered += name in {each.label for each in ask(session, completions, source, offset).items}
        counts.append(len(bodies))
        session.set_text(source.path, text)
    assert statistics.median(counts) <= 3
    assert offered >= 0.9 * len(counts)
    assert session.solves == 1


def test_a_used_session_and_a_fresh_one_agree_once_idle(open_session, root, tmp_path):
    used = open_session()
    used.solve(Deadline())
    sampled = list(places(used, gast.Name))
    edited = root / PACKAGE / "__init__.py"
    for line in ("def odd(): return sql.TokenList(1.5).insert_before(b'', 1j)\n", "odd = None\n"):
        used.set_text(edited, edited.read_text() + line)
        used.solve(Deadline())
        answers = [ask(used, hover, *each) for each in sampled]
    used.close()  # Or it may still be writing to the cache.
    shutil.rmtree(tmp_path / "cache")
    fresh = open_session()
    fresh.set_text(edited, edited.read_text() + line)
    fresh.solve(Deadline())
    assert [ask(fresh, hover, *each) for each in reversed(list(places(fresh, gast.Name)))] == answers[::-1]


def test_an_edited_function_gives_its_new_result_before_the_next_solve(open_session, root):
    session, text = open_session(), "def make(): return 1\ndef use():\n    found = make()\n"
    session.set_text(root / "unsaved.py", text)
    session.solve(Deadline())
    source = session.set_text(root / "unsaved.py", text.replace("1", "b''"))
    assert "found: bytes" in ask(session, hover, source, source.tree.text.index("found")).markdown
    assert session.solves == 1


def test_of_a_huge_workspace_only_the_open_folders_and_their_imports_are_solved(tmp_path, monkeypatch):
    monkeypatch.setattr(graph, "MAX_CHARACTERS", 10)
    editor = Editor(tmp_path)
    editor.load("#- a/one.py\nimport b.used$0\n#- a/two.py\n#- b/used.py\n#- b/unused.py\nx = 1\n")
    solved = editor.analysis.flow.current(lambda: None).files
    assert {Path(each).name for each in solved} == {"one.py", "two.py", "used.py"}


def test_a_second_start_solves_nothing(open_session):
    first = open_session()
    first.solve(Deadline())
    answers = [ask(first, hover, *each) for each in places(first, gast.Name, 5)]
    second = open_session()
    second.solve(Deadline())
    assert [ask(second, hover, *each) for each in places(second, gast.Name, 5)] == answers
    assert (first.solves, second.solves) == (1, 0)


def test_a_large_project_is_solved_apart_with_the_same_result(open_session, root, tmp_path, monkeypatch):
    def tables():
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        session = open_session()
        session.set_text(root / "unsaved.py", "import sqlparse\nsqlparse.split(1.5)\n")
        session.solve(Deadline())
        return session._program.flow.latest.files

    here = tables()
    monkeypatch.setattr(graph, "LARGE_CHARACTERS", 0)
    monkeypatch.setattr(extraction, "solved", lambda *_: pytest.fail("It was solved in this process."))
    assert tables() == here


def test_damaged_tables_are_made_again(open_session, tmp_path):
    open_session().solve(Deadline())
    stored = list((tmp_path / "cache").glob("facts/flow-*/*"))
    assert {"tables", "forms", "libraries"} <= {each.name for each in stored}
    for each in stored:
        each.write_bytes(each.read_bytes()[:100])
    session = open_session()
    assert session.solve(Deadline())
    assert session.solves == 1


def test_completion_on_a_parameter_offers_the_members_of_every_class_that_hover_names(tmp_path):
    editor = Editor(tmp_path)
    callers = "#- use.py\nimport main\nclass Cat:\n    purr = 1\n"
    callers += "".join(
        f"def call{n}(): main.take({each})\n" for n, each in enumerate(["Cat()", "''", "1.5", "[]"])
    )
    assert "Cat | str | float | list" in editor.ask(hover, f"def take(pe$0t): pass\n{callers}").markdown
    source = editor.load(f"def take(pet):\n    pet.$0\n{callers}")
    editor.analysis.begin(Deadline(time.monotonic() + 60))
    offered = {each.label for each in completions(editor.analysis, source, editor.offset).items}
    assert {"purr", "upper", "is_integer", "append"} <= offered


def test_a_chain_of_subclasses_costs_what_its_length_does(tmp_path, bodies):
    def cost(count):
        links = (
            f"class C{n}(C{n - 1}):\n    def __init__(self):\n        super().__init__()\n"
            f"        self.a{n} = {n}\n"
            f"    def m(self): return super().m() + self.a{n}\n"
            for n in range(1, count)
        )
        editor = Editor(tmp_path / str(count))
        source = editor.load(
            f"class C0:\n    def m(self): return 1\n{''.join(links)}C{count - 1}()\n''.uper\n"
        )
        bodies.clear()
        assert len(editor.analysis.findings(source)) == 1
        return len(bodies)

    assert cost(40) <= 3 * cost(20)


def test_after_a_bug_in_the_solver_each_body_stands_alone(tmp_path, monkeypatch):
    monkeypatch.delenv("LIVETYPE_RAISE")
    monkeypatch.setattr(extraction, "_screen", None)
    editor = Editor(tmp_path)
    assert "found: str" in editor.ask(hover, "def f(n: int):\n    fo$0und = str(n)\n    n.rael\n").markdown
    assert len(editor.analysis.findings(editor.source)) == 1


MACHINES = """
class Machine:
    def run(self, lines): ...
class Nested(Machine):
    def run(self, lines, memo): ...
class State:
    made = Nested
    def __init__(self, flag):
        if flag: self.made = Machine
    def parse(self): self.made().run([], memo=1)
def declared(machine: Machine): machine.run([], memo=1)
def exact(): Machine().run([], memo=1)
"""


@pytest.mark.parametrize("is_screened", [True, False])
def test_a_call_that_a_subclass_may_take_is_no_error(tmp_path, monkeypatch, is_screened):
    editor = Editor(tmp_path)
    if not is_screened:
        monkeypatch.setattr(editor.analysis._program, "clear_functions", lambda source: frozenset())
    (found,) = editor.analysis.findings(editor.load(MACHINES))
    assert enclosing_function(ancestors(found.node)).name == "exact"


def test_keystrokes_and_their_follow_ups_leave_the_solve_to_a_pause(tmp_path):
    text = "".join(f"def work{n}(rows):\n    total = {n}\n    return total\n\n" for n in range(600))
    settings, events = Settings(interpreter=sys.executable, live=False), Events(solving=lambda _: None)
    with Session(tmp_path, settings, events=events, cache_folder=tmp_path / "cache") as session:
        session.set_text(tmp_path / "main.py", text)
        session.solve(Deadline())
        for line in ("total.", "total.real."):
            for deadline in (Deadline(time.monotonic() + 60), Deadline()):
                source = session.set_text(tmp_path / "main.py", f"{text[:-14]}{line}")
                session.analysis.begin(deadline)
                offered = completions(session.analysis, source, len(source.tree.text)).items
                assert "bit_length" in {each.label for each in offered}
        assert session.solves == 1


def test_tables_that_lack_most_of_the_code_are_not_answered_from(tmp_path):
    bulk = "".join(f"def work{n}(rows):\n    total = {n}\n    return total\n\n" for n in range(600))
    settings, events = Settings(interpreter=sys.executable, live=False), Events(solving=lambda _: None)
    with Session(tmp_path, settings, events=events, cache_folder=tmp_path / "cache") as session:
        session.set_text(tmp_path / "first.py", "x = 1\n")
        session.solve(Deadline())
        source = session.set_text(tmp_path / "main.py", bulk)
        session.analysis.begin(Deadline(time.monotonic() + 60))
        assert str(source.path) in session.analysis._program.tables().files


def test_every_model_of_a_file_gets_the_inputs_of_its_own_caller(tmp_path):
    count = 3 * entry_points.MAX_ENTRY_POINTS
    text = "".join(f"def layer{n}(x):\n    return x\ndef try{n}():\n    layer{n}(1)\n" for n in range(count))
    with Session(tmp_path, Settings(interpreter=sys.executable, live=False)) as session:
        source = session.set_text(tmp_path / "main.py", text)
        session.analysis.begin(Deadline())
        found = entry_points.of_file(session.analysis.tables(), str(source.path))
    assert {name for _, name in found} == {f"try{n}" for n in range(count)}


def test_references_in_a_large_project_run_no_body_and_keep_the_doubtful_last(tmp_path, bodies, monkeypatch):
    monkeypatch.setattr(occurrences, "LARGE_CHARACTERS", 0)
    shapes = "class Circle:\n    def area(self): ...\nclass Field:\n    def area(self): ...\n"
    uses = (
        "from shapes import Circle, Field\n"
        "def unseen(thing):\n    return thing.area()\n"
        "def measure(one, other):\n    return 'é', other.area(), one.area(), [].area\n"
        "measure(Circle(), Field())\n"
    )
    (tmp_path / "uses.py").write_text(uses, "utf-8")
    with Session(tmp_path, Settings(interpreter=sys.executable, live=False)) as session:
        source = session.set_text(tmp_path / "shapes.py", shapes)
        session.analysis.begin(Deadline())
        found = references(session.analysis, source, shapes.index("area"), include_declaration=False)
    assert [uses[: each.start].split()[-1] for each in found] == ["one.", "thing."]
    assert bodies == []
