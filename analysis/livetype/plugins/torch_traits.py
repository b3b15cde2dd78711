"""What decides the traits of PyTorch's tensors besides their operands: `no_grad`, and moving a module."""

from __future__ import annotations

from collections.abc import Callable

import gast

from livetype.interp import cells, heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations, traits
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import Class, Function, Instance, Value

Call = Callable[[Interpreter, Function, Arguments], Value | None]

_SWITCH_OFF = ("torch:no_grad", "torch:inference_mode")
_WAS_OFF = "gradients were off before it"


@model(*_SWITCH_OFF)
def _create(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or any(isinstance(each, Function) for each in passed.values()):
        return None
    made = heap.create(cx, callee.cls, (), None)
    cx.write((made.address, cells.AFTER_BLOCK), cells.SET)
    return made


@model(*(f"{each}.__enter__" for each in _SWITCH_OFF))
def _enter(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    manager = passed.get(0)
    if isinstance(manager, Instance) and manager.address:
        cx.write((manager.address, _WAS_OFF), cx.read((cx.home, traits.GRADIENTS_OFF)))
    cx.write((cx.home, traits.GRADIENTS_OFF), 1)
    return cx.none


@model(*(f"{each}.__exit__" for each in _SWITCH_OFF))
def _exit(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    manager = passed.get(0)
    if isinstance(manager, Instance) and manager.address:
        cx.write((cx.home, traits.GRADIENTS_OFF), cx.read((manager.address, _WAS_OFF)))
    return cx.none


def call_decorated(cx: Interpreter, function: Function, passed: Arguments, inner: Call) -> Value | None:
    """`inner` makes the call, if other decorators matter."""
    listed: list[gast.expr] = getattr(function.node, "decorator_list", [])
    key = (cx.home, traits.GRADIENTS_OFF)
    makers = (reading.evaluated(cx, function.frame, getattr(each, "func", each)) for each in listed)
    if not listed or cx.read(key) or not any(reading.is_a(cx, each, *_SWITCH_OFF) for each in makers):
        return inner(cx, function, passed)
    cx.write(key, 1)
    result = inner(cx, function, passed) or cx.call(function, passed)
    cx.write(key, None)
    return result


def device_named(cx: Interpreter, method: str, passed: Arguments) -> str | None:
    """Where that method of a module moves it, if the code fixes that. A tensor's method does the same."""
    zeros = recipes.attribute(recipes.tensor("torch", "float32", ()), method)
    builder = RecipeBuilder(cx)
    answer = operations.ask(cx, builder.call(zeros, passed))
    return (
        answer.placement.device
        if isinstance(answer, Fact) and answer.placement and not builder.is_guess
        else None
    )
