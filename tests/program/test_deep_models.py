"""A model's file is opened alone, and the script that calls it stays closed."""

import textwrap

import pytest

from livetype.ide.completion.lists import completions
from livetype.ide.diagnostics.reporting import diagnostics
from livetype.ide.display.hover import hover
from support.editor import editor_with_workers

LEAF = """
import collections
import torch
from einops import rearrange
from torch import nn

class Leaf(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.linear = nn.Linear(width, 6)
    def forward(self, x, **options):
        ou$0t = self.linear(x)
        return x

class Wrapper(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner
    def forward(self, x, **options):
        return self.inner(x, **options) + x

Config = collections.namedtuple("Config", "width depth")

class Model(nn.Module):
    def __init__(self, config=Config(8, 2)):
        super().__init__()
        self.held = {held}
    def forward(self, x):
{forward}
#- drive.py
import torch
from main import Model

Model()(torch.zeros(2, 5, 8))
"""
WAYS = {
    "a list": ("nn.ModuleList([Leaf() for _ in range(3)])", "for each in self.held: x = each(x)"),
    "a dict": ("nn.ModuleDict(dict(a=Leaf()))", "for _, each in self.held.items(): x = each(x)"),
    "a sequence": ("nn.Sequential(nn.ReLU(), Leaf())", "x = self.held(x)"),
    "zip": (
        "nn.ModuleList([Leaf(), Leaf()])",
        "for each, n in zip(reversed(self.held), (1, 2)): each(x * n)",
    ),
    "getattr": ("Leaf()", "x = getattr(self, 'he' + 'ld')(x)"),
    "a config": ("Leaf(config.width) if config.depth > 1 else None", "x = self.held(x) if self.held else x"),
    "wrappers": ("Wrapper(Wrapper(Leaf()))", "x = self.held(x, mask=None)"),
    "map": (
        "Leaf()",
        "q, k = map(lambda t: rearrange(t, 'b n d -> n b d'), (x, x)); self.held(k.transpose(0, 1))",
    ),
}


def model(held, forward):
    return LEAF.format(held=held, forward=textwrap.indent(forward, " " * 8))


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    yield from editor_with_workers(tmp_path_factory.mktemp("models"))


@pytest.mark.parametrize("way", WAYS)
def test_a_shape_arrives_through(editor, way):
    shown = editor.ask(hover, model(*WAYS[way])).markdown.replace("\\", "")
    assert "float32[2, 5, 6]" in shown
    assert "from drive.py:4" in shown


def test_a_size_error_shows_in_the_models_file_whatever_its_comments_say(editor):
    fixture = model("Leaf(9)  # never use exec() here", "self.held(x)").replace("$0", "")
    (found,) = editor.ask(diagnostics, fixture)
    assert found.code == "shape-mismatch"
    assert editor.source.tree.text[found.start : found.end] == "self.linear(x)"


def test_a_shape_arrives_through_flax_and_partial(editor):
    fixture = """
        from functools import partial
        import flax.linen as nn
        class Block(nn.Module):
            make: object
            @nn.compact
            def __call__(self, x):
                ou$0t = self.make(6)(x)
                return out
        def network(): return nn.Sequential([Block(partial(nn.Dense, use_bias=False))])
        #- drive.py
        import jax
        from main import network
        network().init(jax.random.PRNGKey(0), jax.numpy.zeros((2, 8)))
        """
    assert "float32[2, 6]" in editor.ask(hover, fixture).markdown


def test_an_autograd_function_is_followed(editor):
    fixture = """
        import torch
        class Halve(torch.autograd.Function):
            @staticmethod
            def forward(context, x): return x[:, :4]
        ou$0t = Halve.apply(torch.zeros(2, 8))
        """
    assert "float32[2, 4]" in editor.ask(hover, fixture).markdown


def test_members_come_from_code_and_never_from_comments_or_docstrings(editor):
    fixture = """
        from torch import nn
        class Net(nn.Module):
            def __init__(self):
                super().__init__()  # self.ghost = 2
                self.parts = nn.ModuleDict(dict(tok=nn.ReLU()))
        Net().{}$0
        """
    offered = {each.label for each in editor.ask(completions, fixture.format("")).items}
    assert offered & {"parts", "ghost", "a", "conv1", "conv2"} == {"parts"}
    assert "tok" in {each.label for each in editor.ask(completions, fixture.format("parts.")).items}
