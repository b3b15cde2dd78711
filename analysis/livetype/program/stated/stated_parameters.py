"""What a parameter with no annotation and no call site is, from the code around its function."""

from __future__ import annotations

import re

import gast

from livetype.interp import construction, guesses, heap, protocols
from livetype.interp.interpreter import Interpreter
from livetype.types import arguments, classes, declared, generics, type_expressions
from livetype.values.kinds import NEVER, Function, Instance, Unknown, Value

_SIGNATURE_COMMENT = re.compile(r":\s*(?:#.*\n\s*)?# type: \((.*)\) *->")


def parameter(cx: Interpreter, function: Function, name: str) -> Value | None:
    if function.frame.in_library or isinstance(function.node, gast.Lambda):
        return guesses.parameter(cx, function, name)
    return (
        _from_comment(cx, function, name)
        or from_base(cx, function, name)
        or guesses.parameter(cx, function, name)
        or _from_protocol(cx, function, name)
    )


def _known(value: Value | None) -> Value | None:
    return None if isinstance(value, Unknown) or value is NEVER else value


def _from_comment(cx: Interpreter, function: Function, name: str) -> Value | None:
    """`# type: (int, str) -> bool`, which may leave out `self`."""
    node = function.node
    formals, text = arguments.formals(node), node.chunk.text
    header_end = text.find(")", max(each.node.end for each in formals if each.node))
    comment = _SIGNATURE_COMMENT.match(text, header_end + 1)
    if comment is None:
        return None
    with cx.inside(function.frame):
        listed = heap.items_of(
            cx, type_expressions.as_type(cx, cx.constant(f"tuple[{comment[1].replace('*', '')}]"))
        )
    pairs = zip(reversed(formals), reversed(listed or ()), strict=False)
    return _known(next((value for formal, value in pairs if formal.name == name), None))


def from_base(cx: Interpreter, function: Function, name: str) -> Value | None:
    """The annotation in the method that this one overrides."""
    owner = cx.class_of_frame(function.frame)
    member = classes.lookup(cx, owner, function.name, after=owner) if owner else None
    overridden = construction.functions_of(member)
    if owner is None or member is None or len(overridden) != 1:
        return None
    for formal in arguments.formals(overridden[0].node):
        if formal.name == name and formal.kind not in ("star", "double-star"):
            expected = declared.parameter_type(cx, overridden[0], formal)
            return _known(
                declared.complete(cx, expected, generics.solution_for(cx, Instance(owner), member.owner))
            )
    return None


def _from_protocol(cx: Interpreter, function: Function, name: str) -> Value | None:
    """What the language itself passes to a special method."""
    position = [each.name for each in arguments.formals(function.node)].index(name)
    if function.name in ("__getattr__", "__setattr__", "__delattr__", "__format__") and position == 1:
        return cx.builtin("str")
    if function.name == "__getattr__" and function.frame.kind == "module":
        return cx.builtin("str")
    if function.name in ("__exit__", "__aexit__") and 1 <= position <= 3:
        return protocols.exit_arguments(cx)[position - 1]
    return None
