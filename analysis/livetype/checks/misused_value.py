"""Using None, or a coroutine, in place of a result; calling, indexing or iterating what cannot be."""

from __future__ import annotations

import gast

from livetype.checks import (
    certainty,
    conditions,
    definitions,
    kin,
    known_members,
    none_origins,
    spelling,
)
from livetype.checks.evidence import Evidence, facts_on_the_way
from livetype.checks.origins import Origin
from livetype.index.reading import facts_of_tree
from livetype.interp import candidates, imports
from livetype.interp.findings import Finding, Misused, Replacement
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types import classes, declared
from livetype.types.arguments import Arguments
from livetype.types.declarations import decorator_names, last_name
from livetype.values.kinds import UNKNOWN, Class, Instance, Module, Value, is_none


def check(evidence: Evidence, event: Misused) -> Finding | None:
    value, operand = event.value, event.operand
    if event.action in ("await", "enter") and not _is_plainly_made(evidence, operand):
        return None
    if is_coroutine(value):
        return check_await(evidence, operand)
    if is_none(value):
        return _check_none(evidence, event)
    if isinstance(value, Module):
        if not _is_a_plain_module(evidence, value):
            return None
        inner = value.name.rpartition(".")[2]
        has_namesake = event.action == "call" and imports.attribute(evidence.cx, value, inner)
        advice = f"; did you mean {spelling.text_of(operand)}.{inner}?" if has_namesake else ""
        fix = Replacement(operand, f"{spelling.text_of(operand)}.{inner}") if has_namesake else None
        message = f"cannot {event.action} the module '{value.name}'{advice}"
    elif isinstance(value, Instance):
        needed = () if classes.is_third_party(value.cls) else candidates.NEEDED[event.action]
        is_lacking = all(known_members.lacks(evidence, value, each) for each in needed)
        is_made_up = not value.cls.in_workspace and value.cls.name.startswith("_")  # By a stub.
        if event.action == "call" and classes.is_third_party(value.cls):
            is_lacking = "__call__" not in (known_members.members(evidence.cx, value) or ["__call__"])
        if is_made_up or not is_lacking or not known_members.is_made(evidence, value.cls):
            return None
        message, fix = f"cannot {event.action} a value of type '{value.cls.name}'", None
    else:
        if isinstance(evidence.node, gast.Attribute) and not _is_no_attribute_of_a_function(
            evidence, evidence.node.attr
        ):
            return None
        message = f"cannot {event.action} a function; did you mean to call {last_name(operand)}()?"
        fix = Replacement(operand, f"{spelling.text_of(operand)}()")
    error = "AttributeError" if isinstance(evidence.node, gast.Attribute) else "TypeError"
    return certainty.weigh(
        evidence, evidence.finding("unsupported-operation", message, fix), error, (operand, value)
    )


def _is_plainly_made(evidence: Evidence, operand: gast.expr) -> bool:
    """Decorators, subclasses and mocks often turn a result into a coroutine or a manager."""
    origin = definitions.origin_of(operand)
    callee = evidence.value_of(origin.func) if isinstance(origin, gast.Call) else None
    if not isinstance(origin, gast.Call) or callee is None or _may_be_patched(evidence):
        return False
    if none_origins.may_be_overridden(evidence, callee, origin):
        return False
    if isinstance(callee, Class):
        return not classes.users_member(evidence.cx, callee.cls, "__new__")
    overloads, _ = declared.declarations_of(callee, Arguments())
    is_named = bool(overloads) and overloads[0].name == last_name(origin)
    return is_named and candidates.is_plain_function(callee)


def _may_be_patched(evidence: Evidence) -> bool:
    return any(each.uses.mentions({"patch", "setattr"}) for each in facts_on_the_way(evidence.candidate))


def _is_no_attribute_of_a_function(evidence: Evidence, name: str) -> bool:
    """A test may put a mock in a method's place."""
    operand = getattr(evidence.node, "value", evidence.node)
    stored = (name, last_name(operand))
    return not (
        _may_be_patched(evidence)
        or name.startswith("__")
        or any(kin.is_stored_from_outside(evidence.program, each) for each in stored)
    )


def _is_a_plain_module(evidence: Evidence, module: Module) -> bool:
    """A package may bind another object under its submodule's name, and any module may replace itself."""
    source = (
        evidence.program.project.source(module.code) if module.origin == "workspace" and module.code else None
    )
    is_plain = module.origin == "stdlib" or (
        source and not facts_of_tree(source.tree).uses.mentions({"modules"})
    )
    return bool(is_plain) and "." not in module.name


def _check_none(evidence: Evidence, event: Misused) -> Finding | None:
    """An error if it can be nothing else, and a warning if the project's own calls make it so."""
    operand, message = event.operand, f"cannot {event.action} None"
    error = "AttributeError" if isinstance(evidence.node, gast.Attribute) else "TypeError"
    if (
        evidence.candidate.is_guarded and conditions.may_catch(operand, error)
    ) or conditions.test_the_class_of(operand):
        return None
    if not isinstance(operand, gast.Call | gast.Constant) and conditions.may_avert(
        evidence.candidate, operand
    ):
        return None
    if reason := none_origins.reason(evidence, operand):
        return evidence.finding("none-value", message + reason)
    origin = certainty.origin_if_met(evidence, error, (operand, event.value))
    if origin is None or evidence.is_in_doubt or origin & (Origin.STORED | Origin.ANNOTATION):
        return None
    if Origin.CALLER not in origin or conditions.may_avert(evidence.candidate, operand):
        return None
    found = evidence.finding("none-value", f"{message}: {spelling.text_of(operand)} is None")
    return found.resting_on(certainty.AS_PASSED)


def is_coroutine(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls.name in ("Coroutine", "CoroutineType")


def check_await(evidence: Evidence, operand: gast.expr) -> Finding | None:
    origin = definitions.origin_of(operand)
    callee = evidence.value_of(origin.func) if isinstance(origin, gast.Call) else None
    overloads, _ = declared.declarations_of(callee or UNKNOWN, Arguments())
    if origin is None or not overloads or conditions.test_the_class_of(operand):
        return None
    if not all(
        isinstance(each.node, gast.AsyncFunctionDef) and set(decorator_names(each.node)) <= {"overload"}
        for each in overloads
    ):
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
    message = f"{overloads[0].name}() gives a coroutine, which must be awaited before its result is used"
    return evidence.finding("missing-await", message, fix)
