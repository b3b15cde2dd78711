"""Real code that runs: nothing in it is an error, no question fails, and the work stays bounded."""

import importlib
import inspect

import gast
import pytest

from livetype.engine.deadlines import Deadline
from livetype.interp import expressions
from livetype.syntax.nodes import walk
from support.pages import Case, Reader

MOST_EXPRESSIONS_PER_LINE = 100


@pytest.mark.parametrize("module", ["json.encoder", "email.message", "asyncio.locks", "textwrap"])
def test_a_standard_module_as_workspace_code(module, tmp_path, monkeypatch):
    text = inspect.getsource(importlib.import_module(module))
    reader = Reader(tmp_path / "project")
    reader.load(Case(module, text))
    source, analysis = reader.project.source(reader.root / "main.py"), reader.analysis
    evaluated, evaluate = [], expressions.evaluate
    monkeypatch.setattr(expressions, "evaluate", lambda *given: evaluated.append(1) or evaluate(*given))

    analysis.begin(Deadline())
    assert [each.message for each in analysis.findings(source) if each.code != "missing-import"] == []
    assert 0 < len(evaluated) < MOST_EXPRESSIONS_PER_LINE * text.count("\n")

    names = [node for chunk in source.tree.body for node in walk(chunk) if isinstance(node, gast.Name)]
    kinds = [analysis.summary(analysis.value_of(each)).kind for each in names]
    assert kinds.count("unknown") < 0.4 * len(kinds)


def test_a_change_on_disk_to_a_closed_file_is_noticed(tmp_path):
    reader = Reader(tmp_path / "project")
    reader.load(Case("", "from other import make\nx = make()\n#- other.py\ndef make(): return 1\n"))
    target = reader.statements("main.py")[2].targets[0]
    assert reader.type_of(target) == "int"
    (reader.root / "other.py").write_text("def make(): return ['s']\n")
    reader.project.refresh()
    assert reader.type_of(target) == "list[str]"


def test_an_edit_to_one_method_reaches_the_others(tmp_path):
    before = (
        "class A:\n    def __init__(self):\n        self.x = None\n"
        "    def set(self):\n        {}\n    def get(self):\n        y = self.x\n"
    )
    edited = Reader(tmp_path / "edited")
    edited.load(Case("", ""))
    answers = []
    for line in ("pass", "self.x = 1", "self.x = 's'", "self.z = 1", "self.x = 1"):
        edited.project.change(edited.root / "main.py", before.format(line))
        answers.append(edited.type_of(edited.statements("main.py")[7].targets[0]))
    assert answers == ["None | Unknown", "int | None", "str | None", "None | Unknown", "int | None"]
