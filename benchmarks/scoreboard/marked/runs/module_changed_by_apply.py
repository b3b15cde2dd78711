"""A callback changes every layer."""

import torch
from torch import nn

net = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))
net.apply(lambda m: m.double())
print(net(torch.ones(1, 3, dtype=torch.float64)))
