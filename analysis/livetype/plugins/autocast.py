"""PyTorch's autocast. Which operations it narrows depends on the device, so their dtypes are left open."""

from __future__ import annotations

import gast

from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import precision
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors
from livetype.types.arguments import Arguments
from livetype.values.kinds import Class, Detail, Function, Instance, Value, const_of, options

LABEL = "torch:autocast"


class SwitchedOff(Detail):
    """Marks one that was made with `enabled=False`."""


def create(made: Class, passed: Arguments) -> Instance:
    enabled = const_of(passed.get(None, "enabled"))
    return Instance(made.cls, (), SwitchedOff() if enabled and not enabled.value else None)


def _is_on(cx: Interpreter, value: Value) -> bool:
    return any(
        isinstance(each, Instance) and each.detail is None and reading.is_a(cx, each, LABEL)
        for each in options(value)
    )


@model(f"{LABEL}.__enter__")
def _enter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    manager = passed.get(0)
    if manager is None or cx.frame.in_library or not _is_on(cx, manager):
        return manager
    noted = reversed(cx.recorder.trace.facts.items())
    paths = (ancestors(node) for node, value in noted if manager in options(value))
    path = next((each for each in paths if isinstance(each[1], gast.withitem)), None)
    if path is None:
        precision.begin_mixing(cx, None, cx.frame.scope)
    elif any(isinstance(each, gast.Yield) for each in walk(path[2])):  # It holds in the caller's block too.
        precision.begin_mixing(cx, None, cx.home)
    else:
        precision.is_mixing(cx)
        cx.node = path[0]
        precision.begin_mixing(cx, path[2], cx.frame.scope)
    return manager


def call_decorated(cx: Interpreter, function: Function, passed: Arguments) -> Value | None:
    """None unless autocast is among its decorators."""
    listed = getattr(function.node, "decorator_list", ())
    if precision.is_mixing(cx) or not any(_makes_one(cx, function, each) for each in listed):
        return None
    precision.begin_mixing(cx, None, cx.frame.scope)
    result = cx.call(function, passed)
    precision.end_mixing(cx)
    return result


def _makes_one(cx: Interpreter, function: Function, decorator: gast.expr) -> bool:
    is_call = isinstance(decorator, gast.Call)
    maker = reading.evaluated(cx, function.frame, getattr(decorator, "func", decorator))
    if not reading.is_a(cx, maker, LABEL):
        return False
    return _is_on(cx, reading.evaluated(cx, function.frame, decorator) if is_call else maker)
