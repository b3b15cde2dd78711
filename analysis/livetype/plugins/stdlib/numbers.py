"""Built-ins and functions of `math` and `operator` that compute a number or a string."""

from __future__ import annotations

import ast
import builtins
import json
import math

from livetype.interp import folding, heap, hooks, iteration, operators, subscripts, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations, rehearsal
from livetype.plugins.registry import model
from livetype.plugins.stdlib import config_files
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.joins import without_constants
from livetype.values.kinds import (
    GUESSED,
    NEVER,
    UNKNOWN,
    Const,
    Instance,
    Made,
    Observed,
    Unknown,
    Value,
    const_of,
    text_of,
)

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "matmul", "pow", "and_", "or_", "xor")
_SUM_ROUNDS = 2


def _name(callee: Value) -> str:
    return hooks.model_name(callee).partition(":")[2]


def _is_live(cx: Interpreter, passed: Arguments) -> bool:
    return any(operations.is_live_iterable(cx, heap.current(cx, each)) for each in passed.positional)


@model("print")
def _print(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return cx.none


@model("isinstance", "issubclass", "callable", "hasattr")
def _predicate(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return cx.builtin("bool")


@model("len")
def _len(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) != 1:
        return None
    state = heap.current(cx, passed.positional[0])
    if isinstance(state, Instance):
        if isinstance(state.detail, Const):
            return folding.call(cx, len, passed)
        if isinstance(state.detail, Observed | Made) and _is_live(cx, passed):
            return rehearsal.call_built_in(cx, "len", passed) or cx.builtin("int")
        if (items := iteration.exact_items(cx, state)) is not None:
            return cx.constant(len(items))
        if state.cls.in_workspace and const_of(length := cx.special(state, "__len__")):
            return length
    return cx.builtin("int")


@model("int", "float", "str", "bool")
def _conversion(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    name, value = _name(callee), passed.get(0)
    if (
        name == "int"
        and isinstance(value, Instance)
        and value.cls.is_builtin("int")
        and len(passed.values()) == 1
    ):
        return value
    if name == "str" and not const_of(value) and len(passed.positional) == 1:
        return paths.combined(cx.builtin("str"), passed.positional, str)
    folded = folding.call(cx, getattr(builtins, name), passed) if const_of(value) else None
    return folded or cx.builtin(name)


@model("abs", "round", "min", "max", "divmod")
def _numeric(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    name = _name(callee)
    if name == "round" and len(passed.values()) == 1 and isinstance(passed.get(0), Unknown):
        return Instance(cx.builtin("int").cls, (), GUESSED)
    if _is_live(cx, passed) and not passed.keywords:
        return rehearsal.call_built_in(cx, name, passed)
    if (
        name == "divmod"
        and len(passed.positional) == 2
        and not any(map(wrappers.is_users, passed.positional))
    ):
        return heap.new_tuple(
            cx, [operators.apply(cx, each, *passed.positional) for each in ("floordiv", "mod")]
        )
    return folding.call(cx, getattr(builtins, name), passed) if passed.positional else None


@model("pow")
def _pow(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return (
        operators.apply(cx, "pow", *passed.positional)
        if len(passed.values()) == len(passed.positional) == 2
        else None
    )


@model("json:loads", "ast:literal_eval")
def _parse(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    text = text_of(passed.get(0)) if len(passed.values()) == 1 else None
    parse = json.loads if _name(callee) == "loads" else ast.literal_eval
    if text is None:
        return config_files.load(cx, callee, passed) if parse is json.loads else None
    found = folding.apply(cx, parse, text)
    return found and folding.as_certain_as(found, passed.values())


@model(*(f"math:{name}" for name in ("sqrt", "ceil", "floor", "log", "log2", "prod", "gcd", "isqrt")))
def _math(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if _name(callee) == "prod" and (items := iteration.exact_items(cx, passed.get(0) or UNKNOWN)) is not None:
        return _reduce(cx, "mul", cx.constant(1), list(items))
    return folding.call(cx, getattr(math, _name(callee)), passed)


def _reduce(cx: Interpreter, name: str, total: Value, items: list[Value]) -> Value:
    for item in items:
        total = operators.apply(cx, name, total, item)
    return total


@model("sum")
def _sum(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    iterable, start = passed.get(0), passed.get(1, "start") or cx.constant(0)
    if iterable is None:
        return None
    items = iteration.exact_items(cx, iterable)
    if items is not None and len(items) <= heap.MAX_ITEMS // 8:
        return _reduce(cx, "add", start, list(items))
    item = without_constants(iteration.element(cx, iterable))
    if item is NEVER:
        return start
    total = _reduce(cx, "add", without_constants(start), [item] * _SUM_ROUNDS)
    heap.forget_contents(cx, total)
    return without_constants(total)


@model(*(f"operator:{name}" for name in (*_ARITHMETIC, "getitem")))
def _operator(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) != 2:
        return None
    name = _name(callee)
    return (
        subscripts.load(cx, *passed.positional)
        if name == "getitem"
        else operators.apply(cx, name, *passed.positional)
    )
