"""`super().forward(x)` in a subclass of a library's layer does what that layer would do by itself."""

from __future__ import annotations

from livetype.interp import cells, heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.types import classes
from livetype.types.held_arguments import BaseArguments
from livetype.values.kinds import Instance, Value, tensor_of


def for_call_method(cx: Interpreter, receiver: Value, name: str) -> Value | None:
    """A layer made from the arguments that the base got. None if the subclass may have changed it since."""
    if not isinstance(receiver, Instance) or not cx.is_live:
        return None
    if not any(each.call_method == name for each in hooks.of_class(cx, receiver.cls)):
        return None
    noted, base = heap.field(cx, receiver, cells.CONSTRUCTION), classes.library_base(cx, receiver.cls)
    if not isinstance(noted, BaseArguments) or base is None or not noted.given.is_exact:
        return None
    fields = (heap.field(cx, receiver, each) for each in heap.field_names(cx, receiver))
    has_parts = any(
        isinstance(each, Instance) and (tensor_of(each) or hooks.is_network(cx, each.cls)) for each in fields
    )
    return None if has_parts or not noted.given.values() else cx.probe(base, noted.given)
