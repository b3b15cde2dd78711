"""Random models with no caller: each formula must hold in a real run, on sizes that rehearsal never uses."""

import random

import gast
import pytest
import torch

from livetype.algebra.formulas import formula
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.syntax.nodes import walk
from livetype.values.kinds import tensor_of
from support.editor import editor_with_workers

STEPS = 7
# Rehearsal's own numbers stay below 73, unless a size must be larger to be valid.
SIZES = {"n": 3, "depth": 5, "width": 7, "H": 401, "W": 334}


def random_step(chance, channels):
    """A layer or None, the expression that uses `{layer}` and `{x}`, and the channels that it gives."""
    out = chance.choice(["width", "2 * width", "width + depth", "6"])
    kernel, stride, padding = chance.choice([1, 2, 3, 5]), chance.choice([1, 2, 3]), chance.randrange(3)
    return chance.choice(
        [
            (f"nn.Conv2d({channels}, {out}, {kernel}, {stride}, {padding})", "{layer}({x})", out),
            (f"nn.ConvTranspose2d({channels}, {out}, {kernel + 1}, 2)", "{layer}({x})[:, :, ::2, ::2]", out),
            (f"nn.AvgPool2d({stride + 1}, 2, ceil_mode={padding == 1})", "{layer}({x})", channels),
            (None, f"F.pad({{x}}, ({padding}, {kernel}, 0, {stride}))", channels),
            (None, f"{{x}}[:, :, {padding}:, :-{stride}]", channels),
            (None, "torch.cat([{x}, {x}], 1)", f"2 * ({channels})"),
            (None, "torch.cat([{x}, {x}[:, :, 1:]], 2).transpose(2, 3)", channels),
            (None, "{x}.chunk(2, 3)[0]", channels),
        ]
    )


def random_model(seed):
    chance, channels = random.Random(seed), "depth"
    layers, steps = ["self.norm = nn.BatchNorm2d(depth)"], ["n, _, H, W = x.shape", "h0 = self.norm(x)"]
    for place in range(1, STEPS):
        layer, use, channels = random_step(chance, channels)
        layers += [f"self.layer{place} = {layer}"] if layer else []
        steps.append(f"h{place} = " + use.format(layer=f"self.layer{place}", x=f"h{place - 1}"))
    steps += [f"flat = h{STEPS - 1}.flatten(2)", "return locals()"]
    head = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\nclass Model(nn.Module):\n"
    methods = (("__init__(self, depth, width)", ["super().__init__()", *layers]), ("forward(self, x)", steps))
    return head + "".join(
        f"    def {name}:\n" + "".join(f"        {each}\n" for each in body) for name, body in methods
    )


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("models"))


@pytest.mark.parametrize("seed", range(8))
def test_formulas_hold_for_real(editor, seed):
    code, namespace = random_model(seed), {}
    exec(code, namespace)
    with torch.device("meta"):
        model = namespace["Model"](SIZES["depth"], SIZES["width"])
        real = model(torch.empty([SIZES[name] for name in ("n", "depth", "H", "W")]))
    source = editor.load(code)
    assert diagnostics(editor.analysis, source) == []
    stored = [
        each
        for each in walk(source.tree.body[-1])
        if isinstance(each, gast.Name) and isinstance(each.ctx, gast.Store)
    ]
    claims = {
        each.id: tensor.dims for each in stored if (tensor := tensor_of(editor.analysis.value_of(each)))
    }
    assert len(claims) == STEPS + 1
    checked = 0
    for name, dims in claims.items():
        for dim, size in zip(dims, real[name].shape, strict=True):
            assert dim is None or formula(dim).value(SIZES) == size, (name, dims, code)
            checked += dim is not None
    assert checked >= 3 * len(claims), (claims, code)
