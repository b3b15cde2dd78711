"""The table of a model's layers. A real run, with hooks, says what it should hold."""

import pytest

from livetype.ide.display.model_shapes import basis_words, location, model_near, model_shapes, rows
from livetype.queries.model_runs import CannotFollow

NET = """\
from collections import OrderedDict
from torch import nn

class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1)
    def forward(self, x):
        return x + self.conv(self.conv(x).relu()[:, :, :1, :1])

class Net(nn.Module):
    def __init__(self, width=8, depth=3):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, width, 3, stride=2),
            nn.ReLU(),
        )
        self.blocks = nn.ModuleList(Block(width) for _ in range(depth))
        self.heads = nn.ModuleDict({"kind": nn.Sequential(OrderedDict(last=nn.Linear(width, 10)))})
    def forward(self, x):
        assert x.shape[0] < 100
        if x.dim() != 4:
            raise ValueError("not a batch")
        x = self.stem(x)
        for block in self.blocks:
            x = block(x)
        return self.heads["kind"](x.mean((2, 3)))

class Narrow(Net):
    def __init__(self):
        super().__init__(width=2, depth=1)
"""
TRAIN = "#- train.py\nimport torch\nfrom main import Net\n\nNet(width=5)(torch.ones(7, 3, 9, 9))\n"


@pytest.fixture
def follow(live_editor):
    return lambda code, expression: live_editor.ask(model_shapes, code, expression).run


def flat(layers):
    return [each for layer in layers for each in (layer, *flat(layer.layers))]


def test_the_layers_are_those_that_a_real_run_calls(follow):
    import torch

    scope, real = {}, []
    exec(NET, scope)
    model = scope["Net"](width=6)
    for name, layer in model.named_modules():

        def note(layer, given, result, name=name):
            inputs, count = (f"float32{list(given[0].shape)}",), sum(map(torch.numel, layer.parameters()))
            real.append((name, type(layer).__name__, inputs, f"float32{list(result.shape)}", count))

        layer.register_forward_hook(note)
    model(torch.ones(2, 3, 11, 13))
    run = follow(NET, "Net(width=6)(torch.ones(2, 3, 11, 13))")  # The file does not import torch.
    assert sorted(each[:5] for each in flat(run.layers)) == sorted(real)
    assert (run.result, run.clash, run.basis) == ("float32[2, 10]", None, "given")


def test_rows_fold_what_repeats_and_lead_to_their_lines(follow, live_editor):
    layers = follow(NET, "Net()(torch.ones(2, 3, 9, 9))").layers
    shown = [(each.depth, each.cells[0], live_editor.line_at(each.place)) for each in rows(layers)]
    assert shown[:3] == [
        (0, "Net", "main.py: def «forward»(self, x):"),
        (1, "stem", "main.py: x = «self.stem(x)»"),
        (2, "0", "main.py: «nn.Conv2d(3, width, 3, stride=2)»,"),
    ]
    assert [each.cells[0] for each in rows(layers, 1)] == [
        *("Net", "stem", "blocks.0", "blocks.1 … 2 (the same)", "heads.kind")
    ]


def test_a_name_alone_takes_the_projects_call(follow, live_editor):
    run = follow(NET + TRAIN, "Net")
    assert (run.basis, run.layers[0].inputs, run.result) == (
        "inferred",
        ("float32[7, 3, 9, 9]",),
        "float32[7, 10]",
    )
    assert live_editor.line_at(location(run.site)).startswith("train.py: «Net(width=5)(")
    assert follow(NET + TRAIN, "Block").result == "float32[7, 5, 4, 4]"


@pytest.mark.parametrize(("expression", "width"), [("Net(width=16)", 16), ("Narrow", 2)])
def test_another_models_call_is_not_taken_for_its_own(follow, expression, width):
    run = follow(NET + TRAIN, expression)
    assert (run.basis, run.result) == ("assumed", "float32[batch, 10]")
    assert flat(run.layers)[-1].inputs == (f"float32[batch, {width}]",)


def test_an_assumed_count_is_told(follow):
    code = NET.replace("depth=3", "*, depth")
    assert "depth=2" in basis_words(follow(code, "Net"))


@pytest.mark.parametrize(
    ("given", "code", "at", "last"),
    [
        ("2, 4, 9, 9", "shape-mismatch", "self.stem(x)", "stem.0"),
        ("200, 3, 9, 9", "raised", "x.shape[0] < 100", ""),
        ("3, 9, 9", "raised", 'raise ValueError("not a batch")', ""),
    ],
)
def test_the_table_ends_at_the_first_clash(live_editor, given, code, at, last):
    _, run, (_, clash) = live_editor.ask(model_shapes, NET, f"Net()(torch.ones({given}))")
    assert (clash.code, NET[clash.start : clash.end], run.result) == (code, at, "")
    assert (flat(run.layers)[-1].name, {each.output for each in flat(run.layers)}) == (last, {""})


def test_an_assertion_that_may_not_be_reached_is_no_clash(follow):
    code = NET.replace("assert x", "if input(): assert x")
    assert follow(code, "Net()(torch.ones(200, 3, 9, 9))").result == "float32[200, 10]"


def test_what_is_not_known_is_said_to_be(follow):
    run = follow(NET.replace("x = block(x)", "x = __import__(input()).f(x)"), "Net()(torch.ones(2, 3, 9, 9))")
    assert run.clash is None and "[2" not in run.result
    with pytest.raises(CannotFollow, match="Give a call"):
        follow(NET, "nn.Linear(3, 4)")


def test_a_layer_that_holds_no_parameters_of_its_own_has_no_count(follow):
    code = "import flax.linen as nn, jax\nclass Net(nn.Module):\n    @nn.compact\n"
    code += "    def __call__(self, x):\n        return nn.Dense(5)(x)\n"
    dense = flat(follow(code, "Net().init(jax.random.PRNGKey(0), jnp.ones((2, 4)))").layers)[-1]
    assert (dense.type, dense.output, dense.parameters) == ("Dense", "float32[2, 5]", None)


def test_the_model_at_the_cursor_or_else_the_last(live_editor):
    assert live_editor.ask(model_near, NET.replace("self.conv =", "$0self.conv =")) == "Block"
    assert live_editor.ask(model_near, f"$0{NET}class Other: ...\n") == "Narrow"
