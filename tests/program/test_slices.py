"""A hurried request runs only what its expression needs, and gets the answer of a whole run."""

import time

import gast
import pytest

from livetype.engine.deadlines import Deadline
from livetype.interp import statements
from livetype.syntax.nodes import walk
from support.editor import Editor

PROGRAM = """
import math

def grow(items):
    items.append(1.5)

def work(count: int, label: str | None):
    side = 3
    words = ["a"]
    alias = words
    area = side * side
    noise = sorted(str(each) for each in range(count))
    grow(alias)
    if label is None:
        return
    for word in noise:
        side = word
    root = math.sqrt(area)
    last = words[-1]
    print(label, side, root, last)
    return area
"""


def hurried():
    return Deadline(until=time.monotonic() + 60)


def names(source):
    return [node for chunk in source.tree.body for node in walk(chunk) if isinstance(node, gast.Name)]


@pytest.fixture
def editor(tmp_path):
    return Editor(tmp_path)


def test_every_name_has_the_value_of_a_whole_run(editor):
    analysis = editor.analysis
    source = editor.load(PROGRAM)
    whole = [analysis.summary(analysis.value_of(node)) for node in names(source)]
    sliced = []
    for node in names(source):
        analysis.begin(hurried())
        sliced.append(analysis.summary(analysis.value_of(node)))
    assert sliced == whole


def test_unrelated_statements_do_not_run(editor, monkeypatch):
    source = editor.load(PROGRAM)
    root = next(node for node in names(source) if node.id == "root")
    ran, run = [], statements.run
    monkeypatch.setattr(statements, "run", lambda cx, node: (ran.append(node), run(cx, node)))
    editor.analysis.begin(hurried())
    assert editor.analysis.summary(editor.analysis.value_of(root)).type == "float"
    assigned = {node.targets[0].id for node in ran if isinstance(node, gast.Assign)}
    assert "area" in assigned
    assert not assigned & {"words", "alias", "last"}
