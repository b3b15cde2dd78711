"""The sizes that clash are known, and others are not."""

import torch
from torch import nn


def f(n: int):
    a = torch.randn(n, 32)
    b = torch.randn(n, 8)
    return a + b  # BUG


def g(n: int):
    return nn.Linear(32, 8)(torch.randn(n, 64))  # BUG


def h(n: int, t: int):
    return nn.Linear(32, 8)(torch.randn(n, t, 64))  # BUG


def i(n: int, s: int):
    return nn.Conv2d(3, 8, 3)(torch.randn(n, 1, s, s))  # BUG
