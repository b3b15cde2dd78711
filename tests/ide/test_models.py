"""What the editor shows of a model that nothing calls."""

import pytest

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


def two_layers(first, second, forward="self.second(self.first(x))", size="4, 8"):
    return f"""\
import torch
from torch import nn
HIDDEN = 64
class Net(nn.Module):
    def __init__(self, width=64):
        super().__init__()
        self.first = nn.{first}
        self.second = nn.{second}
    def forward(self, x):
        return {forward}
Net()(torch.zeros({size}))
"""


@pytest.mark.parametrize(
    ("wrong", "right", "old"),
    [
        ("Linear(HIDDEN, 64)", "Linear(128, 64)", "HIDDEN"),
        ("Linear(2 * 32, 64)", "Linear(128, 64)", "2 * 32"),
        ("Linear(64, 64)", "Linear(128, 64)", "64"),
        ("Linear(out_features=64, in_features=64)", "Linear(out_features=64, in_features=128)", "64"),
        ("Linear(out_features=64, in_features=HIDDEN)", "Linear(out_features=64, in_features=128)", "HIDDEN"),
        ("LayerNorm([64])", "LayerNorm([128])", "64"),
    ],
)
def test_a_fix_changes_the_size_that_clashes_and_names_its_layer(live_editor, wrong, right, old):
    code = two_layers("Linear(8, 128)", wrong)
    source = live_editor.load(code)
    before = diagnostics(live_editor.analysis, source)
    (fix,) = quick_fixes(live_editor.analysis, source, 0, len(code))
    assert fix.title == f"Change '{old}' to '128' in second"
    assert edited(code, fix.edits) == two_layers("Linear(8, 128)", right)
    assert source.tree.text == code and diagnostics(live_editor.analysis, source) == before


@pytest.mark.parametrize(
    "code",
    [
        two_layers("Linear(8, 128)", "Linear(width, 64)"),
        two_layers("Linear(8, 128)", "Linear(*[64], 64)"),
        two_layers("Linear(8, 64)", "Linear(64, 128)", "self.second(self.second(self.first(x)))"),
        two_layers("Conv2d(3, 30, 1)", "Conv2d(64, 64, 1, groups=4)", size="1, 3, 8, 8"),
    ],
    ids=["a parameter", "unpacked", "its other call would clash", "it could not be built"],
)
def test_no_fix_is_offered_that_leaves_the_program_broken(live_editor, code):
    source = live_editor.load(code)
    assert [each.code for each in diagnostics(live_editor.analysis, source)] == ["shape-mismatch"]
    assert quick_fixes(live_editor.analysis, source, 0, len(code)) == []


def test_a_fix_may_bring_the_next_clash_to_light(live_editor):
    code = two_layers("Linear(8, 128)", "Sequential(nn.Linear(64, 32), nn.Linear(16, 2))")
    (fix,) = quick_fixes(live_editor.analysis, live_editor.load(code), 0, len(code))
    assert fix.title == "Change '64' to '128' in second[0]"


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
    assert "float32[batch, 1, H, W]" in text
    assert "needs 6*(H - 4)*(W - 4) = 3456\nsuch as H = W = 28" in text


def with_layers(settings, first, second, forward):
    return f"""\
from torch import nn
class Net(nn.Module):
    def __init__(self, {settings}):
        super().__init__()
        self.first = nn.{first}
        self.second = nn.{second}
    def forward(self, x):
        return {forward}
"""


@pytest.mark.parametrize(
    ("code", "message", "title"),
    [
        (
            with_layers(
                "config",
                "Linear(config.width, 4 * config.width)",
                "Linear(2 * config.width, 8)",
                "self.second(self.first(x))",
            ),
            "second takes 2*width features, and gets 4*width from first",
            "Change '2 * config.width' to '4 * config.width' in second",
        ),
        (
            with_layers(
                "config",
                "Linear(8, config.width)",
                "Linear(config.width, 8)",
                "self.second(self.first(x).repeat(1, 2))",
            ),
            "second takes width features, and gets 2*width",
            "Change 'config.width' to '2 * config.width' in second",
        ),
        (
            with_layers("n=0", "Conv2d(1, 32, 3)", "Linear(9216, 8)", "self.second(self.first(x).flatten(1))")
            + "import torch\nNet()(torch.zeros(4, 1, 28, 28))\n",
            "second takes 9216 features, and gets 21632 from flattening [32, 26, 26]",
            "Change '9216' to '32 * 26 * 26' in second",
        ),
    ],
    ids=["named", "computed", "flattened"],
)
def test_a_fix_is_written_in_the_code_s_own_terms(live_editor, code, message, title):
    source = live_editor.load(code)
    assert [each.message for each in diagnostics(live_editor.analysis, source)] == [message]
    (fix,) = quick_fixes(live_editor.analysis, source, 0, len(code))
    assert fix.title == title
    assert diagnostics(live_editor.analysis, live_editor.load(edited(code, fix.edits))) == []
