"""A type variable says nothing of a shape."""

from typing import TypeVar
import torch

T = TypeVar("T")


def halves(z: T) -> T:
    return [z[:, :2], z[:, 2:]]


mean, spread = halves(torch.randn(5, 4))

U = TypeVar("U", bound=torch.Tensor)


def flat(x: U) -> U:
    return x.flatten(1)


y = flat(torch.randn(5, 2, 3))
y @ torch.ones(6, 1)
