"""`set_element_type`, livetype's or AutoGraph's: the user says what a list holds."""

from __future__ import annotations

import gast

from livetype.interp import cells, heap, names
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import UNKNOWN, Class, Instance, Unknown, Value, int_of, options, text_of
from livetype.values.models import StatedElement
from livetype.values.recipes import Dim

_LIBRARIES = ("tensorflow", "torch", "numpy", "jax")


@model("livetype:set_element_type")
def set_element_type(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    dtype, shape = passed.get(1, "dtype") or UNKNOWN, passed.get(2, "shape")
    sizes = heap.items_of(cx, shape)
    dims = None if sizes is None else tuple(map(int_of, sizes))
    element = _element(cx, dtype, dims)
    container = _with_address(cx, passed.get(0, "container") or passed.get(None, "entity") or UNKNOWN)
    for state in options(heap.current(cx, container)):
        if isinstance(state, Instance) and state.address is not None:
            heap.become(cx, state, Instance(state.cls, (element,)))
            cx.write((state.address, cells.ELEMENT), StatedElement(dtype, dims, element))
    return cx.none


def _with_address(cx: Interpreter, container: Value) -> Value:
    """A variable whose container was not seen being made gets one that can learn."""
    named = cx.node.args[0] if isinstance(cx.node, gast.Call) and cx.node.args else None
    container = cx.builtin("list") if isinstance(container, Unknown) else container
    if not isinstance(named, gast.Name) or not isinstance(container, Instance) or container.address:
        return container
    if container.cls.name in ("list", "set", "deque"):
        container = heap.create(cx, container.cls, container.args, None)
        names.bind(cx, named.id, container)
    return container


def _element(cx: Interpreter, dtype: Value, dims: tuple[Dim, ...] | None) -> Value:
    """A library's dtype means tensors of it; any other class means its instances."""
    if not isinstance(dtype, Instance | Class):
        return UNKNOWN
    library = dtype.cls.package
    if isinstance(dtype, Class):
        name = dtype.cls.name if library == "numpy" and dims is not None else None
    else:
        name = text_of(cx.member(dtype, "name")) or _last_attribute(cx, dtype)
    answer = (
        observation.ask(cx, recipes.tensor(library, name, dims)) if name and library in _LIBRARIES else None
    )
    if isinstance(answer, Fact):
        return observation.value_of(cx, answer)
    return Instance(dtype.cls) if isinstance(dtype, Class) else UNKNOWN


def _last_attribute(cx: Interpreter, dtype: Instance) -> str | None:
    """torch's dtypes have no `name`, but `torch.float32` is spelt with it."""
    recipe = getattr(getattr(heap.current(cx, dtype), "detail", None), "recipe", None)
    return str(recipe.parts[1]) if recipe is not None and recipe.op == "attr" else None
