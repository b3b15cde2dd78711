"""Which words in a docstring or a comment are a parameter's shape."""

import gast
import pytest

from livetype.program.stated import stated_shapes
from livetype.syntax.nodes import walk
from support.editor import Editor

ENTRIES = {
    "x: (B, C, T)": ("B", "C", "T"),
    "x (Tensor): input of shape (batch, 2 * width), in [0, 1].": ("batch", "2*width"),
    "x (torch.Tensor, optional): Input (#batch, time, size).": ("batch", "time", "size"),
    ":param x: an [N x C x ...] Tensor.": ("N", "C", "…"),
    "x : ndarray\n        Of shape (n,).": ("n",),
    "x: [Batch, Input length, Channel]": ("Batch", "Input_length", "Channel"),
    "y: (B, S), x: (B, T)": ("B", "T"),
    "x: the input.\n    y: (B, T)": None,
    "x: values in [1, 255]": None,
    "x (int, optional): a count": None,
    "x: (T, E) or (B, T, E)": None,
    "x: list of tensors of shape (C, H, W)": None,
    "Returns:\n        x: (B, T)": None,
}


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    return Editor(tmp_path_factory.mktemp("stated"))


def dims_of_x(editor, code):
    chunk = editor.load(code).tree.body[0]
    node = next(each for each in walk(chunk) if isinstance(each, gast.FunctionDef))
    found = stated_shapes.of_parameters(node).get("x")
    return found and found.dims


@pytest.mark.parametrize("entry", ENTRIES)
def test_docstring(editor, entry):
    assert dims_of_x(editor, f'def f(x, y):\n    """Do it.\n\n    {entry}\n    """\n') == ENTRIES[entry]


def test_a_comment_on_a_later_value_is_not_the_parameter_s(editor):
    assert dims_of_x(editor, "def f(x):\n    x = x.mean(1)  # x: [B, C]\n") is None
    assert dims_of_x(editor, "def f(x):\n    # x: [B, T, C]\n    x = x.mean(1)\n") == ("B", "T", "C")
