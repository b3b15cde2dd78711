"""Word the worker's certain failures as findings."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, recipe_builder
from livetype.types import arguments
from livetype.types.arguments import Arguments, Formal
from livetype.values.facts import Failed
from livetype.values.kinds import Value, tensor_of

_PHRASES = {
    **dict.fromkeys(("matmul", "imatmul", "mm", "bmm", "dot", "mul", "imul"), "multiply {} by {}"),
    **dict.fromkeys(("add", "iadd"), "add {} and {}"),
    **dict.fromkeys(("sub", "isub"), "subtract {1} from {0}"),
    **dict.fromkeys(("truediv", "itruediv", "floordiv", "mod"), "divide {} by {}"),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), "compare {} with {}"),
}
MAX_LISTED_OPERANDS = 4


def _tensors(cx: Interpreter, values: Sequence[Value]) -> list[str]:
    found = []
    for value in values:
        found += [str(tensor) for each in heap.items_of(cx, value) or [value] if (tensor := tensor_of(each))]
    return found[:MAX_LISTED_OPERANDS]


def report(cx: Interpreter, failure: Failed, title: str, operands: Sequence[Value]) -> None:
    if failure.mistake is None:
        return
    tensors = _tensors(cx, operands)
    if failure.mistake == "structure-mismatch" or not tensors:
        message = f"{title}: {failure.message}"
    elif title in _PHRASES and len(tensors) == 2:
        message = "cannot " + _PHRASES[title].format(*tensors)
    elif title == "getitem":
        message = f"cannot index {tensors[0]}: {failure.message}"
    else:
        message = f"cannot apply {title} to {' and '.join(tensors)}: {failure.message}"
    cx.report(failure.mistake, message)


def check_arguments(cx: Interpreter, failure: Failed, callee: Value, passed: Arguments, title: str) -> None:
    """The call raised over its arguments, and the live signature says why."""
    if failure.reason != "raised" or "argument" not in failure.message:
        return
    signature = observation.documentation(cx, recipe_builder.RecipeBuilder(cx).to_recipe(callee)).signature
    if signature is not None:
        formals = [Formal(each.name, each.kind, each.default is not None) for each in signature.parameters]
        if problem := arguments.assign(formals, passed).problem:
            cx.report("call-arguments", f"{title}() {problem}")
