"""A helper in another file changes a tensor in place."""

import torch
from helpers import add_batch

x = torch.ones(3)
add_batch(x)
rows, cols = x.shape
print(torch.mm(x, torch.ones(3, 2)))
