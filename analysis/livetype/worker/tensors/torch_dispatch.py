"""Runs each torch operator for real if it is small, and on data-less tensors if it is not.

torch's fake mode takes over a second to load, so nothing here touches it until a tensor is large.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from livetype.worker import clock
from livetype.worker.tensors.frameworks import SMALL, leaves, map_leaves, names

# Fake mode's cache takes 9 kB for each new combination of shapes.
_MAX_CACHED_OPERATIONS = 2000

# The value of each depends on the data.
_READS = frozenset({"_local_scalar_dense", "equal", "allclose", "is_nonzero"})
# torch does not tag these, though the data decides their sizes, or which sizes they accept.
_UNTAGGED_DYNAMIC = names("_pack_padded_sequence masked_scatter masked_scatter_ linalg_lstsq _to_sparse")
_INDEXING = names("index index_put index_put_ _index_put_impl_")
# They hold no data that matters: the program is about to fill them.
_BLANK = names("empty empty_like empty_strided new_empty zeros zeros_like new_zeros")
# Fake mode lets these mix dtypes, and the real kernels do not.
_PRODUCTS = frozenset({"mm", "addmm", "mv", "addmv", "dot", "bmm", "baddbmm"})


@functools.cache
def fake_mode() -> Any:
    with clock.exempt():
        from torch.fx.experimental.symbolic_shapes import ShapeEnv

        mode = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
        with mode:
            torch.empty(2, 2) @ torch.empty(2, 2) + 1
    torch.nn.Module._apply = _convert_module
    return mode


def _convert_module(self: Any, convert: Callable[[Any], Any], recurse: bool = True) -> Any:
    """Replaces what is behind `Module.to`, which cannot swap the contents of a fake parameter."""
    for child in self.children() if recurse else ():
        child._apply(convert)
    with torch.no_grad():
        for table in (self._parameters, self._buffers):
            for name, old in table.items():
                if old is not None and (new := convert(old)) is not old:
                    is_parameter = table is self._parameters
                    table[name] = torch.nn.Parameter(new, old.requires_grad) if is_parameter else new
    return self


def is_hollow(value: Any) -> bool:
    return isinstance(value, FakeTensor)


def hollow(sizes: Sequence[int], dtype: Any) -> Any:
    with fake_mode():
        return torch.empty(sizes, dtype=dtype)


def hollowed(value: Any) -> Any:
    """A tensor without its data; anything else as it is."""
    if not isinstance(value, torch.Tensor) or is_hollow(value) or value.layout is not torch.strided:
        return value
    with fake_mode():
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype)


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

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Shielding the mode from the compiler would import the compiler.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "namespace", "") != "aten":
            return func(*args, **kwargs)
        name, tags = func.overloadpacket.__name__, func.tags
        tensors = [each for each in leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        is_real = not self.symbolic and not any(map(is_hollow, tensors))
        self._note(name, tags, tensors)
        if name in _READS and not is_real and not (self.symbolic and _is_integer(tensors[0])):
            return _made_up_scalar(name, tensors[0])
        if any(each.is_meta and not is_hollow(each) for each in tensors) or _is_for_meta(kwargs):
            return func(*args, **kwargs)
        if is_real and (func.is_view or _estimate(func, name, args, tensors) <= SMALL):
            result = func(*args, **kwargs)
            return result if func.is_view or func._schema.is_mutable else map_leaves(_shed_data, result)
        return _run_hollow(func, name, args, kwargs, tensors)

    def _note(self, name: str, tags: Any, tensors: list[Any]) -> None:
        if name in _BLANK or torch.Tag.nondeterministic_seeded in tags:
            self.made_up_data = True
        elif name in _READS:
            self.read_data = True
            self.read_integer |= _is_integer(tensors[0])
        elif name in _INDEXING:
            self.sized_by_data |= any(each.dtype in (torch.bool, torch.uint8) for each in tensors[1:])
        elif name in _UNTAGGED_DYNAMIC or torch.Tag.dynamic_output_shape in tags:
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
    if isinstance(value, torch.Tensor) and value.numel() > SMALL and value.layout is torch.strided:
        return hollow(value.shape, value.dtype)
    return value


def _run_hollow(func: Any, name: str, args: Any, kwargs: dict[str, Any], tensors: list[Any]) -> Any:
    if name in _PRODUCTS and tensors[-2].dtype != tensors[-1].dtype:
        first, second = (each.dtype for each in tensors[-2:])
        raise RuntimeError(f"mat1 and mat2 must have the same dtype, but got {first} and {second}")
    mode = fake_mode()
    if len(FakeTensorMode.cache) > _MAX_CACHED_OPERATIONS:
        FakeTensorMode.cache_clear()
    if name == "lift_fresh":
        return args[0]
    # Given only real tensors, fake mode would compute. One of rank 0 may be a wrapped Python number.
    given = map_leaves(lambda each: hollowed(each) if getattr(each, "ndim", 0) else each, args)
    with mode, mode.shape_env.ignore_fresh_unbacked_symbols():
        result = func(*given, **kwargs)
    return args[0] if name.endswith("_") and isinstance(args[0], torch.Tensor) else result


def _estimate(func: Any, name: str, args: Any, tensors: list[Any]) -> float:
    """The elements that a real run would touch, for the operators that can grow without bound."""
    largest = max((each.numel() for each in tensors), default=0)
    if name in ("arange", "range"):
        bounds = [each for each in args if isinstance(each, (int, float))]
        start, end, stride = [0, *bounds, 1] if len(bounds) == 1 else [*bounds, 1][:3]
        return float(abs((end - start) / (stride or 1)))
    if not tensors and not any(isinstance(each, (list, tuple)) for each in args):
        longest = max((each for each in args if type(each) is int), default=1)
        return longest**2 if name in ("eye", "tril_indices", "triu_indices") else longest
    if torch.Tag.pointwise in func.tags:
        return max(largest, _broadcast_size(tensors))
    if name in _PRODUCTS and tensors[-1].dim() > 1:
        return max(largest, math.prod(tensors[-2].shape[:-1]) * tensors[-1].shape[-1])
    for parameter, given in zip(func._schema.arguments, args):
        if parameter.name in ("size", "output_size", "repeats") and isinstance(given, (list, tuple)):
            others = {"size": 1, "repeats": largest}.get(parameter.name) or math.prod(tensors[0].shape[:2])
            return max(largest, abs(math.prod(given)) * others) if tensors else math.prod(given)
    if name in ("convolution", "embedding"):
        weight, data = tensors[:2] if name == "embedding" else tensors[1::-1]
        return max(largest, data.numel() * max(weight.shape[name == "embedding" :], default=1) / 8)
    return largest


def _broadcast_size(tensors: list[Any]) -> int:
    rank = max((each.dim() for each in tensors), default=0)
    padded = [(1,) * (rank - each.dim()) + tuple(each.shape) for each in tensors]
    return math.prod(map(max, zip(*padded)))
