"""`functools.singledispatch`: which registered function a call reaches."""

from __future__ import annotations

from dataclasses import replace

from livetype.interp import cells, filters, hooks
from livetype.interp.interpreter import Interpreter
from livetype.types import classes, declared
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Function,
    Instance,
    Value,
    options,
)
from livetype.values.models import ClassMethod, SingleDispatch, StaticMethod
from livetype.values.type_forms import Alias


def _plain(function: Value) -> Value:
    return function.function if isinstance(function, ClassMethod | StaticMethod) else function


def _is_method(dispatcher: SingleDispatch) -> bool:
    function = _plain(dispatcher.function)
    return isinstance(function, Function) and declared.has_receiver(function)


def _registrations(cx: Interpreter, dispatcher: SingleDispatch) -> tuple[object, object]:
    function = _plain(dispatcher.function)
    return (function.frame if isinstance(function, Function) else cx.home), cells.registry(dispatcher)


def register(cx: Interpreter, dispatcher: SingleDispatch, wanted: Value | None, passed: Arguments) -> Value:
    function = passed.get(0) or UNKNOWN
    if wanted is None and (isinstance(function, Class | Alias)):
        wanted = join(filters.class_targets(cx, function))
        if len(passed.positional) == 1:
            return hooks.native(register, dispatcher, wanted)
        function = passed.positional[1]
    annotated = declared.parameter_types(cx, _plain(function))[_is_method(dispatcher) :]
    key = _registrations(cx, dispatcher)
    cx.write(key, ((wanted or next(iter(annotated), UNKNOWN), function), *(cx.read(key) or ())))
    return function


def _depth(cx: Interpreter, wanted: Value) -> int:
    """Greater for a subclass than for its bases."""
    named = [each.cls for each in options(wanted) if isinstance(each, Instance)]
    return max((len(classes.layout(cx, cls).mro) for cls in named), default=0)


def call(cx: Interpreter, dispatcher: SingleDispatch, default: Value, passed: Arguments) -> Value:
    position = int(_is_method(dispatcher))
    rest, results = passed.get(position) or UNKNOWN, []
    registered = sorted(cx.read(_registrations(cx, dispatcher)) or (), key=lambda pair: -_depth(cx, pair[0]))
    for wanted, function in (*registered, (None, default)):
        taken, rest = (rest, NEVER) if wanted is None else filters.by_type(cx, rest, wanted)
        if taken is not NEVER:
            positional = (*passed.positional[:position], taken, *passed.positional[position + 1 :])
            results.append(cx.probe(_plain(function), replace(passed, positional=positional)) or NEVER)
    return join(results)
