"""torch tensors with no data, and the operators on them.

A `Hollow` passes for a tensor on the processor, and gets its shapes from torch's meta kernels. torch's
own fake mode is several times slower and takes a second and 75 MB to load, so it serves only where
sizes depend on data, for which it has symbols.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import _disable_current_modes

from livetype.worker import clock
from livetype.worker.libraries.torch.errors import ERRORS
from livetype.worker.rehearsal.adapter import Declined
from livetype.worker.rehearsal.frameworks import leaves, map_leaves

# A model repeats a few hundred combinations of operator and shapes, layer after layer.
_CACHED_OUTCOMES = 4096
# An integer argument beyond this is not an axis or a flag but a size, which a real kernel would allocate.
_MAX_AXIS = 8


@dataclass(frozen=True)
class _TensorLayout:
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: Any


class Hollow(torch.Tensor):  # type: ignore[misc]
    __module__, __qualname__ = "torch", "Tensor"  # The policy judges it as what it stands for.
    __torch_function__ = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return run_hollow(func, args, kwargs or {})


def is_hollow(value: Any) -> bool:
    return isinstance(value, (Hollow, FakeTensor))


def hollow(sizes: Sequence[int], dtype: Any, strides: Sequence[int] | None = None) -> Any:
    layout = () if strides is None else (strides,)  # Before torch 2.2, None is refused.
    return torch.Tensor._make_wrapper_subclass(Hollow, sizes, *layout, dtype=dtype, device="cpu")


def _is_dense(value: Any) -> bool:
    """Whether it is a tensor with strides and known sizes."""
    is_tensor = isinstance(value, torch.Tensor) and not isinstance(value, FakeTensor)
    return is_tensor and value.layout is torch.strided


def emptied(value: Any) -> Any:
    """A hollow tensor like `value`; anything but a dense tensor as it is."""
    return hollow(value.shape, value.dtype, value.stride()) if _is_dense(value) else value


def run_hollow(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name = func.overloadpacket.__name__
    _check(name, args)
    if name == "lift_fresh" or (torch.Tag.nondeterministic_seeded in func.tags and name.endswith("_")):
        return args[0]
    kinds = tuple(map(type, leaves((args, kwargs))))  # Or else 1, 1.0 and True would be one key.
    outcome = _outcome(func, _frozen(args), _frozen(tuple(kwargs.items())), kinds)
    if not name.endswith("_") or not isinstance(args[0], torch.Tensor):
        return map_leaves(
            lambda x: hollow(x.sizes, x.dtype, x.strides) if type(x) is _TensorLayout else x, outcome
        )
    if torch.Tag.inplace_view in func.tags:
        with no_dispatch():
            args[0].as_strided_(outcome.sizes, outcome.strides, 0)
    return args[0]


def _check(name: str, args: Any) -> None:
    if name.startswith("quantize"):
        raise Declined("a quantized tensor has no data-less twin")
    # The meta kernel checks the channels of an ordinary convolution, but not of a transposed one.
    if name == "convolution" and args[6] and args[0].shape[1] != args[1].shape[0]:
        given, wanted = list(args[0].shape), args[1].shape[0]
        raise RuntimeError(f"Given transposed=1, expected input{given} to have {wanted} channels")


def _frozen(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        if value.layout is not torch.strided or not all(type(size) is int for size in value.shape):
            raise NotImplementedError("only a dense tensor of known sizes can be hollow")
        return _TensorLayout(tuple(value.shape), value.stride(), value.dtype)
    return tuple(map(_frozen, value)) if isinstance(value, (list, tuple)) else value


@functools.lru_cache(_CACHED_OUTCOMES)
def _outcome(func: Any, args: Any, keywords: Any, kinds: Any) -> Any:
    def on_meta(value: Any) -> Any:
        if type(value) is _TensorLayout:
            return torch.empty_strided(value.sizes, value.strides, dtype=value.dtype, device="meta")
        return [*map(on_meta, value)] if type(value) is tuple else value

    kwargs = {name: on_meta(value) for name, value in keywords}
    if any(each.name == "device" and each.kwarg_only for each in func._schema.arguments):
        kwargs["device"] = torch.device("meta")
    with _disable_current_modes():
        _try_in_miniature(func, args, keywords)
        result = func(*on_meta(args), **kwargs)
    return map_leaves(lambda each: _frozen(each) if isinstance(each, torch.Tensor) else each, result)


def _try_in_miniature(func: Any, args: Any, keywords: Any) -> None:
    """The meta kernels accept dtypes and axes that the real ones refuse, whatever the sizes."""

    def shrunk(value: Any) -> Any:
        if type(value) is _TensorLayout:
            return torch.zeros([min(size, 1) for size in value.sizes], dtype=value.dtype)
        return [*map(shrunk, value)] if type(value) is tuple else value

    if func.is_view or any(type(each) in (int, float) and each > _MAX_AXIS for each in leaves(args)):
        return
    try:
        func(*shrunk(args), **{name: shrunk(value) for name, value in keywords})
    except (RuntimeError, IndexError, ValueError) as error:
        if ERRORS["dtype-mismatch"].search(str(error)) or "Dimension out of range" in str(error):
            raise


@functools.cache
def fake_mode() -> Any:
    with clock.exempt(), _disable_current_modes():
        from torch.fx.experimental.symbolic_shapes import ShapeEnv

        mode = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
        mode.cache_enabled = False  # It grows by 9 kB for each new combination of shapes.
        with mode:
            torch.empty(2).nonzero()
    return mode


def symbolic(value: Any) -> Any:
    """A fake tensor like `value`; anything but a dense tensor as it is."""
    if not _is_dense(value):
        return value
    with fake_mode():
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype)


def run_symbolic(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name, mode = func.overloadpacket.__name__, fake_mode()
    _check(name, args)
    given, keywords = map_leaves(symbolic, (args, kwargs))
    # Before torch 2.4, nothing checks that each new symbol is used.
    with mode, getattr(mode.shape_env, "ignore_fresh_unbacked_symbols", contextlib.nullcontext)():
        result = func(*given, **keywords)
    return args[0] if name.endswith("_") and isinstance(args[0], torch.Tensor) else result


@functools.cache
def prepare_torch() -> None:
    """Fit this process's torch for rehearsal. Merely describing a value must not lead here."""
    torch.distributions.Distribution.set_default_validate_args(False)  # It would judge the filler.
    torch.nn.Module._apply = _convert_module
    # Optimizers and meta kernels hide from the compiler, and import it to do so. None runs here, so
    # fill in each wrapper's cache of its hidden form with the plain function.
    gc.unfreeze()  # The search does not see frozen objects.
    wrappers = gc.get_referrers(torch._disable_dynamo(len).__code__)
    gc.freeze()
    for wrapper in wrappers:
        for cell in getattr(wrapper, "__closure__", None) or ():
            if isinstance(plain := cell.cell_contents, types.FunctionType):
                vars(plain)["__dynamo_disable"] = plain


def _convert_module(self: Any, convert: Callable[[Any], Any], recurse: bool = True) -> Any:
    """What is behind `Module.to`. The original assigns to `data`, which a hollow parameter lacks."""
    for child in self.children() if recurse else ():
        child._apply(convert)
    with torch.no_grad():
        for table in (self._parameters, self._buffers):
            for name, old in table.items():
                if old is not None and (new := convert(old)) is not old:
                    is_parameter = table is self._parameters
                    table[name] = torch.nn.Parameter(new, old.requires_grad) if is_parameter else new
    return self
