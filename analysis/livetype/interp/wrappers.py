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
from livetype.types import classes, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.types.held_arguments import FieldSpecifier, PartialFunction, PartialMethod
from livetype.values.joins import join
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Modelled,
    Overloaded,
    Value,
    has_unknown,
    options,
)
from livetype.values.models import (
    AroundFunction,
    BaseInitialiser,
    CallableObject,
    ClassMethod,
    ManagerFunction,
    Native,
    PropertyObject,
    SingleDispatch,
    StaticMethod,
    Wrapper,
)
from livetype.values.type_forms import Alias, ClassOf, NewType, TypingForm


def unwrapped(value: Value) -> Value:
    """The function whose name and signature a `Wrapper` has; any other value as it is."""
    return unwrapped(value.face) if isinstance(value, Wrapper) else value


def face_of(value: Value) -> Value:
    """The function that a wrapper or a descriptor stands for."""
    value = unwrapped(value)
    if isinstance(value, ManagerFunction | PropertyObject | StaticMethod | ClassMethod | SingleDispatch):
        return face_of(value.function)
    return Bound(face_of(value.function), value.receiver) if isinstance(value, Bound) else value


def is_cached_property(value: Value | None) -> bool:
    return isinstance(value, PropertyObject) and value.is_cached


def is_users(value: Value | None) -> bool:
    if isinstance(value, Bound):
        return is_users(value.function)
    if isinstance(value, Function | Overloaded):
        return not (value if isinstance(value, Function) else value.overloads[0]).frame.in_library
    return isinstance(value, Modelled) or (isinstance(value, Instance | Class) and value.cls.in_workspace)


def decorate(cx: Interpreter, decorator: Value, value: Value) -> Value:
    place = cx.node
    result = cx.call(decorator, Arguments((value,)))
    may_be_itself = any(each is value or isinstance(each, ClassOf) for each in options(result))
    if isinstance(value, Class) and may_be_itself:
        return value
    if result is value or isinstance(result, Modelled):
        return result
    is_known = result is not NEVER and not has_unknown(result)
    if is_known and is_users(decorator) and not isinstance(decorator, PartialFunction):
        return result
    if isinstance(value, Class):
        return value
    name = _spelt_name(decorator, place)
    if isinstance(decorator, Class) and _makes_attributes(cx, decorator):
        return PropertyObject(value, None, None, False, decorator)
    if name.lower().endswith("property"):
        return PropertyObject(value)
    if any(name in each.transforms for each in cx.plugins.of_file(cx.frame.tree)) and not has_unknown(result):
        return result
    # Nearly every decorator of a library registers, compiles or guards the function, and then calls it.
    if isinstance(value, PropertyObject | ClassMethod | StaticMethod):
        return value
    return Wrapper(value, value, result if isinstance(result, Instance | Foreign) else None)


def _makes_attributes(cx: Interpreter, decorator: Class) -> bool:
    """A descriptor with `__get__` alone may as well make a method."""
    return all(classes.lookup(cx, decorator.cls, name) for name in ("__get__", "__set__"))


def _spelt_name(decorator: Value, place: gast.AST | None) -> str:
    """`vmap` for both `@jax.vmap` and `@partial(jax.vmap, ...)`."""
    if isinstance(decorator, PartialFunction) and isinstance(place, gast.Call) and place.args:
        return last_name(place.args[0])
    return last_name(place) if place else ""


def call(cx: Interpreter, callee: Modelled, passed: Arguments) -> Value:
    match callee:
        case Wrapper(target):
            if isinstance(target, Function) and is_users(target):
                for plugin in cx.plugins.of_file(target.frame.tree):
                    if modelled := plugin.call(cx, target, passed):
                        return modelled
            return cx.call(target, passed)
        case StaticMethod(function):
            return cx.call(function, passed)
        case PartialFunction(function, fixed):
            keywords = tuple({**dict(fixed.keywords), **dict(passed.keywords)}.items())
            merged = Arguments(
                (*fixed.positional, *passed.positional),
                keywords,
                fixed.star or passed.star,
                fixed.double_star or passed.double_star,
            )
            return cx.call(function, merged)
        case ManagerFunction(function):
            generator, rest = laziness.up_to_a_yield(cx, lambda: cx.call(function, passed))
            return join(_manager(cx, each, rest) for each in options(generator))
        case SingleDispatch(function):
            return dispatching.call(cx, callee, function, passed)
        case BaseInitialiser(receiver):
            construction.note_base_arguments(cx, receiver, passed)
            return cx.none
        case Native():
            return callee.model(cx, *callee.held, passed)
        case CallableObject(_, function):
            return cx.call(function, passed)
        case TypingForm(name) if model := cx.plugins.model(f"typing:{name}"):
            return model(cx, callee, passed) or UNKNOWN
        case Alias() if isinstance(meant := type_expressions.as_type(cx, callee), Instance):
            return cx.call(Class(meant.cls, meant.args), passed)
        case NewType() | ClassOf():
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


