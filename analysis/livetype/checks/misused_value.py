"""Using None, or a coroutine, in place of a result; calling, indexing or iterating what cannot be."""

from __future__ import annotations

import gast

from livetype.checks import conditions, origins
from livetype.checks.evidence import Evidence
from livetype.interp import members
from livetype.interp.findings import Finding, Misused, Replacement
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.syntax.scopes import scope_of
from livetype.types import declared
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.values.kinds import Bound, Foreign, Function, Instance, Value, is_none


def check(evidence: Evidence, event: Misused) -> Finding | None:
    value, operand = event.value, event.operand
    if is_coroutine(value):
        return check_await(evidence, operand)
    origin = origins.origin_of(operand)
    if origin is None or conditions.test_the_class_of(operand) or conditions.depend_on_the_platform(operand):
        return None
    if origin is not operand and conditions.may_avert(evidence.suspicion, operand):
        return None
    if is_none(value):
        reason = _why_none(evidence, origin)
        return evidence.finding("none-value", f"cannot {event.action} None{reason}") if reason else None
    is_only_declared = isinstance(value, Instance) and not (value.detail or value.address)
    if not origins.is_evident(evidence, origin) or (
        is_only_declared and last_name(origin) not in ("", "len")
    ):
        return None
    kind = f"a value of type '{value.cls.name}'" if isinstance(value, Instance) else "a function"
    return evidence.finding("unsupported-operation", f"cannot {event.action} {kind}")


def is_coroutine(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls.name in ("Coroutine", "CoroutineType")


def check_await(evidence: Evidence, operand: gast.expr) -> Finding | None:
    origin = origins.origin_of(operand)
    callee = evidence.value_of(origin.func) if isinstance(origin, gast.Call) else None
    function = callee.function if isinstance(callee, Bound) else callee
    if origin is None or not isinstance(function, Function) or conditions.test_the_class_of(operand):
        return None
    if not isinstance(function.node, gast.AsyncFunctionDef) or function.node.decorator_list:
        return None
    tree, path = origin.chunk.tree, ancestors(origin)
    start, end = tree.span(origin)
    text = f"(await {tree.text[start:end]})" if origin is operand else f"await {tree.text[start:end]}"
    fix = Replacement(origin, text) if isinstance(enclosing_function(path), gast.AsyncFunctionDef) else None
    outer = next(
        each for each in path[1:] if not isinstance(each, gast.Attribute | gast.Subscript | gast.Call)
    )
    if fix and isinstance(outer, gast.Await):  # It applies to the whole chain.
        fix = Replacement(outer, text + tree.text[end : tree.span(outer)[1]])
    message = f"{function.name}() gives a coroutine, which must be awaited before its result is used"
    return evidence.finding("missing-await", message, fix)


def _why_none(evidence: Evidence, origin: gast.expr) -> str:
    """Empty unless it is None whatever the program's state."""
    if isinstance(origin, gast.Constant):
        return ", which is all that this variable holds here"
    callee = evidence.value_of(origin.func) if isinstance(origin, gast.Call) else None
    if callee is None or not isinstance(origin, gast.Call):
        return ""
    name = last_name(origin)
    if isinstance(callee, Foreign):
        if any(
            each.arg == "inplace" and getattr(each.value, "value", None) is True for each in origin.keywords
        ):
            return f": with inplace=True, {name}() changes its object and returns nothing"
        callee = members.declaration_of(evidence.cx, callee) or callee
    overloads, receivers = declared.declarations_of(callee, Arguments())
    receiver = receivers.get(0)
    may_be_overridden = receiver is not None and not (
        isinstance(receiver, Instance)
        and not receiver.cls.in_workspace
        and (receiver.detail or receiver.address)
    )
    if not overloads or may_be_overridden or not all(map(_returns_nothing, overloads)):
        return ""
    return f": {name}() returns nothing"


def _returns_nothing(function: Function) -> bool:
    node = function.node
    if not isinstance(node, gast.FunctionDef):
        return False
    if function.frame.in_library:
        return isinstance(node.returns, gast.Constant) and node.returns.value is None
    if node.decorator_list or scope_of(node).is_generator:
        return False
    inside = list(walk(node))
    does_something = any(isinstance(each, gast.Call | gast.Assign | gast.AugAssign) for each in inside)
    return does_something and not any(
        isinstance(each, gast.Raise) or (isinstance(each, gast.Return) and each.value) for each in inside
    )
