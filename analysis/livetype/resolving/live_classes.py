"""From the interpreter's values back to the live classes and objects that they stand for."""

from __future__ import annotations

import types
import typing
from typing import Any

from livetype.interp import heap, records, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.resolving.peeking import ABSENT, is_a, module_of, of_class
from livetype.resolving.process import loaded_object
from livetype.resolving.world import LiveWorld
from livetype.types import classes
from livetype.types.frames import source_of_frame
from livetype.values.kinds import (
    Bound,
    Class,
    ClassInfo,
    Const,
    Foreign,
    Function,
    Instance,
    Module,
    Observed,
    Overloaded,
    Value,
)

# A class by its name, with the live class if there is one: one that only the analysed code defines has none.
Named = tuple[tuple[str, str], type | None]


def _named(cls: type) -> Named:
    return (module_of(cls), of_class(cls, "__qualname__").rpartition("<locals>.")[2]), cls


def live_class(world: LiveWorld, cls: ClassInfo) -> Named:
    found = world.objects.get(cls)
    qualname = cls.frame.name if cls.frame else cls.name
    if found is None and cls.live is not None:
        found = world.describer.evaluate(cls.live.recipe)
    elif found is None and not cls.in_workspace:
        world.process.load(cls.module)
        found = loaded_object(cls.module, qualname)
        if module_of(type(found)) == "typing":  # `typing.Iterator` is an alias of the real class.
            found = typing.get_origin(found) or found
    return _named(found) if is_a(found, type) else ((cls.module, _reachable_name(cls)), None)


def _reachable_name(cls: ClassInfo) -> str:
    parts, frame = [cls.name], cls.frame.parent if cls.frame else None
    while frame is not None and frame.kind == "class":
        parts.insert(0, frame.name.rpartition(".")[2])
        frame = frame.parent
    return ".".join(parts)


def live_object(world: LiveWorld, value: Value) -> Any:
    """The very object, or else `ABSENT`."""
    if isinstance(value, Class):
        return ABSENT if (cls := live_class(world, value.cls)[1]) is None else cls
    if isinstance(value, Foreign) and not isinstance(value.owner, Instance | Class):
        return world.describer.evaluate(value.observed.recipe)
    function = value.overloads[0] if isinstance(value, Overloaded) else value
    if isinstance(function, Function) and function.frame.in_library and function.frame.kind == "module":
        return loaded_object(source_of_frame(function.frame).name, function.name) or ABSENT
    if not isinstance(value, Instance):
        return world.objects.get(value, ABSENT)
    if isinstance(value.detail, Const):
        return value.detail.value
    if isinstance(value.detail, Observed):
        return world.describer.evaluate(value.detail.recipe)
    return world.objects.get(value.address, ABSENT) if value.address else ABSENT


def class_of(world: LiveWorld, cx: Interpreter, value: Value) -> Named | None:
    """The class of one option of a value. None if it is unknown."""
    value = heap.current(cx, value)
    if isinstance(value, Instance) and not isinstance(value.detail, Observed) and value.address is None:
        return _named(dict) if records.is_typed_dict(cx, value.cls) else live_class(world, value.cls)
    if (live := live_object(world, value)) is not ABSENT:
        return _named(type(live))
    if isinstance(value, Instance):
        return live_class(world, value.cls)
    if isinstance(value, Class):
        metaclass = classes.layout(cx, value.cls).metaclass
        return live_class(world, metaclass) if metaclass else _named(type)
    if isinstance(value, Module):
        return _named(types.ModuleType)
    # A library's function may be compiled, or any callable object: its declaration does not say.
    if isinstance(value, Function | Bound) and wrappers.is_users(value):
        return _named(types.MethodType if isinstance(value, Bound) else types.FunctionType)
    return None
