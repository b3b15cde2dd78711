"""Several shapes of one value: what holds in all, which say least, and how each is written."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from livetype.algebra import configured, fresh
from livetype.values.facts import Tensor
from livetype.values.recipes import ANY_LEADING_SIZES, Dim


def common(tensors: Sequence[Tensor]) -> Tensor:
    """Of tensors of several ranks, only the last sizes that they share."""
    dtypes = {each.dtype for each in tensors}
    shapes = [each.dims for each in tensors if each.dims is not None]
    dims: tuple[Dim, ...] | None = None
    if len(shapes) == len(tensors):
        last = [_agreed(sizes) for sizes in zip(*(each[::-1] for each in shapes), strict=False)]
        if len({*map(len, shapes)}) == 1 and len({ANY_LEADING_SIZES in each for each in shapes}) == 1:
            dims = tuple(last[::-1])
        elif shared := next(
            (at for at, each in enumerate(last) if each in (None, ANY_LEADING_SIZES)), len(last)
        ):
            dims = (ANY_LEADING_SIZES, *last[:shared][::-1])
    return Tensor(tensors[0].library, dtypes.pop() if len(dtypes) == 1 else None, dims)


def _agreed(sizes: Sequence[Dim]) -> Dim:
    if len({*sizes}) == 1:
        return sizes[0]
    numbers = {configured.evaluated(each) for each in sizes}
    return numbers.pop() if len(numbers) == 1 else None


def vagueness(tensor: Tensor) -> tuple[bool, bool, int, bool]:
    dims = tensor.dims or ()
    return tensor.dims is None, ANY_LEADING_SIZES in dims, dims.count(None), tensor.dtype is None


def most_telling(tensors: Sequence[Tensor]) -> list[Tensor]:
    """Without those that only say less than another."""
    return [
        each
        for each in tensors
        if not any(vagueness(other) < vagueness(each) and _covers(each, other) for other in tensors)
    ]


def _covers(vague: Tensor, exact: Tensor) -> bool:
    shared = common([vague, exact])
    return (shared.dtype, shared.dims) == (vague.dtype, vague.dims)


def _written(tensor: Tensor, write: Callable[[Dim], Dim]) -> str:
    return fresh.spelt(str(replace(tensor, dims=tensor.dims and tuple(map(write, tensor.dims)))))


def spelt(tensor: Tensor) -> str:
    """With formulas."""
    return _written(tensor, configured.spelt)


def evaluated(tensor: Tensor) -> str:
    """With the numbers that the run's configuration gives."""
    return _written(replace(tensor, dtype=None), configured.evaluated)
