"""Completion of methods to override, and of the values that an argument is declared to take."""

import pytest

from livetype.ide.completion.lists import completions
from livetype.ide.results import Edit
from support.editor import edited

BASE = """
#- lib.py
import abc, enum, dataclasses
from typing import Literal, TypeAlias
class Base:
    def __init__(self, size: int = 3, *parts, box: abc.ABC, **more) -> None: ...
    async def fetch(self, url): ...
    @classmethod
    def make(cls): ...
    @abc.abstractmethod
    def needed(self): ...
class Colour(enum.Enum):
    RED = 1
    BLUE = 2
Speed: TypeAlias = Literal["fast", "slow"]
def draw(speed: Speed, colour: Colour | None = None, *, depth: Literal[8, 16] = 8): ...
@dataclasses.dataclass
class Job:
    speed: Speed
"""
HEAD = "from lib import Base\nclass A(Base):\n"


def offered(editor, fixture):
    return editor.ask(completions, fixture + BASE, auto_import=False)


def accept(editor, fixture, label):
    found = offered(editor, fixture)
    (item,) = [each for each in found.items if each.label == label]
    return edited(editor.source.tree.text, [*item.edits, Edit(found.start, found.end, item.insert or label)])


@pytest.mark.parametrize(
    ("typed", "label", "expected"),
    [
        (
            "    def __in$0",
            "__init__",
            "    def __init__(self, size: int = 3, *parts, box, **more) -> None:\n"
            "        super().__init__(size, *parts, box=box, **more)\n",
        ),
        (
            "  x = 1\n  def $0",
            "fetch",
            "  x = 1\n  async def fetch(self, url):\n    return await super().fetch(url)\n",
        ),
        ("\tdef ma$0", "make", "\t@classmethod\n\tdef make(cls):\n\t\treturn super().make()\n"),
        ("    def needed$0", "needed", "    def needed(self):\n        raise NotImplementedError\n"),
        ("    def fe$0(self): ...", "fetch", "    def fetch(self): ...\n"),
    ],
)
def test_an_override_comes_with_its_signature(editor, typed, label, expected):
    assert accept(editor, HEAD + typed, label) == HEAD + expected


def test_only_a_class_body_gets_overrides_and_none_twice(editor):
    labels = {each.label for each in offered(editor, HEAD + "    def make(cls): ...\n    def $0").items}
    assert "fetch" in labels and "make" not in labels
    assert not offered(editor, HEAD + "    def f(self):\n        def fe$0").items


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("lib.draw($0)", {'"fast"', '"slow"'}),
        ("lib.draw('f$0')", {"fast"}),
        ("lib.draw(speed='$0')", {"fast", "slow"}),
        ("lib.draw('fast', $0)", {"lib.Colour.RED", "lib.Colour.BLUE"}),
        ("lib.draw(depth=$0)", {"8", "16"}),
        ("lib.Job('$0')", {"fast", "slow"}),
        ("lib.draw(['$0'])", set()),
        ("(1).to_bytes(1, '$0')", {"little", "big"}),
    ],
)
def test_declared_values(editor, typed, expected):
    items = offered(editor, f"import lib\n{typed}").items
    assert {each.label for each in items if each.rank == 0 and each.kind != "argument"} == expected


def test_an_enum_member_brings_its_import(editor):
    text = accept(editor, "from lib import draw\ndraw(colour=RE$0)", "Colour.RED")
    assert text == "from lib import draw, Colour\ndraw(colour=Colour.RED)\n"
