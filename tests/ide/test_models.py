"""What the editor shows of a model that nothing calls."""

from livetype.ide.diagnostics.fixes import quick_fixes
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hints import inlay_hints
from livetype.ide.display.hover import hover
from support.editor import edited

MODEL = """\
from torch import nn
class Net(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.fc1 = nn.Linear(channels, 128)
        self.fc2 = nn.Linear(64, 10)
    def forward(self, x):
        batch, length, _ = x.shape
        q, k, v = x, x, x
        h = self.fc1(x).relu()
        return self.fc2(h)
"""


def test_a_clash_links_to_both_layers_and_its_fix_mends_it(live_editor):
    source = live_editor.load(MODEL)
    (found,) = diagnostics(live_editor.analysis, source)
    assert found.message == "fc2 takes 64 features, and gets 128 from fc1"
    assert [live_editor.line_at(each.location) for each in found.related] == [
        "main.py: self.fc2 = «nn.Linear(64, 10)»",
        "main.py: self.fc1 = «nn.Linear(channels, 128)»",
    ]
    (fix,) = quick_fixes(live_editor.analysis, source, found.start, found.end)
    mended = edited(MODEL, fix.edits)
    assert "nn.Linear(128, 10)" in mended
    assert diagnostics(live_editor.analysis, live_editor.load(mended)) == []


def test_hover_on_a_model_lists_its_layers(live_editor):
    text = live_editor.ask(hover, MODEL.replace("64", "128").replace("class Net", "class N$0et")).markdown
    rows = [line.split("  ") for line in text.split("\n") if line.startswith("fc")]
    assert [[cell.strip() for cell in row if cell] for row in rows] == [
        ["fc1", "Linear", "float32[batch, length, 128]", "128*channels + 128"],
        ["fc2", "Linear", "float32[batch, length, 10]", "1,290"],
    ]


def test_several_hints_on_a_line_are_short_enough_together(live_editor):
    source = live_editor.load(MODEL)
    start = MODEL.index("q, k, v")
    hints = inlay_hints(live_editor.analysis, source, start, MODEL.index("\n", start))
    assert [(each.offset - start, each.label) for each in hints] == [(7, ": [batch, length, channels]")]


def test_hover_on_an_input_says_what_size_a_later_layer_needs(live_editor):
    code = """
        from torch import nn
        class Digits(nn.Module):
            def __init__(self):
                super().__init__()
                self.conv, self.head = nn.Conv2d(1, 6, 5), nn.Linear(6 * 24 * 24, 10)
            def forward(self, $0x):
                return self.head(self.conv(x).flatten(1))
    """
    text = live_editor.ask(hover, code).markdown
    assert "float32[batch, 1, x.2, x.3]" in text
    assert "needs 6*(x.2 - 4)*(x.3 - 4) = 3456\nsuch as x.2 = x.3 = 28" in text
