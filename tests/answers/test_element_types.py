"""`set_element_type` shows in hover on the list, on its aliases and on its items."""

import pytest

from livetype.ide.display.hover import hover

USES = "\nalias = items\nfirst = alias[0]\nfor each in items:\n    pass\n"


def cards(editor, declaration):
    source = editor.load(declaration + USES)
    offsets = (source.tree.text.index(each) for each in ("items =", "alias =", "first =", "each in"))
    return [hover(editor.analysis, source, offset).markdown for offset in offsets]


@pytest.mark.parametrize(
    "call",
    ["import livetype\nlivetype.set_element_type", "from livetype import set_element_type as say\nsay"],
)
def test_a_class(live_editor, call):
    found = cards(live_editor, f"class Point: pass\nitems = []\n{call}(items, Point)")
    assert [each.split("\n")[1].partition("  #")[0] for each in found] == [
        "items: list[Point]",
        "alias: list[Point]",
        "first: Point",
        "each: Point",
    ]


@pytest.mark.parametrize(
    ("library", "call", "kind"),
    [
        ("numpy as np", "livetype.set_element_type(items, np.float32, (2, None))", "np.ndarray"),
        (
            "tensorflow as tf\nfrom tensorflow.python.autograph.lang import directives",
            "directives.set_element_type(items, tf.float32, [2, None])",
            "tf.Tensor",
        ),
    ],
    ids=["numpy", "autograph"],
)
def test_a_dtype_and_a_shape(live_editor, library, call, kind):
    found = cards(live_editor, f"import livetype, {library}\nitems = []\n{call}")
    assert all("float32[2, ?]" in each and kind in each for each in found), found
    assert found[2].split("\n")[1] == f"first: {kind}  # float32[2, ?]"
