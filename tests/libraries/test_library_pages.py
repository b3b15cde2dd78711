"""Analyse each block of the pages beside this file, with real libraries in real workers.

On an assignment, `# is: Type shape` is what hover says of the first name. `# has: a b` and `# lacks: c`
check its members, `# keys: a b` its keys and `# parameters: N` its parameter count. `# error: code text`
is a diagnostic on that line, and a block may have no others.
"""

import re
from pathlib import Path

import gast
import pytest

from livetype.ide.diagnostics.reporting import diagnostics
from livetype.syntax.nodes import walk
from support.editor import editor_with_workers

BLOCK = re.compile(r"^## (.+)\n(?:(?!^```|^## ).*\n)*```python\n((?:.*\n)*?)```", re.MULTILINE)
MARK = re.compile(r"# (is|has|lacks|keys|parameters|error): (.*?)(?=  #|$)")
BLOCKS = [
    pytest.param(code, id=f"{page.stem}: {title}")
    for page in sorted(Path(__file__).with_name("pages").glob("*.md"))
    for title, code in BLOCK.findall(page.read_text(encoding="utf-8"))
]


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("libraries"))


def line_of(source, offset):
    return source.tree.text.count("\n", 0, offset)


def first_targets(source):
    found = {}
    for chunk in source.tree.body:
        for node in walk(chunk):
            if isinstance(node, gast.Name) and isinstance(node.ctx, gast.Store):
                found.setdefault(line_of(source, source.tree.span(node)[0]), node)
    return found


def answer(analysis, node, kind, expected):
    value = analysis.value_of(node)
    if kind in ("has", "lacks"):
        offered = analysis.members(value)
        return " ".join(name for name in expected.split() if (name in offered) == (kind == "has"))
    if kind == "keys":
        return " ".join(analysis.keys(value))
    summary = analysis.summary(value)
    return " ".join([summary.type, *summary.shapes]) if kind == "is" else str(summary.parameter_count)


@pytest.mark.parametrize("code", BLOCKS)
def test_block(editor, code):
    source = editor.load(code)
    marks = [(line, *mark) for line, text in enumerate(code.split("\n")) for mark in MARK.findall(text)]
    assert marks
    errors = {line: text for line, kind, text in marks if kind == "error"}
    reported = {
        line_of(source, each.start): f"{each.code} {each.message}"
        for each in diagnostics(editor.analysis, source)
    }
    assert {line: text[: len(errors.get(line, text))] for line, text in reported.items()} == errors
    targets = first_targets(source)
    expected = [(targets[line].id, kind, text) for line, kind, text in marks if kind != "error"]
    found = [
        (targets[line].id, kind, answer(editor.analysis, targets[line], kind, text))
        for line, kind, text in marks
        if kind != "error"
    ]
    assert found == expected
