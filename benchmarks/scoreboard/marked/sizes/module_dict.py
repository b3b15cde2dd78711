"""Layers in a ModuleDict, tied weights, and a range made on a device."""

import torch
from torch import nn


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.t = nn.ModuleDict(dict(tok=nn.Embedding(50, 32), pos=nn.Embedding(16, 8)))

    def forward(self, ids):
        a = self.t.tok(ids)
        b = self.t.pos(torch.arange(ids.size(1)))
        return a + b  # BUG


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.t = nn.ModuleDict(dict(tok=nn.Embedding(50, 32), pos=nn.Embedding(16, 8)))
        self.head = nn.Linear(32, 50, bias=False)
        self.t.tok.weight = self.head.weight

    def forward(self, ids):
        a = self.t.tok(ids)
        b = self.t.pos(torch.arange(ids.size(1)))
        return a + b  # BUG


class Asserted(nn.Module):
    def __init__(self):
        super().__init__()
        self.tok = nn.Embedding(50, 32)
        self.pos = nn.Embedding(16, 8)

    def forward(self, ids):
        a = self.tok(ids)
        b = self.pos(torch.arange(0, ids.size(1), dtype=torch.long, device=ids.device))
        return a + b  # BUG


def one():
    Plain()(torch.zeros(2, 16, dtype=torch.long))


def two():
    Tied()(torch.zeros(2, 16, dtype=torch.long))


def three():
    Asserted()(torch.zeros(2, 16, dtype=torch.long))
