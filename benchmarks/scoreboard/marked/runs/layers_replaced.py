"""Layers are replaced after the model is built."""

import torch
from torch import nn


def net():
    return nn.Sequential(nn.Linear(8, 16), nn.Linear(16, 10))


a = net()
a.set_submodule("1", nn.Linear(16, 3))
a(torch.randn(4, 8)) @ torch.ones(3, 2)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(8, 10)

    def forward(self, x):
        return self.fc(x)


b = Net()
b.set_submodule("fc", nn.Linear(8, 3))
b(torch.randn(4, 8)) @ torch.ones(3, 2)

c = Net()
c._modules["fc"] = nn.Identity()
c(torch.randn(4, 8)) @ torch.ones(8, 2)


def no_stride(m):
    if isinstance(m, nn.Conv2d):
        m.stride = (1, 1)


d = nn.Sequential(nn.Conv2d(3, 4, 3, padding=1, stride=2))
d.apply(no_stride)
d(torch.randn(1, 3, 8, 8)).view(1, 256)
