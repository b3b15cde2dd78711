"""Decorators, and the callables and descriptors that `functools`, `contextlib` and built-ins make."""

from __future__ import annotations

from dataclasses import replace

import gast

from livetype.interp import (
    calls,
    cells,
    construction,
    filters,
    heap,
    iteration,
    members,
    protocols,
    subscripts,
)
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rehearsal
from livetype.plugins import shaped_annotations
from livetype.plugins.registry import model
from livetype.plugins.stdlib import record_makers
from livetype.types import classes, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import (
    ANY,
    NEVER,
    UNKNOWN,
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Overloaded,
    Special,
    Unknown,
    Value,
    has_unknown,
    is_special,
    options,
    text_of,
)

# These change a function's arguments or its result, so calls go through the library.
_TRANSFORMS = frozenset({
    "vmap", "pmap", "grad", "value_and_grad", "jacfwd", "jacrev", "jacobian", "hessian", "vectorize",
    "custom_gradient",
})  # fmt: skip
_AROUND_A_FUNCTION = ("manager", "property", "staticmethod", "classmethod", "dispatcher")
_CACHES = Special("caches")  # In place of the setter of a cached property, which a stored value hides.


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
    return isinstance(value, Special) and value.kind == "property" and setter_of(value) is _CACHES


def setter_of(descriptor: Special) -> Value | None:
    setter: Value | None = descriptor.parts[1]  # After the getter.
    return setter


def is_users(value: Value | None) -> bool:
    if isinstance(value, Bound):
        return is_users(value.function)
    if isinstance(value, Function | Overloaded):
        return not (value if isinstance(value, Function) else value.overloads[0]).frame.in_library
    return isinstance(value, Special) or (isinstance(value, Instance | Class) and value.cls.in_workspace)


def decorate(cx: Interpreter, decorator: Value, value: Value) -> Value:
    place = cx.node
    if isinstance(value, Class) and record_makers.mark_if_record(cx, place, value):
        return value
    result = calls.call(cx, decorator, Arguments((value,)))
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
    if name in _TRANSFORMS and not has_unknown(result):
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
            return shaped_annotations.call_with_signature(cx, target, passed)
        case "staticmethod", (function,):
            return calls.call(cx, function, passed)
        case "partial", (function, fixed):
            keywords = tuple({**dict(fixed.keywords), **dict(passed.keywords)}.items())
            merged = Arguments(
                (*fixed.positional, *passed.positional),
                keywords,
                fixed.star or passed.star,
                fixed.double_star or passed.double_star,
            )
            return calls.call(cx, function, merged)
        case "manager", (function,):
            return join(_manager(cx, each) for each in options(calls.call(cx, function, passed)))
        case "dispatcher", (function,):
            return _dispatch(cx, callee, function, passed)
        case "base-init", (receiver,):
            construction.note_base_arguments(cx, receiver, passed)
            return cx.none
        case "native", (function, *held):
            return function(cx, *held, passed)  # type: ignore[no-any-return]
        case "form", ("TypedDict",):
            return record_makers.typed_dict(cx, passed)
        case "alias", _ if isinstance(meant := type_expressions.as_type(cx, callee), Instance):
            return calls.call(cx, Class(meant.cls, meant.args), passed)
        case (("newtype" | "type"), _):
            return type_expressions.as_type(cx, callee)
    return UNKNOWN


def native(function: object, *held: object) -> Special:
    """A callable value: `function(cx, *held, arguments)`."""
    return Special("native", (function, *held))


def _manager(cx: Interpreter, generator: Value) -> Value:
    if isinstance(generator, Instance) and generator.cls.name.startswith("Async"):
        return cx.standard(
            "contextlib", "_AsyncGeneratorContextManager", protocols.async_element(cx, generator)
        )
    return cx.standard("contextlib", "_GeneratorContextManager", iteration.some_element(cx, generator))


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
        case "property", (getter, _) if instance is not None:
            return calls.probe(cx, getter, Arguments((instance,))) or UNKNOWN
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
            return native(_change_property, owner, name)
        case ("property", "fget", (function, _)) | ("property", "fset", (_, function)):
            return function if isinstance(function, Function) else None
        case ("wrapper", "__wrapped__", (_, function, _)) | (_, "__func__" | "func", (function, *_)):
            return function  # type: ignore[no-any-return]
        case "wrapper", _, (target, face, extras):
            found = (members.find(cx, each, name) for each in (extras, target, face) if each)
            return next((each for each in found if each is not None), None)
        case "dispatcher", "register", _:
            return native(_register, owner, None)
        case "alias", _, _ if isinstance(meant := type_expressions.as_type(cx, owner), Instance):
            return members.find(cx, Class(meant.cls, meant.args), name)
    return None


def _change_property(cx: Interpreter, original: Special, role: str, passed: Arguments) -> Value:
    getter, setter = original.parts
    given = passed.get(0)
    return Special("property", (given if role == "getter" else getter, given if role == "setter" else setter))


