"""An operation that Python itself refuses: on the wrong class, with a wrong format, or for a missing key."""

from __future__ import annotations

import gast

from livetype.checks import certainty, conditions, definitions, filling, kin, none_origins, spelling
from livetype.checks.evidence import Evidence
from livetype.checks.origins import Origin
from livetype.interp import candidates, class_bodies, heap, records
from livetype.interp.findings import FailedTrial, Finding, FrozenStore, Replacement
from livetype.syntax.scopes import definition, scope_of
from livetype.types import classes
from livetype.types.declarations import decorator_names, last_name
from livetype.values.kinds import (
    Bound,
    ClassInfo,
    Foreign,
    Function,
    Instance,
    Overloaded,
    Value,
    is_none,
    options,
    text_of,
)


def check(evidence: Evidence, event: FailedTrial) -> Finding | None:
    if (
        event.error in ("KeyError", "IndexError")
        and isinstance(evidence.node, gast.Subscript)
        and len(event.operands) == 2
    ):
        return _missing_key(evidence, event)
    values = [each for _, value in event.operands for each in options(value)]
    if not all(_is_as_it_looks(evidence, each) for each in values):
        return None
    code, message, fix = "unsupported-operation", event.words, None
    uncalled = next(
        (node for node, value in event.operands if isinstance(value, Bound | Foreign | Function)), None
    )
    if uncalled is not None and "function" in message:
        message += f"; did you mean to call {last_name(uncalled)}()?"
        fix = Replacement(uncalled, f"{spelling.text_of(uncalled)}()")
    elif "NoneType" in message and any(map(is_none, values)):
        code = "none-value"
    elif isinstance(node := evidence.node, gast.BinOp) and "can only concatenate str" in message:
        fix = Replacement(node.right, f"str({spelling.text_of(node.right)})")
    if isinstance(evidence.node, gast.Call):
        code = "argument-type" if code != "none-value" else code
        name = last_name(evidence.node)
        message = message if f"{name}(" in message else f"{name}(): {message}"
    operands = [_at_fault(*each, event.words) for each in event.operands]
    origin = certainty.origin_if_met(evidence, event.error, *operands)
    if origin is None or (
        Origin.ANNOTATION in origin and "bytes" in message
    ):  # Stubs often cannot tell text from bytes.
        return None
    nones = [node for node, value in event.operands if is_none(value)] if code == "none-value" else []
    if not any(conditions.may_avert(evidence.candidate, each) for each in nones) and (
        reason := next(
            filter(None, (none_origins.reason(evidence, each) for each in nones if _is_a_result(each))), ""
        )
    ):
        return evidence.finding(code, message + reason)
    is_a_placeholder = Origin.STORED in origin and not all(isinstance(each, gast.Call) for each in nones)
    if is_a_placeholder or any(conditions.may_avert(evidence.candidate, each) for each in nones):
        return None
    basis = certainty.basis_of(origin) or (certainty.AS_PASSED if nones and Origin.CALLER in origin else None)
    if (
        basis is None
        and any(map(_has_stored_items, (heap.current(evidence.cx, each) for each in values)))
        and "item" in message
    ):
        basis = certainty.AS_STORED
    return evidence.finding(code, message, fix).resting_on(basis)


def _is_a_result(node: gast.expr) -> bool:
    return isinstance(definitions.origin_of(node), gast.Call)


def _at_fault(node: gast.expr, value: Value, words: str) -> tuple[gast.expr, Value]:
    """Of a generator, its items, unless Python speaks of the generator itself."""
    if (
        isinstance(node, gast.GeneratorExp)
        and isinstance(value, Instance)
        and value.args
        and "generator" not in words
    ):
        return node.elt, value.args[0]
    return node, value


def _has_stored_items(value: Value) -> bool:
    return isinstance(value, Instance) and bool(value.args) and value.detail is None


def _is_as_it_looks(evidence: Evidence, value: Value) -> bool:
    """A stand-in has only the special methods of the class itself, and a function has none."""
    if isinstance(value, Bound | Function | Overloaded):
        return candidates.is_plain_function(value)
    if not isinstance(value, Instance) or not value.cls.in_workspace:
        return True
    return not any(kin.subclasses(evidence.program, value.cls.name)) and not kin.escapes(evidence, value.cls)


def _missing_key(evidence: Evidence, event: FailedTrial) -> Finding | None:
    (container, _), (key, wanted) = event.operands
    is_empty = event.words.endswith(" 0 items")
    if is_empty and not isinstance(definitions.origin_of(container), gast.List | gast.Tuple):
        return None  # It is there to be filled, perhaps by a callback.
    if evidence.candidate.is_conditional and (is_empty or conditions.may_fill_in_a_loop(container)):
        return None
    if conditions.may_avert(evidence.candidate) or filling.may_be_filled(
        evidence, container, text_of(wanted)
    ):
        return None
    meant = spelling.nearest(text_of(wanted) or "", event.keys)
    listed = (
        f"; it has {', '.join(map(repr, event.keys))}" if 0 < len(event.keys) <= spelling.MOST_LISTED else ""
    )
    message = f"{spelling.text_of(container)} has {event.words}"
    fix = (
        Replacement(key, spelling.spelt_like(key, meant))
        if meant and isinstance(key, gast.Constant)
        else None
    )
    found = evidence.finding(
        "missing-key", spelling.suggesting(message, meant) if meant else message + listed, fix
    )
    return certainty.weigh(evidence, found, event.error, *event.operands)


def _has_only_a_getter(evidence: Evidence, cls: ClassInfo, name: str) -> bool:
    """A library's base may take the store itself."""
    cx, layout = evidence.cx, classes.layout(evidence.cx, cls)
    member = classes.users_member(cx, cls, name)
    holder = class_bodies.node_of(cx, member.owner) if member else None
    if holder is None or layout.is_open or layout.packages or layout.metaclass:
        return False
    stated = [*map(definition, scope_of(holder).bound.get(name, ()))]
    is_plain = [list(decorator_names(each)) for each in stated if isinstance(each, gast.FunctionDef)] == [
        ["property"]
    ]
    return is_plain and len(stated) == 1 and not kin.is_redefined(evidence.program, cls.name, name)


def check_frozen(evidence: Evidence, event: FrozenStore) -> Finding | None:
    cx, cls, node = evidence.cx, event.owner.cls, evidence.node
    if classes.users_member(cx, cls, "__setattr__") or not isinstance(node, gast.Attribute):
        return None
    if any(each.name == event.name for each in records.fields(cx, cls)):
        reason = f"'{cls.name}' is frozen"
    elif _has_only_a_getter(evidence, cls, event.name):
        reason = "the property has no setter"
    else:
        return None
    found = evidence.finding("unsupported-operation", f"cannot assign to '{event.name}': {reason}")
    return certainty.weigh(evidence, found, "AttributeError", (node.value, event.owner))
