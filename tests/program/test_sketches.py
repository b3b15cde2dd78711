"""When the real list of members is slow, a hurried request gets a sketch, marked as incomplete."""

import time

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.completion.lists import completions
from livetype.ide.display.signature_help import signature_help
from livetype.interp import statements
from livetype.queries import analysis
from support.editor import Editor

PROGRAM = """
from pathlib import Path
class Shape:
    def area(self) -> float: ...
class Square(Shape):
    side = 1
class Canvas:
    def __init__(self, folder: Path):
        self.folder = folder
        self.names = ["a"]
    def draw(self, shape: Shape, label: str | None, plain, rows: list[bytes]):
        noise = sorted(range(9))
        parts = []
        parts.append(self.folder)
        if label is None:
            return
        {}
        after = noise
Canvas(Path()).draw(Square(), "a", 1.5, [])
"""


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("sketches"))


@pytest.fixture(autouse=True)
def always_slow(monkeypatch):
    monkeypatch.setattr(analysis, "SECONDS_BEFORE_SKETCHING", 0)
    monkeypatch.setattr(analysis, "SECONDS_FOR_A_SKETCH", 60)
    monkeypatch.setattr(analysis, "SECONDS_BEFORE_GIVING_UP", 60)


def type_in(editor, lines):
    source = editor.load(PROGRAM.format("pass"))
    editor.analysis.findings(source)
    text = PROGRAM.format(lines.replace("\n", "\n        "))
    editor.project.change(source.path, text.replace("$0", ""))
    editor.offset = text.index("$0")


def offered(editor, deadline=None):
    editor.analysis.begin(deadline or Deadline(time.monotonic() + 60))
    return {each.label for each in completions(editor.analysis, editor.source, editor.offset).items}


@pytest.mark.parametrize(
    ("lines", "member"),
    [
        ("label.$0", "upper"),
        ("self.$0", "folder"),
        ("self.names[0].$0", "upper"),
        ("parts[0].$0", "suffix"),
        ("shape.area().$0", "is_integer"),
        ("for row in rows:\n    text = row.decode()\n    text.$0", "encode"),
        ("if isinstance(plain, Square):\n    pass\nelif isinstance(plain, Path):\n    plain.$0", "suffix"),
        ("try:\n    pass\nexcept OSError as error:\n    error.$0", "errno"),
        ("with open('a') as file:\n    if file.$0:\n        pass", "readline"),
        ("match shape:\n    case Square():\n        shape.$0", "side"),
        ("def inner():\n    name = label\n    name.$0", "upper"),
        ("[row.$0 for row in rows]", "decode"),
    ],
)
def test_a_sketch_has_the_members(editor, lines, member):
    type_in(editor, lines)
    assert member in offered(editor)
    assert editor.analysis.pending


def test_a_sketch_runs_only_what_leads_to_the_cursor(editor, monkeypatch):
    type_in(editor, "parts[0].$0")
    ran, run = [], statements.run
    monkeypatch.setattr(statements, "run", lambda cx, node: (ran.append(node), run(cx, node)))
    offered(editor)
    assigned = {getattr(each, "id", None) for node in ran for each in getattr(node, "targets", ())}
    assert "parts" in assigned
    assert not assigned & {"noise", "after"}


@pytest.mark.parametrize(("lines", "is_sketch"), [("label.$0", True), ("shape.$0", False)])
def test_only_a_plain_class_spares_the_attempt_at_a_full_answer(editor, monkeypatch, lines, is_sketch):
    monkeypatch.setattr(analysis, "SECONDS_BEFORE_SKETCHING", 60)
    type_in(editor, lines)
    assert offered(editor) & {"upper", "side"}
    assert editor.analysis.pending == is_sketch


def test_a_callee_is_sketched_too(editor, monkeypatch):
    monkeypatch.setattr(analysis, "SECONDS_BEFORE_SKETCHING", 60)
    type_in(editor, "self.draw(shape, lab$0)")
    assert "label=" in offered(editor)
    editor.analysis.begin(Deadline(time.monotonic() + 60))
    (signature,) = signature_help(editor.analysis, editor.source, editor.offset).signatures
    assert signature.label.startswith("draw(shape: Shape, label: str | None")
    assert editor.analysis.pending


def test_a_patient_request_then_gets_what_the_callers_pass(editor):
    type_in(editor, "shape.$0")
    assert {"area", "side"} & offered(editor) == {"area"}
    assert {"area", "side"} <= offered(editor, Deadline())


def test_a_sketch_that_says_nothing_gives_way_to_the_full_answer(editor, monkeypatch):
    type_in(editor, "plain.$0")
    assert "is_integer" in offered(editor)
    assert not editor.analysis.pending
    type_in(editor, "plain.$0")
    monkeypatch.setattr(analysis, "SECONDS_BEFORE_GIVING_UP", 0)
    assert offered(editor) == set()
    assert editor.analysis.pending
