"""What a value is, given both its declaration and what was inferred."""

from __future__ import annotations

import gast

from livetype.interp import cells, heap
from livetype.interp.interpreter import Interpreter
from livetype.types import assignability, classes, generics
from livetype.values.joins import join
from livetype.values.kinds import (
    ANY,
    NEVER,
    UNKNOWN,
    CallableType,
    Function,
    Guessed,
    Instance,
    TypeVar,
    Union,
    Unknown,
    Value,
    has_unknown,
    is_none,
    options,
    tensor_of,
)
from livetype.values.type_forms import Guard


def refine(cx: Interpreter, expected: Value, actual: Value) -> Value:
    """What a value is, given both its declaration and what was inferred: the latter, where it fits."""
    if isinstance(expected, Unknown) or actual is NEVER or actual is expected:
        return actual
    if isinstance(expected, Guard):
        expected = cx.builtin("bool")
    return join([_refine(cx, expected, each) for each in options(actual)])


def _refine(cx: Interpreter, expected: Value, actual: Value) -> Value:
    if isinstance(actual, Unknown | TypeVar) or isinstance(getattr(actual, "detail", None), Guessed):
        return expected
    if isinstance(actual, Function) and isinstance(actual.node, gast.Lambda):
        for choice in options(expected):
            if isinstance(choice, CallableType):
                cx.write((cx.home, cells.expected(actual.node)), choice)  # In case it is never called.
    if not isinstance(actual, Instance) or (is_none(actual) and expected is cx.builtin("bool")):
        return actual  # None is often passed for a switch that is off.
    for choice in options(expected):
        if isinstance(choice, Instance) and (tensor := tensor_of(choice)) and not is_none(actual):
            known = tensor_of(actual)
            return actual if known and (known.dims is not None or tensor.dims is None) else choice
        if (
            isinstance(choice, Instance)
            and actual.cls.is_builtin("dict")
            and classes.derives_from(cx, choice.cls, "typing:_TypedDict")
        ):
            return choice
        if not isinstance(choice, Instance):
            if assignability.fits(cx, choice, actual):
                return actual
        elif classes.is_subclass(cx, actual.cls, choice.cls):
            if choice.detail is None or assignability.fits(cx, choice, actual):
                return _with_declared_arguments(cx, choice, actual)
        elif assignability.fits(cx, Instance(choice.cls), actual) or _names_a_dtype(cx, choice, actual):
            return actual
    return expected


def _names_a_dtype(cx: Interpreter, declared: Instance, actual: Instance) -> bool:
    """A class such as `LongTensor` is written for plain tensors, none of which is an instance of it."""
    name = declared.cls.name
    is_alike = declared.cls.package == actual.cls.package and name.endswith(tuple(cx.plugins.tensor_classes))
    return is_alike and tensor_of(actual) is not None


def _with_declared_arguments(cx: Interpreter, choice: Instance, actual: Instance) -> Value:
    state = heap.current(cx, actual)
    if not choice.args or not isinstance(state, Instance):
        return actual
    if free := generics.variables(choice.args):  # What stands beside them may still be news.
        choice = Instance(choice.cls, generics.substitute_all(choice.args, dict.fromkeys(free, UNKNOWN)))
        if generics.has_arguments(state) or not generics.has_arguments(choice) or state.detail:
            return actual
    if state.cls.is_builtin("tuple") and (mine := heap.items_of(cx, state)) is not None:
        theirs = heap.items_of(cx, choice) or choice.args * len(mine)
        return heap.new_tuple(cx, [refine(cx, *pair) for pair in zip(theirs, mine, strict=False)])
    if state.args and not any(each is NEVER or has_unknown(each) for each in state.args):
        return actual
    args = choice.args if choice.cls is state.cls else generics.downcast(cx, choice, Instance(state.cls)).args
    if not args or ANY in args:
        return actual if state.args or not args or state.address else Instance(state.cls, args, state.detail)
    if state.address is None or state.cls.in_workspace:
        return Instance(state.cls, args, state.detail if not state.args else None, state.address)
    if (items := heap.items_of(cx, state)) and any(map(has_unknown, items)):
        state = Instance(state.cls, state.args, None, state.address)
    heap.update(cx, state, args, state.detail)
    cx.write((state.address, cells.ELEMENT), cells.SET)
    return actual


def adds_arguments(cx: Interpreter, stated: Value, seen: Instance) -> bool:
    """Whether a declaration has type arguments for an object of which only the class was seen."""
    plugin = cx.plugins.named(seen.cls.package)
    if plugin.computes or plugin.has_plain_values or generics.has_arguments(seen):
        return False
    return any(
        isinstance(each, Instance)
        and classes.is_instance(cx, seen, each.cls)
        and generics.has_arguments(each)
        for each in options(stated)
    )


def pin_unions(cx: Interpreter, expected: Value, value: Value) -> None:
    """A `list[int | None]` that starts as `[None]` is meant to hold more than None."""
    state = heap.current(cx, value)
    if not isinstance(expected, Instance) or not isinstance(state, Instance) or state.cls is not expected.cls:
        return
    if state.cls.module == "builtins" and any(isinstance(each, Union) for each in expected.args):
        heap.update(cx, state, expected.args, state.detail)
