import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livetype.syntax.notebooks import join_cells, read_cells


def code_of(cell):
    text, (start,) = join_cells([cell])
    ast.parse(text)
    return text[start : start + len(cell)]


@pytest.mark.parametrize(
    "cell",
    [
        "a = (1\n  % 2)",
        "a = (1\n  != 2)",
        "a = 1 \\\n  % 2",
        "text = '''\n%magic\n!command\nwhat?\n'''",
        "a = 1  # really?",
        "ls = 3",
        "env [0]",
        "cat + 1",
        "run if ready else wait",
        "a = b = '!'",
    ],
)
def test_python_is_left_alone(cell):
    assert code_of(cell) == cell


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("!echo 'it\nx = 1", "0########\nx = 1"),
        ("if x:\r\n    %pwd\r\n", "if x:\r\n    0###\r\n"),
        ("a, b = !ls -l", "a, b = _#####"),
        ("%time x = f()", "0;    x = f()"),
        ("np.ones??", "0########"),
        ("%%time\nx = 1", "######\nx = 1"),
        ("%%html\n<b>", "######\n###"),
        ("cd ..", "#####"),
    ],
)
def test_ipython_becomes_python_of_the_same_length(cell, code):
    assert code_of(cell) == code


@settings(derandomize=True, max_examples=300, database=None)
@given(st.lists(st.text("%!?=\\'\"(]#\n\r\t timeal", max_size=30), max_size=3))
def test_every_cell_keeps_its_lines(cells):
    text, starts = join_cells(cells)
    for cell, start in zip(cells, starts, strict=True):
        code = text[start : start + len(cell)]
        assert [each in "\r\n" for each in code] == [each in "\r\n" for each in cell]


def test_only_the_code_cells_of_python_notebooks_are_read():
    cells = [{"cell_type": "markdown", "source": "# Title"}, {"cell_type": "code", "source": ["a\n", "b"]}]
    assert read_cells(json.dumps({"cells": cells})) == [(2, "a\nb")]
    assert read_cells(json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": "R"}}})) == []


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"cells": [1]}'])
def test_anything_else_is_no_notebook(text):
    with pytest.raises(ValueError, match="not a notebook"):
        read_cells(text)
