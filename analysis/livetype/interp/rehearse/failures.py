"""Word the worker's certain failures as findings."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.algebra import configured
from livetype.interp import heap
from livetype.interp.findings import AbsentFromTable, LibraryCall
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import clashes, equations
from livetype.types.arguments import Arguments
from livetype.values.facts import Failed
from livetype.values.kinds import Instance, Value, tensor_of
from livetype.values.recipes import Recipe

_PHRASES = {
    **dict.fromkeys(("matmul", "imatmul", "mm", "bmm", "dot", "mul", "imul"), "multiply {} by {}"),
    **dict.fromkeys(("add", "iadd"), "add {} and {}"),
    **dict.fromkeys(("sub", "isub"), "subtract {1} from {0}"),
    **dict.fromkeys(("truediv", "itruediv", "floordiv", "mod"), "divide {} by {}"),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), "compare {} with {}"),
}
_OPERATORS = frozenset(
    {*_PHRASES, "getitem", "setitem", "delitem", "setattr", "and_", "or_", "invert", "contains"}
)
MAX_LISTED_OPERANDS = 4


def _tensors(cx: Interpreter, values: Sequence[Value]) -> list[str]:
    found = []
    for value in values:
        found += [str(tensor) for each in heap.items_of(cx, value) or [value] if (tensor := tensor_of(each))]
    return found[:MAX_LISTED_OPERANDS]


def report(
    cx: Interpreter, failure: Failed, title: str, operands: Sequence[Value], receiver: Value | None
) -> None:
    if failure.absent is not None:
        cx.suspect(AbsentFromTable(failure.absent))
    if failure.mistake is None or failure.absent is not None:
        return
    if (
        failure.clash
        and isinstance(receiver, Instance)
        and clashes.is_layer(cx, receiver)
        and title == receiver.cls.name
    ):
        found = clashes.at_layer(cx, receiver, operands, failure.clash)
        if found is not None:
            cx.report(found.code, found.message)
            clashes.add_details(cx, found)
            return
    tensors = _tensors(cx, operands)
    clash = failure.clash
    words = failure.message
    is_named = clash and clash.axis is not None and str in (type(clash.given), type(clash.wanted))
    if clash and (not words or is_named):
        words = f"it needs {configured.spelt(clash.wanted)} in place of {configured.spelt(clash.given)}"
    if failure.mistake in ("structure-mismatch", "argument-type") or not tensors:
        message = f"{title}: {words}"
    elif title in _PHRASES and len(tensors) == 2:
        message = "cannot " + _PHRASES[title].format(*tensors)
    elif title == "getitem":
        message = f"cannot index {tensors[0]}: {words}"
    else:
        message = f"cannot apply {title} to {' and '.join(tensors)}: {words}"
    cx.report(failure.mistake, message)


def in_words(title: str, message: str) -> str:
    """The library's own, after the name of what was called."""
    is_named = title and title not in _OPERATORS and not message.startswith((f"{title}(", f"{title}:"))
    return f"{title}: {message}" if is_named else message


def is_misfit(failure: Failed) -> bool:
    """Whether the library refused its operands, and not the worker the call."""
    return failure.reason == "raised" and bool(
        failure.mistake or failure.may_be_mistake or "Error: " in failure.message
    )


def takes_an_input_apart(cx: Interpreter, recipe: Recipe) -> bool:
    """What is iterated, or indexed by one key, is more likely a list or a dict than a tensor."""
    found = equations.assumption(cx)
    parts = list(recipe.inputs())
    is_indexed = recipe.parts[0] == "getitem" and parts[-1].op == "literal" and parts[-1].parts[0] is not None
    if found is None or not (recipe.op in ("element", "nth") or is_indexed) or parts[0].op != "tensor":
        return False
    dims = parts[0].parts[2]
    if is_input := isinstance(dims, tuple) and bool(dims) and all(each in found.axes for each in dims):
        equations.fail(cx)
    return is_input


def check_arguments(cx: Interpreter, failure: Failed, callee: Value, passed: Arguments) -> None:
    """Note a call that raised over its arguments."""
    if failure.reason == "raised" and "argument" in failure.message:
        cx.suspect(LibraryCall(callee, passed, was_refused=True))