def bind(cx: Interpreter, value: Modelled, instance: Value | None, owner: Value) -> Value:
    """What a descriptor gives when it is read from `instance`, or from the class if that is None."""
    match value:
        case StaticMethod(function):
            return function
        case ClassMethod(function):
            return (
                bind(cx, function, owner, owner)
                if isinstance(function, PropertyObject)
                else Bound(function, owner)
            )
        case PropertyObject(ClassMethod(getter)):
            return cx.probe(getter, Arguments((owner,))) or UNKNOWN
        case PropertyObject(function=getter, maker=Class() as maker):
            return _through_descriptor(cx, maker, getter, instance, owner) or value
        case PropertyObject(getter) if instance is not None:
            return cx.probe(getter, Arguments((instance,))) or UNKNOWN
        case PartialMethod(function, fixed):
            return PartialFunction(Bound(function, instance) if instance else function, fixed)
        case SingleDispatch(ClassMethod()):
            return Bound(value, owner)
        case SingleDispatch(StaticMethod()):
            return value
        case SingleDispatch() if instance is not None:
            return Bound(value, instance)
        case FieldSpecifier(options_given):
            return options_given.get(None, "default") or UNKNOWN
    return value


def _through_descriptor(
    cx: Interpreter, maker: Class, getter: Value, instance: Value | None, owner: Value
) -> Value | None:
    """An instance has the getter's result, read in turn if it is a descriptor. A class has as declared."""
    found = None if instance is None else cx.probe(getter, Arguments((instance,))) or UNKNOWN
    if found and not (isinstance(found, Instance) and classes.lookup(cx, found.cls, "__get__")):
        return found
    with cx.inside(cx.frame, static=True), cx.guarded():
        made = found or construction.as_declared(cx, maker, Arguments((getter,)))
        stated = cx.special(made, "__get__", instance or cx.none, owner)
    return stated if found or (stated and not has_unknown(stated)) else None


def attribute(cx: Interpreter, owner: Modelled, name: str) -> Value | None:
    if (stored := cx.read((cx.home, (owner, name)))) is not None:
        return stored  # type: ignore[no-any-return]
    match owner, name:
        case PropertyObject() as original, "setter" | "getter" | "deleter":
            return hooks.native(_change_property, original, name)
        case (PropertyObject(function=accessor), "fget") | (PropertyObject(setter=accessor), "fset"):
            return accessor if isinstance(accessor, Function) else None
        case PropertyObject(maker=Class(cls)) as original, _ if member := classes.lookup(cx, cls, name):
            # As `expression` and `inplace` on a hybrid property: what follows still defines the same one.
            if isinstance(member.value, PropertyObject):
                return owner
            return (
                hooks.native(_change_property, original, name) if isinstance(member.value, Function) else None
            )
        case (Wrapper(face=function), "__wrapped__") | (AroundFunction(function), "__func__" | "func"):
            return function
        case Wrapper(target, face, extras), _:
            found = (cx.find_member(each, name) for each in (extras, target, face) if each)
            return next((each for each in found if each is not None), None)
        case SingleDispatch() as dispatcher, "register":
            return hooks.native(dispatching.register, dispatcher, None)
        case Alias(), _ if isinstance(meant := type_expressions.as_type(cx, owner), Instance):
            return cx.find_member(Class(meant.cls, meant.args), name)
    return None


def _change_property(cx: Interpreter, original: PropertyObject, role: str, passed: Arguments) -> Value:
    given = passed.get(0)
    return PropertyObject(
        (given or UNKNOWN) if role == "getter" else original.function,
        given if role == "setter" else original.setter,
        given if role == "deleter" else original.deleter,
        original.is_cached and role != "setter",
        original.maker,
    )
