"""An assignment to .data elsewhere does not hide the mistake."""

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(8, 16)
        self.b = nn.Linear(32, 2)

    def forward(self, x):
        return self.b(self.a(x))  # BUG


def clip(model):
    for p in model.parameters():
        p.data = p.data.clamp(-1, 1)


Net()(torch.randn(4, 8))