@model("property", "abc:abstractproperty")
def _property(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return Special("property", (passed.get(0, "fget") or UNKNOWN, passed.get(1, "fset")))


@model("functools:cached_property")
def _cached_property(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return Special("property", (passed.get(0) or UNKNOWN, _CACHES))


@model("staticmethod", "classmethod")
def _method_kind(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return (
        Special(callee.cls.name, passed.positional[:1])
        if isinstance(callee, Class) and passed.positional
        else None
    )


@model("functools:partial", "functools:partialmethod")
def _partial(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or not passed.positional:
        return None
    return Special(callee.cls.name, (passed.positional[0], passed.without_first()))


@model("contextlib:contextmanager", "contextlib:asynccontextmanager")
def _context_manager(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return Special("manager", (passed.get(0) or UNKNOWN,))


@model("functools:wraps")
def _wraps(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return native(_wrapped, passed.get(0) or UNKNOWN)


def _wrapped(cx: Interpreter, face: Value, passed: Arguments) -> Value:
    target = passed.get(0) or UNKNOWN
    return target if isinstance(face, Unknown) or isinstance(target, Instance) else wrapper(target, face)


@model("functools:update_wrapper")
def _update_wrapper(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return _wrapped(cx, passed.get(1, "wrapped") or UNKNOWN, passed)


@model("functools:lru_cache", "functools:cache")
def _cache(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    function = passed.get(0)
    if function is None or (isinstance(function, Instance) and not function.cls.in_workspace):
        return native(_cache, callee)
    return wrapper(function, function, cx.standard("functools", "_lru_cache_wrapper", ANY))


@model("functools:singledispatch", "functools:singledispatchmethod")
def _single_dispatch(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return Special("dispatcher", (passed.get(0) or UNKNOWN,))


def _is_method(dispatcher: Special) -> bool:
    function = dispatcher.parts[0]
    return isinstance(function, Function) and function.frame.kind == "class"


def _registrations(cx: Interpreter, dispatcher: Special) -> tuple[object, object]:
    function = dispatcher.parts[0]
    return (function.frame if isinstance(function, Function) else cx.home), cells.registry(dispatcher)


def _register(cx: Interpreter, dispatcher: Special, wanted: Value | None, passed: Arguments) -> Value:
    function = passed.get(0) or UNKNOWN
    if wanted is None and (isinstance(function, Class) or is_special(function, "alias")):
        wanted = join(filters.class_targets(cx, function))
        if len(passed.positional) == 1:
            return native(_register, dispatcher, wanted)
        function = passed.positional[1]
    annotated = calls.parameter_types(cx, function)[_is_method(dispatcher) :]
    key = _registrations(cx, dispatcher)
    cx.write(key, ((wanted or next(iter(annotated), UNKNOWN), function), *(cx.read(key) or ())))
    return function


def _depth(cx: Interpreter, wanted: Value) -> int:
    """Greater for a subclass than for its bases."""
    named = [each.cls for each in options(wanted) if isinstance(each, Instance)]
    return max((len(classes.layout(cx, cls).mro) for cls in named), default=0)


def _dispatch(cx: Interpreter, dispatcher: Special, default: Value, passed: Arguments) -> Value:
    position = int(_is_method(dispatcher))
    rest, results = passed.get(position) or UNKNOWN, []
    registered = sorted(cx.read(_registrations(cx, dispatcher)) or (), key=lambda pair: -_depth(cx, pair[0]))
    for wanted, function in (*registered, (None, default)):
        taken, rest = (rest, NEVER) if wanted is None else filters.by_type(cx, rest, wanted)
        if taken is not NEVER:
            positional = (*passed.positional[:position], taken, *passed.positional[position + 1 :])
            results.append(calls.probe(cx, function, replace(passed, positional=positional)) or NEVER)
    return join(results)


@model(
    "jax:jit",
    "jax:checkpoint",
    "jax:remat",
    "tensorflow:function",
    "torch:compile",
    "torch:script",
    "flax:jit",
    "flax:compact",
)
def _compiled(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """These give what the function would, so it is called directly, with the user's own objects."""
    function = passed.get(0)
    if function is None or not is_users(function) or isinstance(function, Class):
        return None
    if isinstance(function, Instance):
        return function
    compiled = rehearsal.call(cx, callee, passed, lambda: None) if isinstance(callee, Foreign) else None
    return wrapper(function, function, compiled if isinstance(compiled, Instance | Foreign) else None)


@model("operator:itemgetter", "operator:attrgetter")
def _getter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    by_name = calls.model_name(callee).endswith("attrgetter")
    return native(_get_parts, by_name, passed.positional) if passed.is_exact and passed.positional else None


def _get_parts(cx: Interpreter, by_name: bool, keys: tuple[Value, ...], passed: Arguments) -> Value:
    owner = passed.get(0) or UNKNOWN
    parts = [
        members.get(cx, owner, text_of(key) or "") if by_name else subscripts.load(cx, owner, key)
        for key in keys
    ]
    return parts[0] if len(parts) == 1 else heap.new_tuple(cx, parts)


@model("operator:methodcaller")
def _method_caller(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    name = text_of(passed.get(0))
    return native(_call_method, name, passed.without_first()) if name else None


def _call_method(cx: Interpreter, name: str, fixed: Arguments, passed: Arguments) -> Value:
    return calls.call(cx, members.get(cx, passed.get(0) or UNKNOWN, name), fixed)


@model("types:MethodType")
def _method_type(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return Bound(*passed.positional) if len(passed.positional) == 2 else None
