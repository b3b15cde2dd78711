"""PyTorch's autocast. The worker can enter the processor's. For another device, dtypes are left open."""

from __future__ import annotations

import gast

from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import precision
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.kinds import (
    Class,
    Detail,
    Function,
    Instance,
    Value,
    const_of,
    fact_of,
    is_presumed,
    options,
    text_of,
)
from livetype.values.recipes import Recipe

LABEL = "torch:autocast"


class SwitchedOff(Detail):
    """Marks one that was made with `enabled=False`."""


class OnTheProcessor(Detail):
    manager: Recipe


def create(cx: Interpreter, made: Class, passed: Arguments) -> Instance:
    enabled = passed.get(None, "enabled") or cx.constant(True)
    switch = None if is_presumed(enabled) else const_of(enabled)
    if switch and not switch.value:
        return Instance(made.cls, (), SwitchedOff())
    dtype = passed.get(1, "dtype")
    fact = fact_of(heap.current(cx, dtype)) if dtype else None
    is_known = (
        passed.is_exact and len(passed.positional) <= 2 and (dtype is None or (fact and not fact.guessed))
    )
    if not (switch and is_known and text_of(passed.get(0, "device_type")) == "cpu"):
        return Instance(made.cls)
    maker = recipes.attribute(recipes.module("torch"), "autocast")
    manager = recipes.call(maker, [recipes.literal("cpu")], [("dtype", fact.recipe)] if fact else [])
    return Instance(made.cls, (), OnTheProcessor(manager))


def _manager(value: Value) -> Recipe | None:
    detail = getattr(value, "detail", None)
    return detail.manager if isinstance(detail, OnTheProcessor) else None


def _is_on(cx: Interpreter, value: Value) -> bool:
    return any(
        isinstance(each, Instance)
        and not isinstance(each.detail, SwitchedOff)
        and reading.is_a(cx, each, LABEL)
        for each in options(value)
    )


@model(f"{LABEL}.__enter__")
def _enter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    manager = passed.get(0)
    if manager is None or cx.frame.in_library:
        return manager
    if not _is_on(cx, manager):
        precision.blur(cx)
        return manager
    noted = reversed(cx.recorder.trace.facts.items())
    paths = (ancestors(node) for node, value in noted if manager in options(value))
    path = next((each for each in paths if isinstance(each[1], gast.withitem)), None)
    if path is None:
        precision.begin_mixing(cx, None, cx.frame.scope)
    elif any(isinstance(each, gast.Yield) for each in walk(path[2])):  # It holds in the caller's block too.
        precision.begin_mixing(cx, None, cx.home)
    else:
        precision.is_in_a_block(cx)
        cx.node = path[0]
        is_alone = cx.recorder.trace.facts[path[0]] is manager
        precision.begin_mixing(cx, path[2], cx.frame.scope, _manager(manager) if is_alone else None)
    return manager


def call_decorated(cx: Interpreter, function: Function, passed: Arguments) -> Value | None:
    """None unless autocast is among its decorators."""
    listed = getattr(function.node, "decorator_list", ())
    if not any(_makes_one(cx, function, each) for each in listed):
        return None
    if precision.is_in_a_block(cx):
        precision.blur(cx)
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
