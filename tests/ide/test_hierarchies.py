import pytest

from livetype.ide.navigation import hierarchies
from livetype.ide.navigation.search import WorkspaceSearch

SHAPES = """
from typing import Protocol
class Sized(Protocol):
    def area(self): ...
class Shape(dict):
    def __init__(self): ...
    def draw(self):
        self.paint(len("a"))
    def paint(self, size): ...
#- round.py
from main import Shape as Base
class Round(Base):
    def area(self): ...
def show(shape: Base):
    shape.draw()
    return shape.draw
Base().draw()
#- circle.py
import round
class Circle(round.Round):
    def draw(self): ...
class Apart:
    def draw(self): ...
"""


def ask(editor, question, before, name):
    source = editor.load(SHAPES.replace(before + name, f"{before}$0{name}", 1))
    return question(WorkspaceSearch(editor.analysis), source, editor.offset)


@pytest.mark.parametrize(
    ("before", "name", "expected"),
    [
        ("class ", "Shape", ["round.py: class «Round»(Base):", "circle.py: class «Circle»(round.Round):"]),
        ("shape.", "draw", ["circle.py: def «draw»(self): ..."]),
        ("def ", "area", ["round.py: def «area»(self): ..."]),
        ("def ", "paint", []),
    ],
)
def test_implementations(editor, before, name, expected):
    assert [
        editor.line_at(each) for each in ask(editor, hierarchies.implementations, before, name)
    ] == expected


def test_types(editor):
    assert [each.name for each in ask(editor, hierarchies.supertypes, "class ", "Shape")] == ["dict"]
    assert [each.name for each in ask(editor, hierarchies.subtypes, "class ", "Shape")] == ["Round"]


def test_calls(editor):
    def ends(question, name):
        return {
            each.item.name: [editor.line_at(place) for place in each.places]
            for each in ask(editor, question, "def ", name)
        }

    assert ends(hierarchies.incoming_calls, "draw") == {
        "show": ["round.py: shape.«draw»()"],
        "round.py": ["round.py: Base().«draw»()"],
    }
    assert ends(hierarchies.outgoing_calls, "draw").keys() == {"paint", "len"}


INDIRECT = """
def work(item): return item
class Job:
    def __init__(self): ...
class Other(Job): ...
def idle(item): ...
#- users.py
import atexit
from main import Job, Other, idle, work
TABLE, KINDS = {"work": work}, {"job": Job}
def by_variable():
    chosen = work
    print(len("a"), chosen(1))
def by_registry(name):
    return TABLE[name](1), KINDS[name]()
def by_callback(callback):
    callback(1)
def passes():
    by_callback(work)
def by_library():
    return sorted([1], key=work)
def unrelated():
    chosen = idle
    return chosen(1), work, Other()
"""


def callers(editor, fixture):
    source = editor.load(fixture)
    found = hierarchies.incoming_calls(WorkspaceSearch(editor.analysis), source, editor.offset)
    return {each.item.name: (editor.line_at(each.places[0]), each.doubt) for each in found}


def test_incoming_calls_include_those_under_another_name(editor):
    found = callers(editor, INDIRECT.replace("def work", "def $0work"))
    assert found.keys() == {"by_variable", "by_registry", "by_callback", "by_library"}
    assert found["by_variable"] == ('users.py: print(len("a"), «chosen»(1))', "")
    assert found["by_callback"] == ("users.py: «callback»(1)", "")
    assert callers(editor, INDIRECT.replace("class Job", "class $0Job")).keys() == {"by_registry"}


def test_callers_that_the_edges_show_are_not_run(editor, monkeypatch):
    users = "".join(f"def use{each}():\n    job = Job()\n    job.run()\n    job.run()\n" for each in range(5))
    rival = "class Race:\n    def run(self): ...\ndef rival():\n    Race().run()\n"
    asked, value = [], editor.analysis.receiver_value
    monkeypatch.setattr(editor.analysis, "receiver_value", lambda node: asked.append(node) or value(node))
    found = callers(editor, f"class Job:\n    def $0run(self): ...\n{users}{rival}")
    assert (found.keys(), len(asked)) == ({f"use{each}" for each in range(5)}, 0)
