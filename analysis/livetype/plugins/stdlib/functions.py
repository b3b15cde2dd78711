"""The callables and descriptors that `functools`, `contextlib`, `operator` and built-ins make."""

from __future__ import annotations

from livetype.interp import heap, hooks, subscripts
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.types.held_arguments import PartialFunction, PartialMethod
from livetype.values.kinds import UNKNOWN, Bound, Class, Instance, Unknown, Value, text_of
from livetype.values.models import (
    CallableObject,
    ClassMethod,
    ManagerFunction,
    PropertyObject,
    SingleDispatch,
    StaticMethod,
    Wrapper,
)


@model("property", "abc:abstractproperty")
def _property(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return PropertyObject(passed.get(0, "fget") or UNKNOWN, passed.get(1, "fset"), passed.get(2, "fdel"))


@model("functools:cached_property")
def _cached_property(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return PropertyObject(passed.get(0) or UNKNOWN, None, None, True)


@model("staticmethod", "classmethod")
def _method_kind(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or not passed.positional:
        return None
    kind = StaticMethod if callee.cls.name == "staticmethod" else ClassMethod
    return kind(passed.positional[0])


@model("functools:partial", "functools:partialmethod")
def _partial(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or not passed.positional:
        return None
    kind = PartialFunction if callee.cls.name == "partial" else PartialMethod
    return kind(passed.positional[0], passed.without_first())


@model("contextlib:contextmanager", "contextlib:asynccontextmanager")
def _context_manager(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return ManagerFunction(passed.get(0) or UNKNOWN)


@model("functools:wraps")
def _wraps(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return hooks.native(_wrapped, passed.get(0) or UNKNOWN)


def _wrapped(cx: Interpreter, face: Value, passed: Arguments) -> Value:
    target = passed.get(0) or UNKNOWN
    return target if isinstance(face, Unknown) or isinstance(target, Instance) else Wrapper(target, face)


@model("functools:update_wrapper")
def _update_wrapper(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return _wrapped(cx, passed.get(1, "wrapped") or UNKNOWN, passed)


@model("functools:singledispatch", "functools:singledispatchmethod")
def _single_dispatch(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return SingleDispatch(passed.get(0) or UNKNOWN)


@model("operator:itemgetter", "operator:attrgetter")
def _getter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not (passed.is_exact and passed.positional and isinstance(callee, Class)):
        return None
    return _calling(callee, hooks.native(_get_parts, callee.cls.name == "attrgetter", passed.positional))


def _calling(made: Class, function: Value) -> Value:
    return CallableObject(made.cls, function)


def _get_parts(cx: Interpreter, by_name: bool, keys: tuple[Value, ...], passed: Arguments) -> Value:
    owner = passed.get(0) or UNKNOWN
    parts = [
        cx.member(owner, text_of(key) or "") if by_name else subscripts.load(cx, owner, key) for key in keys
    ]
    return parts[0] if len(parts) == 1 else heap.new_tuple(cx, parts)


@model("operator:methodcaller")
def _method_caller(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    name = text_of(passed.get(0))
    if not name or not isinstance(callee, Class):
        return None
    return _calling(callee, hooks.native(_call_method, name, passed.without_first()))


def _call_method(cx: Interpreter, name: str, fixed: Arguments, passed: Arguments) -> Value:
    return cx.call(cx.member(passed.get(0) or UNKNOWN, name), fixed)


@model("types:MethodType")
def _method_type(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return Bound(*passed.positional) if len(passed.positional) == 2 else None
