"""Django's lazy objects and proxies, each of which is taken for what it stands for."""

from __future__ import annotations

from livetype.interp import hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.django import declarations
from livetype.plugins.registry import model
from livetype.types import type_expressions
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Value
from livetype.values.models import ClassMethod, PropertyObject

_HANDLED = {
    "django:ConnectionHandler": declarations.CONNECTION,
    "django:CacheHandler": "django.core.cache.backends.base.BaseCache",
}


@model("django:SimpleLazyObject")
def _lazy_object(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return cx.callback_result(passed.get(0, "func") or UNKNOWN, Arguments())


@model("django:lazy")
def _lazy(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    promised = [type_expressions.as_type(cx, each) for each in passed.positional[1:]]
    return hooks.native(_promised, join(promised)) if promised else None


def _promised(cx: Interpreter, result: Value, passed: Arguments) -> Value:
    return result


@model("django:classproperty")
def _class_property(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return ClassMethod(PropertyObject(passed.get(0, "method") or UNKNOWN))


@model("django:BaseConnectionHandler.__getitem__")
def _handled(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    found = (kind for label, kind in _HANDLED.items() if reading.is_a(cx, passed.get(0), label))
    return next((described.spelt(cx, kind) for kind in found), None)
