"""Mistakes that no input can avoid, in models that nothing calls."""

import torch
from torch import nn
import torch.nn.functional as F


class TwoLinears(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(784, 256)
        self.b = nn.Linear(128, 10)

    def forward(self, x):
        h = F.relu(self.a(x))
        return self.b(h)  # BUG


class Annotated(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(784, 256)
        self.b = nn.Linear(128, 10)

    def forward(self, x: torch.Tensor):
        h = F.relu(self.a(x))
        return self.b(h)  # BUG


class Convs(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Conv2d(3, 32, 3)
        self.b = nn.Conv2d(64, 64, 3)

    def forward(self, x: torch.Tensor):
        h = self.a(x)
        return self.b(h)  # BUG


class Seq(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(20, 64), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, x: torch.Tensor):
        return self.net(x)  # BUG


class Viewed(nn.Module):
    def __init__(self):
        super().__init__()
        self.a = nn.Linear(784, 256)
        self.b = nn.Linear(128, 10)

    def forward(self, x: torch.Tensor):
        x = x.view(-1, 784)
        h = self.a(x)
        return self.b(h)  # BUG


class Named(nn.Module):
    def __init__(self, d: int):
        super().__init__()
        self.up = nn.Linear(d, 4 * d)
        self.down = nn.Linear(2 * d, d)

    def forward(self, x: torch.Tensor):
        h = self.up(x)
        return self.down(h)  # BUG


class Typo(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(4, 4)

    def forward(self, x: torch.Tensor):
        return self.fc_1(x)  # BUG
