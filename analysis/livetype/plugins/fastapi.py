"""FastAPI: what `Depends` and the path give to parameters with no annotation, and what `state` holds."""

from __future__ import annotations

from collections.abc import Iterable

import gast

from livetype.interp import members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading, stores
from livetype.types import declared
from livetype.types.arguments import Formal
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Bound, Class, Function, Instance, Unknown, Value

_ROUTES = ("get", "post", "put", "patch", "delete", "head", "options", "api_route", "websocket")
_FROM_TEXT = ("Query", "Path", "Header", "Cookie", "Form")


class FastAPI(Plugin):
    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        is_stored = _is_state(cx, owner) and not name.startswith("_")
        return stores.stored(cx, stores.spelt_as("state"), name) if is_stored else None

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        return stores.stored_names(cx, "state") if _is_state(cx, owner) else ()

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        if not isinstance(declared.parameter_type(cx, function, formal), Unknown):
            return None
        marks = formal.annotation.slice if isinstance(formal.annotation, gast.Subscript) else None
        for mark in (formal.default, *getattr(marks, "elts", ())):
            if isinstance(mark, gast.Call) and last_name(mark) in ("Depends", "Security"):
                provider = reading.evaluated(cx, function.frame, reading.argument(mark, 0, "dependency"))
                if isinstance(provider, Instance):
                    return _called(cx, provider)
                return reading.provided_by(cx, provider) or UNKNOWN
            if isinstance(mark, gast.Call) and last_name(mark) in _FROM_TEXT:
                default = reading.argument(mark, 0, "default")
                if default is None or reading.literal(default) is ...:
                    return cx.builtin("str")
                return join(
                    (cx.builtin("str"), reading.any_like(cx, reading.evaluated(cx, function.frame, default)))
                )
        paths = [
            reading.text(reading.argument(each, 0, "path"))
            for each in reading.decorator_calls(function.node, *_ROUTES)
        ]
        is_in_path = any(f"{{{formal.name}}}" in each or f"{{{formal.name}:path}}" in each for each in paths)
        return cx.builtin("str") if is_in_path and formal.annotation is None else None


PLUGIN = FastAPI()


def _is_state(cx: Interpreter, owner: Value) -> bool:
    return isinstance(owner, Instance) and reading.is_a(cx, owner, "starlette:State")


def _called(cx: Interpreter, provider: Instance) -> Value:
    method = members.call_method(cx, provider)
    return (reading.provided_by(cx, method.function) if isinstance(method, Bound) else None) or UNKNOWN
