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
