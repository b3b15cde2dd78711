"""How hover and hints put a shape into words."""

from livetype.ide.display.hints import LONGEST_LINE_OF_HINTS, inlay_hints
from livetype.ide.display.hover import hover
from livetype.ide.refactoring.shape_comments import shape_comment_at
from support.editor import edited

STAGES = """\
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList([nn.Conv1d(4, 8, 1), nn.Conv1d(8, 16, 1)])
    def forward(self, x):
        for stage in self.stages:
            $0x = stage(x)
        return x
"""


def hints_by_line(editor, code):
    source = editor.load(code)
    text = source.tree.text
    found = inlay_hints(editor.analysis, source, 0, len(text))
    return {text[: each.offset].rpartition("\n")[2].strip(): each.label for each in found}


def test_in_a_loop_the_hint_holds_in_every_round_and_hover_lists_them(live_editor):
    assert hints_by_line(live_editor, STAGES)["x"] == ": float32[batch, ?, T]"
    text = live_editor.ask(hover, STAGES).markdown
    assert (
        "in every round: float32[batch, ?, T]\nin turn:\n  float32[batch, 8, T]\n  float32[batch, 16, T]"
        in text
    )
    assert "assumed" in text and "observed" not in text


def test_no_hint_says_only_that_it_is_a_tensor(live_editor):
    code = "import torch\ndef f(x: torch.Tensor):\n    y = x.float()\n    z = x + 1\n    n = x.numel()\n"
    assert hints_by_line(live_editor, code) == {"n": ": int"}


def test_a_long_hint_gives_up_whole_sizes(live_editor):
    code = """
        import torch
        def f(x):  # x: [batch, number_of_features, number_of_frames]
            y = torch.cat([x.flatten(1), x.mean(1), x.mean(2)], 1)[:, None]
    """
    label = hints_by_line(live_editor, code)["y"]
    assert label == ": [batch, 1, _]" and len(label) <= LONGEST_LINE_OF_HINTS


def test_a_parameter_with_no_shape_can_be_given_one(live_editor):
    code = 'import torch\ndef f($0x: torch.Tensor):\n    """Scale."""\n    return x * 2\n'
    assert "Its shape is not known" in live_editor.ask(hover, code).markdown
    written = edited(code.replace("$0", ""), live_editor.ask(shape_comment_at, code).edits)
    assert '"""Scale."""\n    # x: [batch, ...]\n    return' in written
    filled = written.replace("...", "80").replace("(x:", "($0x:")
    text = live_editor.ask(hover, filled).markdown
    assert "# [batch, 80]" in text and "from the comment" in text and "not known" not in text
    assert live_editor.ask(shape_comment_at, filled) is None
