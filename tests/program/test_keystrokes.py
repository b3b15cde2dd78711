"""A keystroke runs only what leads to the cursor, under the contexts from before the edit."""

import time

import pytest

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.ide.completion.lists import completions
from livetype.ide.display.signature_help import signature_help
from livetype.interp import statements
from livetype.program import keystrokes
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
    monkeypatch.setattr(keystrokes, "SECONDS_TO_CONFIRM", 0)
    monkeypatch.setattr(keystrokes, "SECONDS_BEFORE_GIVING_UP", 60)


def type_in(editor, lines):
    source = editor.load(PROGRAM.format("pass"))
    editor.analysis.findings(source)
    text = PROGRAM.lstrip().format(lines.replace("\n", "\n        "))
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
        ("plain.$0", "is_integer"),
        ("shape.$0", "side"),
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
def test_a_slice_has_the_members(editor, lines, member):
    type_in(editor, lines)
    assert member in offered(editor)


def test_a_slice_runs_only_what_leads_to_the_cursor(editor, monkeypatch):
    type_in(editor, "parts[0].$0")
    ran, run = [], statements.run
    monkeypatch.setattr(statements, "run", lambda cx, node: (ran.append(node), run(cx, node)))
    offered(editor)
    assigned = {getattr(each, "id", None) for node in ran for each in getattr(node, "targets", ())}
    assert "parts" in assigned
    assert not assigned & {"noise", "after"}


def test_a_callee_is_sliced_too(editor, monkeypatch):
    type_in(editor, "self.draw(shape, lab$0)")
    assert "label=" in offered(editor)
    editor.analysis.begin(Deadline(time.monotonic() + 60))
    (signature,) = signature_help(editor.analysis, editor.source, editor.offset).signatures
    assert signature.label.startswith("draw(shape: Shape, label: str | None")


def test_a_slice_is_final_only_while_nothing_else_has_changed(editor):
    type_in(editor, "plain.$0")
    assert "is_integer" in offered(editor)
    assert not editor.analysis.pending
    editor.project.change(editor.source.path, editor.source.tree.text.replace("1.5, [])", "b'', [])"))
    assert "is_integer" in offered(editor)
    assert editor.analysis.pending
    assert "decode" in offered(editor, Deadline())


def test_with_no_time_the_list_is_empty_and_pending(editor, monkeypatch):
    type_in(editor, "plain.$0")
    monkeypatch.setattr(keystrokes, "SECONDS_BEFORE_GIVING_UP", 0)
    assert offered(editor) == set()
    assert editor.analysis.pending


def test_self_keeps_its_members_after_a_run_that_was_interrupted(editor, monkeypatch):
    def interrupt(*_):
        raise Interrupted

    type_in(editor, "self.$0")
    editor.analysis.begin(Deadline())
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(statements, "run_chunk", interrupt)
        editor.analysis.findings(editor.source)
    assert "draw" in offered(editor)
