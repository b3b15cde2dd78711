"""The calls in `typing` that declare something."""

from __future__ import annotations

import gast

from livetype.interp import class_bodies
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import type_expressions
from livetype.types.arguments import Arguments
from livetype.values.kinds import (
    ANY,
    UNKNOWN,
    Annotation,
    Class,
    Instance,
    TypeVar,
    Unknown,
    Value,
    is_none,
    text_of,
)
from livetype.values.type_forms import NewType


@model("typing:TypeVar", "typing:ParamSpec", "typing:TypeVarTuple")
def _type_variable(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    name, node = text_of(passed.get(0, "name")), cx.node
    if name is None or not isinstance(node, gast.Call) or not isinstance(callee, Class):
        return None
    given = {each.arg: Annotation(each.value, cx.frame) for each in node.keywords}
    constraints = tuple(Annotation(each, cx.frame) for each in node.args[1:])
    bound = None if is_none(passed.get(None, "bound")) else given.get("bound")
    return TypeVar(name, cx.frame, callee.cls.name, bound, constraints, given.get("default"))  # type: ignore[arg-type]


@model("typing:NewType")
def _new_type(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    name, base = text_of(passed.get(0)), type_expressions.as_type(cx, passed.get(1) or UNKNOWN)
    if name is None or not isinstance(base, Instance):
        return None
    made = class_bodies.synthesize_class(cx, name, [Class(base.cls, base.args)], {})
    return NewType(Instance(made.cls))


@model("typing:TypeAliasType")
def _alias(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    node = cx.node
    return (
        type_expressions.explicit_alias(cx, node.args[1])
        if isinstance(node, gast.Call) and len(node.args) > 1
        else None
    )


@model("typing:cast")
def _cast(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    wanted, value = type_expressions.as_type(cx, passed.get(0, "typ") or UNKNOWN), passed.get(1, "val")
    is_same_class = (
        isinstance(wanted, Instance)
        and isinstance(value, Instance)
        and value.cls is wanted.cls
        and not wanted.args
    )
    if isinstance(wanted, TypeVar) and value is not None:
        return value
    return value if is_same_class or (isinstance(wanted, Unknown) and wanted is not ANY) else wanted


@model(
    "typing:reveal_type", "typing:final", "typing:override", "typing:runtime_checkable", "abc:abstractmethod"
)
def _unchanged(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return passed.get(0)
