"""Decorators, and how the callables and descriptors that wrap a function behave."""

from __future__ import annotations

import gast

from livetype.interp import (
    cells,
    construction,
    dispatching,
    heap,
    hooks,
    iteration,
    laziness,
    protocols,
)
from livetype.interp.interpreter import Interpreter
from livetype.types import type_expressions
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Overloaded,
    Special,
    Value,
    has_unknown,
    is_special,
    options,
)

_AROUND_A_FUNCTION = ("manager", "property", "staticmethod", "classmethod", "dispatcher")
CACHES = Special("caches")  # In place of the setter of a cached property, which a stored value hides.


def wrapper(target: Value, face: Value, extras: Value | None = None) -> Special:
    """Calls go to `target`; its name and signature are those of `face`; `extras` has its attributes."""
    return Special("wrapper", (target, face, extras))


def unwrapped(value: Value) -> Value:
    """The function whose name and signature a `wrapper` has; any other value as it is."""
    match value:
        case Special(kind="wrapper", parts=(_, face, _)):
            return unwrapped(face)
    return value


def face_of(value: Value) -> Value:
    """The function that a wrapper or a descriptor stands for."""
    match unwrapped(value):
        case Special(kind=kind, parts=(function, *_)) if kind in _AROUND_A_FUNCTION:
            return face_of(function)
        case Bound(function=function, receiver=receiver):
            return Bound(face_of(function), receiver)
        case other:
            return other


def is_cached_property(value: Value | None) -> bool:
    return isinstance(value, Special) and value.kind == "property" and setter_of(value) is CACHES


def setter_of(descriptor: Special) -> Value | None:
    setter: Value | None = descriptor.parts[1]  # After the getter.
    return setter


def deleter_of(descriptor: Special) -> Value | None:
    return descriptor.parts[2] if descriptor.kind == "property" and len(descriptor.parts) > 2 else None


def is_users(value: Value | None) -> bool:
    if isinstance(value, Bound):
        return is_users(value.function)
    if isinstance(value, Function | Overloaded):
        return not (value if isinstance(value, Function) else value.overloads[0]).frame.in_library
    return isinstance(value, Special) or (isinstance(value, Instance | Class) and value.cls.in_workspace)


def decorate(cx: Interpreter, decorator: Value, value: Value) -> Value:
    place = cx.node
    result = cx.call(decorator, Arguments((value,)))
    may_be_itself = any(each is value or is_special(each, "type") for each in options(result))
    if isinstance(value, Class) and may_be_itself:
        return value
    if result is value or isinstance(result, Special):
        return result
    is_known = result is not NEVER and not has_unknown(result)
    if is_known and is_users(decorator) and not is_special(decorator, "partial"):
        return result
    if isinstance(value, Class):
        return value
    name = _spelt_name(decorator, place)
    if name.lower().endswith("property"):
        return Special("property", (value, None))
    if any(name in each.transforms for each in cx.plugins.of_file(cx.frame.tree)) and not has_unknown(result):
        return result
    # Nearly every decorator of a library registers, compiles or guards the function, and then calls it.
    return wrapper(value, value, result if isinstance(result, Instance | Foreign) else None)


def _spelt_name(decorator: Value, place: gast.AST | None) -> str:
    """`vmap` for both `@jax.vmap` and `@partial(jax.vmap, ...)`."""
    if is_special(decorator, "partial") and isinstance(place, gast.Call) and place.args:
        return last_name(place.args[0])
    return last_name(place) if place else ""


