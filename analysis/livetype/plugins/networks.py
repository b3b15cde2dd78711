"""What the libraries of neural networks have in common: setting a layer up, and counting parameters."""

from __future__ import annotations

import math

from livetype.algebra.formulas import formula
from livetype.interp import heap, members
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rehearsal
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.kinds import (
    Instance,
    Unknown,
    Value,
    fact_of,
    options,
    tensor_of,
)

_BUILT = "is built"
_BASES = ("Module", "Layer", "Operation")  # They compute nothing, and have no parameters.


def framework(cx: Interpreter, instance: Instance) -> str:
    layout = classes.layout(cx, instance.cls)
    if "torch:Module" in layout.labels:
        return "torch"
    if "keras:Layer" in layout.labels:
        return "keras"
    if "flax:Module" in layout.labels and any(each.module.startswith("flax.linen") for each in layout.mro):
        return "linen"
    return ""


def is_bare(instance: Instance) -> bool:
    """Whether it was made by `torch.nn.Module()`, to hold other layers."""
    return bool(instance.address) and not instance.detail and classes.label_of(instance.cls) == "torch:Module"


def prepare(cx: Interpreter, instance: Instance, name: str, passed: Arguments) -> None:
    if (
        instance.address
        and heap.field(cx, instance, _BUILT) is None
        and (method := members.own_method(cx, instance, name))
    ):
        cx.write((instance.address, _BUILT), cx.none)
        cx.call(method, passed)


def parameter_count(cx: Interpreter, module: Instance) -> int | None:
    """The sum over a model's parts, each counted once. None unless all of them are known."""
    return _sum_of_parts(cx, module) or None


def _sum_of_parts(cx: Interpreter, module: Instance) -> int | None:
    if not framework(cx, module) or module.address is None:
        return None
    total, seen, stack = 0, set(), [heap.handle(module)]
    while stack:
        state = heap.current(cx, stack.pop())
        if not isinstance(state, Instance):
            if any(isinstance(each, Unknown) or getattr(each, "address", None) for each in options(state)):
                return None
        elif state.address is None or state.address not in seen:
            seen.add(state.address)
            if (count := _own_count(cx, state, stack)) is None:
                return None
            total += count
    return total


def parameter_formula(cx: Interpreter, layer: Instance) -> int | str | None:
    """The count, or for a library's layer that was built from symbols, its formula."""
    fact = fact_of(layer)
    if fact is None and framework(cx, layer) == "torch":  # Other libraries make parameters late.
        return _sum_of_parts(cx, layer)
    if fact is None or fact.parameter_count is not None:
        return fact.parameter_count if fact else parameter_count(cx, layer)
    listed = cx.method(layer, "parameters") if framework(cx, layer) == "torch" else None
    parts = listed and heap.items_of(cx, rehearsal.call_built_in(cx, "list", Arguments((listed,))))
    shapes = [tensor.dims if (tensor := tensor_of(each)) else None for each in parts or ()]
    total = formula(0)
    for dims in shapes:
        if dims is None or None in dims:
            return None
        total += math.prod((formula(each or 0) for each in dims), start=formula(1))
    return total.dim


def _own_count(cx: Interpreter, state: Instance, parts: list[Value]) -> int | None:
    """Those that are not in one of its parts, which it adds to `parts`."""
    fact, entries = fact_of(state), heap.entries_of(cx, state)
    if is_bare(state):
        parts += [each for name in heap.field_names(cx, state) if (each := heap.field(cx, state, name))]
    elif state.cls.in_workspace:
        if framework(cx, state):
            base = classes.library_base(cx, state.cls)
            inherits_parameters = base and base.cls.name not in (*_BASES, "Model")
            parts += [each for name in heap.field_names(cx, state) if (each := heap.field(cx, state, name))]
            return None if inherits_parameters or state.address is None else 0
    elif heap.is_library_container(cx, state) or (
        state.cls.is_builtin("list", "dict") and _holds_layers(cx, state)
    ):
        children = (
            [each for _, each in entries.pairs] if entries and entries.complete else heap.items_of(cx, state)
        )
        parts += children or ()
        return None if children is None else 0
    elif framework(cx, state):
        return fact.parameter_count if fact else None
    elif state.cls.name in ("Parameter", "Variable"):
        tensor = tensor_of(state)
        if tensor is None or tensor.dims is None:
            return None
        sizes = [each for each in tensor.dims if isinstance(each, int)]
        return math.prod(sizes) if len(sizes) == len(tensor.dims) else None
    return 0


def _holds_layers(cx: Interpreter, container: Instance) -> bool:
    """Keras tracks the layers in a plain list; torch does not."""
    return any(
        isinstance(each, Instance) and framework(cx, each) == "keras"
        for arg in container.args
        for each in options(arg)
    )
