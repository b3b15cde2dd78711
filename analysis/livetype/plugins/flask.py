"""Flask: what the workspace puts on `g` and on the app, and the parameters of a route."""

from __future__ import annotations

import re
from collections.abc import Iterable

import gast

from livetype.interp import hooks, instance_attributes, tabled
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading, stores
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names
from livetype.values.joins import join
from livetype.values.kinds import NEVER, UNKNOWN, Class, Function, Instance, Value, text_of

_GLOBALS, _APP = "flask:_AppCtxGlobals", "flask:Flask"  # These take any attribute.
_ROUTES = ("route", "get", "post", "put", "patch", "delete")
_RULE_VARIABLE = re.compile(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>")
_CONVERTERS = {
    "": "str", "string": "str", "path": "str", "any": "str", "int": "int", "float": "float",
    "uuid": "uuid.UUID",
}  # fmt: skip


class Flask(Plugin):
    plain_attributes = (_GLOBALS,)

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        label = _shared_class(cx, owner)
        if not label:
            return None
        if classes.lookup(cx, owner.cls, name):
            return described.modelled_method(cx, owner, name)
        if name.startswith("__") or any(
            next(instance_attributes.sites(cx, each, name), None)
            for each in classes.layout(cx, owner.cls).mro
        ):
            return None
        return stores.shared(cx, label, name)

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        return tabled.shared_names(cx, label) if (label := _shared_class(cx, owner)) else ()

    def attribute_definitions(
        self, cx: Interpreter, owner: Instance | Class, name: str
    ) -> Iterable[gast.AST]:
        label = _shared_class(cx, owner)
        if not label or tabled.shared_field(cx, label, name) is None:
            return ()
        return [target for target, _ in stores.assignments(cx, stores.may_be(cx, label), name)]

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        if formal.annotation is not None:
            return None
        if "after_request" in decorator_names(function.node) or "after_app_request" in decorator_names(
            function.node
        ):
            return cx.standard("flask.wrappers", "Response")
        for call in reading.decorator_calls(function.node, "errorhandler", "app_errorhandler"):
            caught = reading.evaluated(cx, function.frame, reading.argument(call, 0))
            return reading.instance_of(caught) or cx.standard("werkzeug.exceptions", "HTTPException")
        found = [
            described.spelt(cx, _CONVERTERS.get(converter, "Any"))
            for call in reading.decorator_calls(function.node, *_ROUTES)
            for converter, name in _RULE_VARIABLE.findall(reading.text(reading.argument(call, 0, "rule")))
            if name == formal.name
        ]
        return reading.or_default(cx, function, formal, join(found)) if found else None


PLUGIN = Flask()


def _shared_class(cx: Interpreter, owner: Instance | Class) -> str:
    labels = classes.layout(cx, owner.cls).labels if isinstance(owner, Instance) else ()
    return next((each for each in (_GLOBALS, _APP) if each in labels), "")


@model("flask:_AppCtxGlobals.get", "flask:_AppCtxGlobals.pop", "flask:_AppCtxGlobals.setdefault")
def _from_globals(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    name, default = text_of(passed.get(1, "name")), passed.get(2, "default")
    if default is None and not hooks.model_name(callee).endswith("pop"):
        default = cx.none
    held = stores.shared(cx, _GLOBALS, name) if name else None
    return join((held or UNKNOWN, reading.any_like(cx, default) if default else NEVER))


@model("flask:Flask.open_resource", "flask:Flask.open_instance_resource", "flask:Blueprint.open_resource")
def _open_resource(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    mode = text_of(passed.get(2, "mode") or cx.constant("rb"))
    return (
        None if mode is None else cx.standard("typing", "IO", cx.builtin("bytes" if "b" in mode else "str"))
    )
