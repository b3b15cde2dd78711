"""Sizes as formulas, through a real worker."""

import pytest

from support.rehearsing import shown

PRELUDE = """
import numpy as np, torch, einops
import torch.nn.functional as F
from torch import nn
x = tensor("torch", "float32", ["B", "T", "C"])
image = tensor("torch", "float32", ["B", 3, "H", "W"])
array = tensor("numpy", "float64", ["n", "m"])
unnamed = tensor("torch", "float32", [None, None, None])
B, T, C, d, heads, k = size("B"), size("T"), size("C"), size("d"), size("heads"), size("k")
"""

SHAPES = {
    "x[:, 1:]": "[B, T - 1, C]",
    "x[:, 20:]": "[B, T - 20, C]",
    "x[:, ::2]": "[B, (T + 1)//2, C]",
    "x[:, :100]": "[B, ?, C]",
    "x[:, :5]": "[B, ?, C]",
    "x[:, :k]": "[B, ?, C]",
    "x[:, -1]": "[B, C]",
    "torch.cat([x, x, x[:, :1]], 1)": "[B, 2*T + 1, C]",
    "torch.cat([x, tensor('torch', 'float32', ['B', 'S', 'C'])], 1)": "[B, S + T, C]",
    "F.pad(x, (1, 2))": "[B, T, C + 3]",
    "F.pad(x, (k, k))": "[B, T, C + 2*k]",
    "x.flatten(1)": "[B, C*T]",
    "x.view(B, T, heads, -1)": "[B, T, heads, C//heads]",
    "x.view(B, T, heads, size('C//heads'))": "[B, T, heads, C//heads]",
    "x.view(B, T, 3, heads, -1)": "[B, T, 3, heads, C//(3*heads)]",
    "x.view(-1, 784)": "[B*C*T//784, 784]",
    "x.chunk(2, -1)[0]": "[B, T, (C + 1)//2]",
    "nn.Linear(C, size('3*C'))(x).split(C, 2)[2]": "[B, T, C]",
    "nn.Linear(C, size('3*d'))(x).chunk(3, 2)[1]": "[B, T, d]",
    "x @ x.transpose(1, 2)": "[B, T, T]",
    "nn.Conv2d(3, d, 3, 2, 1)(image)": "[B, d, (H + 1)//2, (W + 1)//2]",
    "nn.Conv2d(3, 8, 5)(image)": "[B, 8, H - 4, W - 4]",
    "nn.Conv2d(3, 8, 31)(image)": "[B, 8, H - 30, W - 30]",
    "nn.Conv2d(3, 8, 16, 16)(image)": "[B, 8, H//16, W//16]",
    "nn.Conv1d(T, 8, k)(x)": "[B, 8, C - k + 1]",
    "nn.ConvTranspose2d(3, 8, 3, 2)(image)": "[B, 8, 2*H + 1, 2*W + 1]",
    "F.max_pool2d(F.max_pool2d(image, 2), 2)": "[B, 3, H//4, W//4]",
    "F.interpolate(image, scale_factor=2)": "[B, 3, 2*H, 2*W]",
    "nn.MultiheadAttention(C, heads)(x, x, x)[0]": "[B, T, C]",
    "einops.rearrange(x, 'b n (h d) -> (b h) n d', h=heads)": "[B*heads, T, C//heads]",
    "einops.rearrange(image, 'b c (h p) (w q) -> b (h w) (p q c)', p=4, q=4)": "[B, H*W//16, 48]",
    "einops.rearrange(image, 'b c (h p) (w q) -> b h w (p q c)', p=k, q=k)": "[B, H//k, W//k, 3*k*k]",
    "array[1:] - array[:-1]": "[n - 1, m]",
    "np.concatenate([array, array]).T": "[m, 2*n]",
    "np.diff(array)": "[n, m - 1]",
    # No stand-in's number shows.
    "einops.rearrange(unnamed, 'b n (h d) -> b h n d', h=instance(int))": "[?, ?, ?, ?]",
    "einops.rearrange(unnamed, 'b n (h d) -> b h n d', h=size(None))": "[?, ?, ?, ?]",
    "unnamed.view(size(None), size(None), size(None), -1)": "[?, ?, ?, ?]",
    "unnamed[size(None):]": "[?, ?, ?]",
    "unnamed.mean(1, keepdim=True)": "[?, 1, ?]",
    "torch.arange(size(None), size(None))": "[?]",
    "torch.arange(16, device=x.device)": "[16]",
    "torch.arange(T, device=unnamed.device)": "[T]",
}


@pytest.mark.parametrize("source", SHAPES)
def test_shape(ask, source):
    answer = ask(source)
    assert "[" + shown(answer).partition("[")[2] == SHAPES[source], getattr(answer, "message", "")


REQUIREMENTS = {
    "nn.Linear(d, 8)(x)": [("C", "d")],
    "nn.Linear(64, 8)(x)": [("C", 64)],
    "nn.GroupNorm(32, d)(x)": [("T", "d")],
    "torch.split(x, [d, d], 2)": [("C", "2*d")],
    "nn.Conv2d(d, 8, 1)(image)": [(3, "d")],
    "nn.Linear(300, 8)(image.flatten(1))": [("3*H*W", 300)],
    "x.view(B, T, heads, d)": [("C", "d*heads")],
    "x.view(B, T, heads, -1)": [("heads*(C//heads)", "C")],
    "x.view(-1, 784)": [],
    "x + tensor('torch', 'float32', ['B', 'S', 'd'])": [("d", "C"), ("S", "T")],
}


@pytest.mark.parametrize("source", REQUIREMENTS)
def test_requirement(ask, source):
    assert [(each.given, each.wanted) for each in ask(source).requirements] == REQUIREMENTS[source]


CLASHES = {
    "nn.Linear(128, 8)(nn.Linear(C, 256)(x))": (256, 128),
    "nn.Linear(size('2*C'), 8)(nn.Linear(C, size('4*C'))(x))": ("4*C", "2*C"),
    "nn.Linear(size('C + 1'), 8)(x)": ("C", "C + 1"),
    "nn.Linear(400, 8)(image.flatten(1))": ("3*H*W", 400),
    "nn.Conv2d(4, 8, 3)(image)": (3, 4),
    "nn.Linear(32, 8)(tensor('torch', None, [None, None, 64]))": (64, 32),
    "nn.Linear(32, 8)(torch.ones(2, 64))": (64, 32),
    "x[:, 1:] + x": ("T - 1", "T"),
    "tensor('numpy', 'int8', ['n', 'm', 3]) @ np.ones((4, 2))": (3, 4),
}


@pytest.mark.parametrize("source", CLASHES)
def test_clash(ask, source):
    answer = ask(source)
    assert (answer.mistake, answer.clash.given, answer.clash.wanted) == ("shape-mismatch", *CLASHES[source])


@pytest.mark.parametrize(
    "source",
    [
        "tensor('torch', 'float32', [None, None, 64]).view(size(None), size(None), 32)",
        "tensor('torch', 'float32', ['B', 'T', 64]).view(-1, 48)",
        "tensor('torch', 'float32', ['B', 'T', 64]).view(B, 32, 32)",
        "nn.Linear(size('C + d'), 8)(x)",
        "x.topk(50)",
    ],
)
def test_no_clash_where_some_sizes_fit(ask, source):
    assert getattr(ask(source), "mistake", None) is None