def call(cx: Interpreter, callee: Special, passed: Arguments) -> Value:
    match callee.kind, callee.parts:
        case "wrapper", (target, _, _):
            for plugin in (
                cx.plugins.of_file(target.frame.tree)
                if is_users(target) and isinstance(target, Function)
                else ()
            ):
                if modelled := plugin.call(cx, target, passed):
                    return modelled
            return cx.call(target, passed)
        case "staticmethod", (function,):
            return cx.call(function, passed)
        case "partial", (function, fixed):
            keywords = tuple({**dict(fixed.keywords), **dict(passed.keywords)}.items())
            merged = Arguments(
                (*fixed.positional, *passed.positional),
                keywords,
                fixed.star or passed.star,
                fixed.double_star or passed.double_star,
            )
            return cx.call(function, merged)
        case "manager", (function,):
            generator, rest = laziness.up_to_a_yield(cx, lambda: cx.call(function, passed))
            return join(_manager(cx, each, rest) for each in options(generator))
        case "dispatcher", (function,):
            return dispatching.call(cx, callee, function, passed)
        case "base-init", (receiver,):
            construction.note_base_arguments(cx, receiver, passed)
            return cx.none
        case "native", (function, *held):
            return function(cx, *held, passed)  # type: ignore[no-any-return]
        case "callable object", (_, function):
            return cx.call(function, passed)
        case "form", (name,) if model := cx.plugins.model(f"typing:{name}"):
            return model(cx, callee, passed) or UNKNOWN
        case "alias", _ if isinstance(meant := type_expressions.as_type(cx, callee), Instance):
            return cx.call(Class(meant.cls, meant.args), passed)
        case (("newtype" | "type"), _):
            return type_expressions.as_type(cx, callee)
    return UNKNOWN


def _manager(cx: Interpreter, generator: Value, rest: laziness.Remainder | None) -> Value:
    if isinstance(generator, Instance) and generator.cls.name.startswith("Async"):
        name, item = "_AsyncGeneratorContextManager", protocols.async_element(cx, generator)
    else:
        name, item = "_GeneratorContextManager", iteration.some_element(cx, generator)
    made = cx.standard("contextlib", name, item)
    if rest is None or not isinstance(made, Instance):
        return made
    made = heap.create(cx, made.cls, made.args, None)
    cx.write((made.address, cells.AFTER_BLOCK), rest)
    return made


def bind(cx: Interpreter, value: Special, instance: Value | None, owner: Value) -> Value:
    """What a descriptor gives when it is read from `instance`, or from the class if that is None."""
    match value.kind, value.parts:
        case "staticmethod", (function,):
            return function  # type: ignore[no-any-return]
        case "classmethod", (function,):
            return (
                bind(cx, function, owner, owner)
                if is_special(function, "property")
                else Bound(function, owner)
            )
        case "property", (getter, *_) if instance is not None:
            return cx.probe(getter, Arguments((instance,))) or UNKNOWN
        case "partialmethod", (function, fixed):
            return Special("partial", (Bound(function, instance) if instance else function, fixed))
        case "dispatcher", _ if instance is not None:
            return Bound(value, instance)
        case "field", (options_given,):
            return options_given.get(None, "default") or UNKNOWN
    return value


def attribute(cx: Interpreter, owner: Special, name: str) -> Value | None:
    if (stored := cx.read((cx.home, (owner, name)))) is not None:
        return stored  # type: ignore[no-any-return]
    match owner.kind, name, owner.parts:
        case "property", "setter" | "getter" | "deleter", _:
            return hooks.native(_change_property, owner, name)
        case ("property", "fget", (function, *_)) | ("property", "fset", (_, function, *_)):
            return function if isinstance(function, Function) else None
        case ("wrapper", "__wrapped__", (_, function, _)) | (_, "__func__" | "func", (function, *_)):
            return function  # type: ignore[no-any-return]
        case "wrapper", _, (target, face, extras):
            found = (cx.find_member(each, name) for each in (extras, target, face) if each)
            return next((each for each in found if each is not None), None)
        case "dispatcher", "register", _:
            return hooks.native(dispatching.register, owner, None)
        case "alias", _, _ if isinstance(meant := type_expressions.as_type(cx, owner), Instance):
            return cx.find_member(Class(meant.cls, meant.args), name)
    return None


def _change_property(cx: Interpreter, original: Special, role: str, passed: Arguments) -> Value:
    parts = {"getter": original.parts[0], "setter": setter_of(original), "deleter": deleter_of(original)}
    return Special("property", tuple({**parts, role: passed.get(0)}.values()))
