"""torch for rehearsal: real while tensors are small, data-less when they are large."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch

from livetype.worker.libraries.torch import data
from livetype.worker.libraries.torch.devices import perform_apart
from livetype.worker.libraries.torch.dispatch import Dispatcher
from livetype.worker.libraries.torch.errors import ERRORS
from livetype.worker.libraries.torch.hollow import emptied, hollow, is_hollow, prepare_torch, symbolic
from livetype.worker.libraries.torch.rules import AS_THEY_ARE, drop_device, dtype_name, rule_for
from livetype.worker.rehearsal.adapter import (
    Adapter,
    Declined,
    Proceed,
    StandInRequest,
    Step,
    TensorView,
)
from livetype.worker.rehearsal.frameworks import (
    IdentitySet,
    classify_error,
    inputs,
    is_plain,
    is_small,
    leaves,
    with_inputs,
)

# A parameter that is not new belongs to a layer, so giving it to another ties their weights.
_NEW, _PARAMETER, _FROZEN, _TRACKED = "new parameter", "parameter", "frozen parameter", "requires grad"
_LEAF = "leaf"
_SURE = "!"  # Begins the flavour of a stand-in that is on trial for a trait of the user's tensor.
_SYMBOLS = {torch.SymInt: 1, torch.SymFloat: 1.0, torch.SymBool: False}
_KERNEL_ERRORS = (RuntimeError, IndexError, ValueError, AssertionError)


class TorchAdapter(Adapter):
    library = "torch"
    slowness = 4 if torch.__version__ < "2.6" else 1  # Older ones take 6 ms to raise each error.

    def __init__(self) -> None:
        self._determined = IdentitySet()  # The tensors whose data the source determines.
        self._new, self._tied = IdentitySet(), IdentitySet()

    def view(self, value: Any) -> TensorView | None:
        if not isinstance(value, torch.Tensor):
            return None
        if torch.nn.parameter.is_lazy(value) or value.is_nested:
            return TensorView(dtype_name(value.dtype), None)
        dims = tuple(size if type(size) is int else None for size in value.shape)
        if isinstance(value, torch.nn.Parameter):
            flavour = _NEW if value in self._new else _PARAMETER if value.requires_grad else _FROZEN
        else:
            flavour = _TRACKED if value.requires_grad else ""
        return TensorView(dtype_name(value.dtype), dims, flavour)

    def stand_in(self, request: StandInRequest) -> Any:
        prepare_torch()
        dtype = getattr(torch, request.dtype, None)
        if not isinstance(dtype, torch.dtype):
            raise Declined(f"torch has no dtype {request.dtype}")
        sizes = request.sizes
        if request.flavour.startswith(_SURE):
            return _with_trait(request.flavour, sizes, dtype)
        tensor = _filled(sizes, dtype, request.seed) if is_small(sizes) else hollow(sizes, dtype)
        is_real_valued = dtype.is_floating_point or dtype.is_complex
        if request.flavour in (_NEW, _PARAMETER, _FROZEN):
            parameter = torch.nn.Parameter(tensor, is_real_valued and request.flavour != _FROZEN)
            (self._new if request.flavour == _NEW else self._tied).add(parameter)
            return parameter
        if request.flavour == _LEAF:
            return tensor.requires_grad_(is_real_valued)
        if request.flavour != _TRACKED or not is_real_valued or torch._C._are_functorch_transforms_active():
            return tensor
        return tensor.requires_grad_().clone()  # A leaf that requires a gradient refuses changes in place.

    def dtypes_for(self, flavour: str) -> Sequence[str]:
        return ("float32", "float64", "complex64") if flavour == f"{_SURE}gradient" else self.every_dtype

    def flavours_like(self, flavour: str) -> Sequence[str]:
        return [flavour] if flavour.startswith(_SURE) else [*dict.fromkeys((flavour, "", _TRACKED, _LEAF))]

    def placement(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, torch.Tensor):
            return {} if isinstance(value, torch.nn.Module) else None
        if isinstance(value, torch.nn.Parameter):  # It moves with its layer.
            return {"needs_gradient": value.requires_grad, "device": "?"}
        return {"needs_gradient": value.requires_grad, "order": _order(value)}

    def has_data(self, tensor: Any) -> bool:
        return tensor in self._determined

    def can_stand_in(self, tensor: Any) -> bool:
        is_usual = type(tensor) in (torch.Tensor, torch.nn.Parameter) or is_hollow(tensor)
        return is_usual and tensor.layout is torch.strided and not (tensor.is_quantized or tensor.is_nested)

    def context(self) -> contextlib.AbstractContextManager[Any]:
        # On leaving, this also undoes a step that switched gradients off.
        manager: contextlib.AbstractContextManager[Any] = torch.enable_grad()
        return manager

    def perform(self, step: Step, proceed: Proceed) -> Any:
        rule = rule_for(step)
        if rule is None and step.op in ("attr", "protocol") and not isinstance(step.receiver, torch.Tensor):
            with Dispatcher():
                return proceed(step)
        if step.op == "call":
            prepare_torch()
            drop_device(step)
        given = inputs(step)
        has_exact_inputs = step.exact and all(map(self._is_determined, given))
        ruled: Proceed = proceed if rule is None else lambda step: rule(step, proceed)
        if any(each in AS_THEY_ARE and each.is_meta for each in given):
            return perform_apart(step, ruled)
        dispatcher = Dispatcher()
        try:
            with dispatcher:
                result = ruled(step)
        except _KERNEL_ERRORS as error:
            # Unless it is the user's mistake, the filler may be to blame: try with no data at all.
            if any(each in AS_THEY_ARE for each in given):
                raise
            if has_exact_inputs or (classify_error(error, ERRORS) and not dispatcher.sized_by_data):
                raise
            if not any(isinstance(each, torch.Tensor) for each in given):
                raise
            step.invented = True
            return _symbolically(step, ruled) if dispatcher.used_data else _without_data(step, ruled, error)
        step.memory = "new" if step.name == "contiguous" and not step.kwargs else dispatcher.memory
        if step.function is torch.nn.Parameter:
            self._new.add(result)
        if has_exact_inputs and not (dispatcher.made_up_data or step.invented):
            self._remember(result)
            return result
        return self._hedge(step, ruled, dispatcher, result)

    def _is_determined(self, value: Any) -> bool:
        if isinstance(value, torch.Tensor):
            return value in self._determined
        return is_plain(value) or isinstance(value, (torch.dtype, torch.Size))

    def _remember(self, result: Any) -> None:
        for each in result if isinstance(result, tuple) else leaves(result):
            if type(each) is torch.Tensor and not each.is_nested and is_small(each.shape):
                self._determined.add(each)

    def _hedge(self, step: Step, ruled: Proceed, dispatcher: Dispatcher, result: Any) -> Any:
        """Claim nothing that the result owes to made-up data."""
        if isinstance(step.receiver, torch.Tensor):
            if step.name.endswith("_") or step.name in ("setitem", "setattr") or result is step.receiver:
                self._determined.discard(step.receiver)
            step.invented |= step.name in ("numpy", "tolist")
        holds_tensors = isinstance(result, tuple) or any(isinstance(x, torch.Tensor) for x in leaves(result))
        step.invented |= dispatcher.read_data and not isinstance(result, (torch.Tensor, torch.nn.Module))
        if any(isinstance(each, torch.nn.utils.rnn.PackedSequence) for each in step.args):
            return result  # Its lengths differ from scenario to scenario.
        if holds_tensors and (dispatcher.sized_by_data or dispatcher.read_integer):
            if isinstance(result, torch.nn.utils.rnn.PackedSequence):
                step.data_dependent = True  # Fake mode gives it a wrong size.
                return result
            try:
                return _symbolically(step, ruled)
            except (*_KERNEL_ERRORS, TypeError):
                step.data_dependent = True
        return result

    def items(self, iterable: Any) -> Sequence[Any] | None:
        with Dispatcher():
            if isinstance(iterable, torch.Tensor):
                return [iterable[0]] if iterable.dim() and len(iterable) else None
            if isinstance(iterable, (torch.utils.data.TensorDataset, torch.utils.data.Subset)):
                return [iterable[0]]
            loader = data.loader_of(iterable)
            return None if loader is None else data.batches(loader)

    def real_class(self, value: Any) -> type | None:
        if not is_hollow(value):
            return None
        cls: type = torch.nn.Parameter if isinstance(value, torch.nn.Parameter) else torch.Tensor
        return cls

    def specimen(self, value: Any) -> Any:
        cls = self.real_class(value)
        return value if cls is None else cls()

    def plain(self, value: Any) -> Any:
        return _SYMBOLS.get(type(value))

    def state(self, value: Any) -> Hashable | None:
        if isinstance(value, torch.Tensor):
            return self.view(value), value in self._determined and value._version
        if not isinstance(value, torch.nn.Module):
            return None
        layout: tuple[Any, ...] = tuple(
            (name, type(each), each.training, tuple(vars(each)), tuple(map(self.view, _own_tensors(each))))
            for name, each in value.named_modules()
        )
        return layout

    def parameter_count(self, value: Any) -> int | None:
        if not isinstance(value, torch.nn.Module):
            return None
        # Equal stand-ins for different new parameters are one object.
        parameters = [each for each in value.parameters() if each not in self._new and each not in self._tied]
        parameters += [
            each for _, each in value.named_parameters(remove_duplicate=False) if each in self._new
        ]
        if any(map(torch.nn.parameter.is_lazy, parameters)):
            return None
        return sum(math.prod(each.shape) for each in parameters)

    def mistake(self, error: Exception, step: Step) -> str | None:
        kind = classify_error(error, ERRORS)
        # Under autocast, which a recipe does not record, half precision mixes with single.
        if kind == "dtype-mismatch" and any(word in str(error).lower() for word in ("half", "float16")):
            return None
        return kind


def _order(tensor: Any) -> tuple[int, ...] | None:
    """None if it has gaps or repeats, or unknown sizes."""
    if (
        tensor.layout is not torch.strided
        or tensor.is_nested
        or not all(type(each) is int for each in tensor.shape)
    ):
        return None
    if tensor.is_contiguous():
        return ()
    sizes, strides = tensor.shape, tensor.stride()
    order = tuple(sorted(range(len(sizes)), key=lambda axis: -strides[axis]))
    return order if _strides(sizes, order) == strides else None


def _strides(sizes: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    return tuple(
        math.prod(sizes[each] for each in order[order.index(axis) + 1 :]) for axis in range(len(sizes))
    )


def _with_trait(flavour: str, sizes: tuple[int, ...], dtype: Any) -> Any:
    trait, *order = flavour.removeprefix(_SURE).split()
    if trait == "order":
        tensor = hollow(sizes, dtype, _strides(sizes, [*map(int, order)]))
    elif trait == "elsewhere":
        tensor = torch.empty(sizes, dtype=dtype, device="meta")
    else:
        tensor = torch.zeros((), dtype=dtype, requires_grad=True).expand(sizes)
    AS_THEY_ARE.add(tensor)
    return tensor


def _own_tensors(module: Any) -> list[Any]:
    return [*module._parameters.values(), *module._buffers.values()]


def _without_data(step: Step, ruled: Proceed, failure: Exception) -> Any:
    """Retry a failed step. Hollow tensors settle most, which spares the slow loading of fake mode."""
    dispatcher = Dispatcher()
    try:
        result = _run_blind(step, ruled, emptied, dispatcher)
        if not dispatcher.used_data:
            return result
    except (*_KERNEL_ERRORS, TypeError) as error:
        if not dispatcher.used_data and str(error) == str(failure):
            raise
    return _symbolically(step, ruled)


def _symbolically(step: Step, ruled: Proceed) -> Any:
    return _run_blind(step, ruled, symbolic, Dispatcher(symbolic=True))


def _run_blind(step: Step, ruled: Proceed, twin: Callable[[Any], Any], dispatcher: Dispatcher) -> Any:
    blind = with_inputs(step, twin)
    with dispatcher:
        result = ruled(blind)
    return step.receiver if result is blind.receiver and result is not None else result


def _filled(sizes: tuple[int, ...], dtype: Any, seed: int) -> Any:
    """Values that most functions accept: probabilities, the first indices, and a definite matrix."""
    if dtype.is_floating_point or dtype.is_complex:
        data = torch.full(sizes, 0.25 + seed / 8)
        if len(sizes) > 1 and sizes[-1] == sizes[-2]:
            data += torch.eye(sizes[-1]) / 4
        return data.to(dtype)
    return torch.full(sizes, 1 if dtype is torch.bool else 1 + seed if not sizes else 0, dtype=dtype)


ADAPTER = TorchAdapter()
