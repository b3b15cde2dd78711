"""Runs each torch operator for real if it is small, and on data-less tensors if it is not."""

from __future__ import annotations

import functools
import math
import re
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from livetype.worker import clock
from livetype.worker.libraries.torch.hollow import emptied, is_hollow, run_hollow, run_symbolic
from livetype.worker.rehearsal.frameworks import SMALL, leaves, map_leaves
from livetype.worker.words import words

# A deep model is one step of many operators. Each of this many gets the time allowed for a call.
_MAX_TIMED_OPERATORS = 10_000

# The value of each depends on the data.
_READS = frozenset({"_local_scalar_dense", "equal", "allclose", "is_nonzero"})
# torch does not tag these, though the data decides their sizes, or which sizes they accept.
_UNTAGGED_DYNAMIC = words("_pack_padded_sequence masked_scatter masked_scatter_ linalg_lstsq _to_sparse")
_INDEXING = words("index index_put index_put_ _index_put_impl_")
_PRODUCTS = words("mm addmm bmm baddbmm")
# They hold no data that matters: the program is about to fill them.
_BLANK = words("empty empty_like empty_strided new_empty zeros zeros_like new_zeros")
# Each device has kernels of its own for these, which lay their results out as suits them.
_ORDERED_BY_DEVICE = re.compile("attention|rnn|lstm|gru|fft|linalg|transformer")
_SIZE_PARAMETERS = words("size output_size repeats")


class _Operator(NamedTuple):
    """What matters about an ATen operator. torch builds its tags and schema anew on every look."""

    name: str
    is_view: bool
    is_mutable: bool
    is_pointwise: bool
    is_random: bool
    is_sized_by_data: bool
    size_parameters: tuple[tuple[int, str], ...]  # The place and the name of each.


@functools.cache
def _operator(func: Any) -> _Operator:
    name, parameters = func.overloadpacket.__name__, [each.name for each in func._schema.arguments]
    return _Operator(
        name,
        is_view=func.is_view,
        is_mutable=func._schema.is_mutable,
        is_pointwise=torch.Tag.pointwise in func.tags,
        is_random=torch.Tag.nondeterministic_seeded in func.tags,
        is_sized_by_data=name in _UNTAGGED_DYNAMIC or torch.Tag.dynamic_output_shape in func.tags,
        size_parameters=tuple(each for each in enumerate(parameters) if each[1] in _SIZE_PARAMETERS),
    )


class Dispatcher(TorchDispatchMode):  # type: ignore[misc]
    """Serves one step, and notes what its result owes to data. If `symbolic`, nothing runs for real."""

    supports_higher_order_operators = True

    def __init__(self, symbolic: bool = False) -> None:
        super().__init__()
        self.symbolic = symbolic
        self.made_up_data = False  # It drew random numbers, or left memory blank.
        self.read_data = False  # A Python value came out of a tensor.
        self.read_integer = False  # Which may have become a size.
        self.sized_by_data = False
        self.memory = "view"  # As for a step.
        self._operators = 0

    @property
    def used_data(self) -> bool:
        """Whether data may have steered the step, or decided a size."""
        return self.read_data or self.sized_by_data

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Shielding the mode from the compiler would import the compiler.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "namespace", "") != "aten":
            return func(*args, **kwargs)
        self._operators += 1
        if self._operators < _MAX_TIMED_OPERATORS:
            clock.restart()
        operator = _operator(func)
        tensors = [each for each in leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        is_real = not self.symbolic and not any(map(is_hollow, tensors))
        self._note(operator, tensors)
        if operator.name in _READS and not is_real and not (self.symbolic and _is_integer(tensors[0])):
            return _made_up_scalar(operator.name, tensors[0])
        if any(each.is_meta and not is_hollow(each) for each in tensors) or _is_for_meta(kwargs):
            return func(*args, **kwargs)
        if is_real and (operator.is_view or _estimate(operator, args, tensors) <= SMALL):
            result = func(*args, **kwargs)
            return result if operator.is_view or operator.is_mutable else map_leaves(_shed_data, result)
        return (run_symbolic if self.symbolic else run_hollow)(func, args, kwargs)

    def _note(self, operator: _Operator, tensors: list[Any]) -> None:
        name = operator.name
        if self.memory and not operator.is_view and name != "_unsafe_view":
            is_new = name in _PRODUCTS or name == "embedding"
            self.memory = "" if _ORDERED_BY_DEVICE.search(name) else "new" if is_new else "follows"
        if name in _BLANK or operator.is_random:
            self.made_up_data = True
        elif name in _READS:
            self.read_data = True
            self.read_integer |= _is_integer(tensors[0])
        elif name in _INDEXING:
            self.sized_by_data |= any(each.dtype in (torch.bool, torch.uint8) for each in tensors[1:])
        elif operator.is_sized_by_data:
            self.sized_by_data = True


def _is_for_meta(kwargs: dict[str, Any]) -> bool:
    return getattr(kwargs.get("device"), "type", "") == "meta"


def _is_integer(tensor: Any) -> bool:
    return not (tensor.is_floating_point() or tensor.is_complex() or tensor.dtype is torch.bool)


def _made_up_scalar(name: str, tensor: Any) -> Any:
    if name != "_local_scalar_dense" or tensor.dtype is torch.bool:
        return False  # Library loops run while some element is still amiss.
    return 1 if _is_integer(tensor) else 1j if tensor.is_complex() else 1.0


def _shed_data(value: Any) -> Any:
    is_large = isinstance(value, torch.Tensor) and value.numel() > SMALL
    return emptied(value) if is_large and not value.is_quantized else value


def _estimate(operator: _Operator, args: Any, tensors: list[Any]) -> float:
    """The elements that a real run would touch, for the operators that can grow without bound."""
    name = operator.name
    largest = max((each.numel() for each in tensors), default=0)
    if name in ("arange", "range"):
        bounds = [each for each in args if isinstance(each, (int, float))]
        start, end, stride = [0, *bounds, 1] if len(bounds) == 1 else [*bounds, 1][:3]
        return float(abs((end - start) / (stride or 1)))
    if not tensors and not any(isinstance(each, (list, tuple)) for each in args):
        longest = max((each for each in args if type(each) is int), default=1)
        return longest**2 if name in ("eye", "tril_indices", "triu_indices") else longest
    if operator.is_pointwise:
        return max(largest, _broadcast_size(tensors))
    if name in _PRODUCTS and tensors[-1].dim() > 1:
        return max(largest, math.prod(tensors[-2].shape[:-1]) * tensors[-1].shape[-1])
    for place, parameter in operator.size_parameters:
        if place < len(args) and isinstance(given := args[place], (list, tuple)):
            others = {"size": 1, "repeats": largest}.get(parameter) or math.prod(tensors[0].shape[:2])
            return max(largest, abs(math.prod(given)) * others) if tensors else math.prod(given)
    if name in ("convolution", "embedding"):
        weight, data = tensors[:2] if name == "embedding" else tensors[1::-1]
        return max(largest, data.numel() * max(weight.shape[name == "embedding" :], default=1) / 8)
    return largest


def _broadcast_size(tensors: list[Any]) -> int:
    rank = max((each.dim() for each in tensors), default=0)
    padded = [(1,) * (rank - each.dim()) + tuple(each.shape) for each in tensors]
    return math.prod(map(max, zip(*padded)))
