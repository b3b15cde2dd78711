"""A generator expression reads a name late."""

import torch

w = torch.ones(2)
products = (x @ w for x in [torch.ones(3)])
w = torch.ones(3)
print(list(products))
