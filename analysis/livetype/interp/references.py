"""What the names in annotations stand for: by their declarations, and only then by live libraries."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import gast

from livetype.interp import enums, imports, names
from livetype.interp.interpreter import Interpreter
from livetype.types import classes, type_expressions
from livetype.values.kinds import UNKNOWN, Annotation, Class, Module, TypeVar, Unknown, Value, Why
from livetype.values.type_forms import Alias, NewType, TypingForm


def resolve(cx: Interpreter, value: Value) -> Value:
    if not isinstance(value, Annotation):
        return value
    if value.frame.home is None:
        return cx.world.library.annotation(value)
    if value in cx.under_way:
        return _unfold(cx, value)
    # Inside another annotation, a cycle may cut this one short, so it is not kept.
    is_kept = not cx.under_way and not isinstance(value.node, gast.Name | gast.Constant)
    cx.under_way.add(value)
    try:
        with cx.inside(value.frame, static=cx.static):
            if not is_kept:
                return type_expressions.evaluate(cx, value.node)
            meant: Value = cx.recorder.run(
                (value, cx.static), None, partial(type_expressions.evaluate, cx, value.node)
            ).result
            return meant
    finally:
        cx.under_way.discard(value)


def _unfold(cx: Interpreter, recursive: Annotation) -> Value:
    """A recursive alias is spelt out once more, so that its items have a type too."""
    if _unfold in cx.under_way:
        return Unknown(Why.CYCLE)
    cx.under_way.add(_unfold)
    try:
        with cx.inside(recursive.frame, static=cx.static):
            return type_expressions.evaluate(cx, recursive.node)
    finally:
        cx.under_way.discard(_unfold)


def is_generic_form(cx: Interpreter, value: Value) -> bool:
    """Whether subscripting it spells a type."""
    if not isinstance(value, Class):
        return isinstance(value, TypingForm | Alias)
    if enums.is_enum(cx, value.cls):
        return False
    if not value.cls.in_workspace:
        return True
    own = classes.users_member(cx, value.cls, "__class_getitem__")
    return own is None and cx.special_method(value, "__getitem__") is None


def reference(cx: Interpreter, node: gast.expr) -> Value:
    frame = cx.frame
    with cx.inside(frame, static=True):
        found = _follow(cx, node)
    is_type = isinstance(found, Class | TypeVar | TypingForm | Alias | NewType)
    if not is_type:
        holder = frame.parent if frame.kind == "types" else frame
        if holder and holder.kind == "class" and holder.parent:
            # In `date: date` or `def set(self) -> set`, the member hides the class of the same name.
            with cx.inside(holder.parent, static=cx.static):
                return reference(cx, node)
        if cx.is_live and not isinstance(found, Module):
            return _follow(cx, node)
    return found


def _follow(cx: Interpreter, node: gast.expr) -> Value:
    if isinstance(node, gast.Name):
        return names.load(cx, node.id)
    if isinstance(node, gast.Attribute):
        owner = _follow(cx, node.value)
        if isinstance(owner, Module):
            return imports.attribute(cx, owner, node.attr) or UNKNOWN
        return UNKNOWN if isinstance(owner, TypeVar) else cx.member(owner, node.attr)
    return UNKNOWN


def library_type(cx: Interpreter, node: gast.Subscript, listed: Sequence[gast.expr]) -> Value | None:
    found = (plugin.annotation(cx, node, listed) for plugin in cx.plugins.of_file(cx.frame.tree))
    return next(filter(None, found), None)
