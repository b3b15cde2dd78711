"""What Django passes to views, admin classes, signal receivers and migrations."""

from __future__ import annotations

import gast

from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.django import forms, querysets
from livetype.syntax.nodes import walk
from livetype.syntax.paths import class_around
from livetype.types import classes
from livetype.types.declarations import decorator_names, last_name
from livetype.values.kinds import UNKNOWN, Function, Instance, Value

_IN_METHODS = {
    "django:BaseCommand": {"parser": "django.core.management.base.CommandParser"},
    "django:MiddlewareMixin": {"response": "django.http.response.HttpResponse"},
    "django:BaseModelAdmin": {"form": "django.forms.models.ModelForm", "db_field": "django.db.models.Field"},
}
_IN_MIGRATIONS = {
    "apps": "django.db.migrations.state.StateApps",
    "schema_editor": "django.db.backends.base.schema.BaseDatabaseSchemaEditor",
}
_CONVERTERS = {"int": "int", "uuid": "uuid.UUID", "str": "str", "slug": "str", "path": "str"}
_OF_A_ROW = ("django:BaseModelAdmin", "django:SingleObjectMixin", "django:Sitemap")


def model_of(cx: Interpreter, view: Value) -> Value:
    """For a generic view or an admin class."""
    if not isinstance(view, Instance):
        return UNKNOWN
    for name in ("model", "queryset"):
        if isinstance(row := querysets.model_of(cx, reading.class_setting(cx, view.cls, name)), Instance):
            return row
    for name in ("form_class", "serializer_class", "form"):
        form = reading.instance_of(reading.class_setting(cx, view.cls, name))
        if form and isinstance(row := forms.model_of(cx, form), Instance):
            return row
    return _registered(cx, view)


def rows_of(cx: Interpreter, view: Value) -> Value:
    """Its own queryset, which may be of a custom class, or else its model."""
    stated = reading.class_setting(cx, view.cls, "queryset") if isinstance(view, Instance) else None
    return stated if stated and reading.is_a(cx, stated, querysets.QUERYSET) else model_of(cx, view)


def _registered(cx: Interpreter, admin: Instance) -> Value:
    """By `@admin.register(Model)`, or by `site.register(Model, Admin)` in the same file."""
    frame = admin.cls.frame
    if frame is None or frame.parent is None or not admin.cls.in_workspace:
        return UNKNOWN
    if not reading.is_a(cx, admin, "django:BaseModelAdmin"):
        return UNKNOWN
    for statement in reading.statements_with(frame.tree.body, admin.cls.name):
        calls = (
            reading.decorator_calls(statement, "register")
            if getattr(statement, "name", "") == admin.cls.name
            else []
        )
        match statement:
            case gast.Expr(value=gast.Call(args=[_, gast.Name(id=admin.cls.name)]) as call) if (
                last_name(call) == "register"
            ):
                calls = [call]
        for call in calls:
            return querysets.model_of(cx, reading.evaluated(cx, frame.parent, reading.argument(call, 0)))
    return UNKNOWN


def form_of(cx: Interpreter, view: Value) -> Value:
    stated = reading.class_setting(cx, view.cls, "form_class") if isinstance(view, Instance) else None
    is_of_a_model = reading.is_a(cx, view, "django:ModelFormMixin")
    return reading.instance_of(stated) or cx.standard(
        "django.forms", "ModelForm" if is_of_a_model else "Form"
    )


def is_anothers(function: Function) -> bool:
    """Whether its `request` is pytest's, or REST framework's."""
    return function.name.startswith("test") or not {"fixture", "api_view"}.isdisjoint(
        decorator_names(function.node)
    )


def parameter(cx: Interpreter, function: Function, name: str) -> Value | None:
    if name == "request" and not is_anothers(function):
        return described.spelt(cx, "django.http.request.HttpRequest")
    for call in reading.decorator_calls(function.node, "receiver"):
        sender = reading.evaluated(cx, function.frame, reading.argument(call, None, "sender"))
        if name in ("sender", "instance") and reading.is_a(cx, sender, "django:Model"):
            return sender if name == "sender" else reading.instance_of(sender)
        if name in ("created", "raw"):
            return cx.builtin("bool")
    if owner := reading.owner_of(cx, function):
        return _of_method(cx, Instance(owner), function, name) or url_parameter(cx, function, name)
    if name in _IN_MIGRATIONS and "RunPython" in function.frame.tree.text:
        return described.spelt(cx, _IN_MIGRATIONS[name])
    return url_parameter(cx, function, name)


def _of_method(cx: Interpreter, receiver: Instance, function: Function, name: str) -> Value | None:
    for label in classes.layout(cx, receiver.cls).labels & _IN_METHODS.keys():
        if spelling := _IN_METHODS[label].get(name):
            return described.spelt(cx, spelling)
    if name == "form" and reading.is_a(cx, receiver, "django:FormMixin"):
        return form_of(cx, receiver)
    if name == "queryset" and classes.layout(cx, receiver.cls).packages:
        return querysets.queryset_of(cx, model_of(cx, receiver))
    if name in ("obj", "instance") and reading.is_a(cx, receiver, *_OF_A_ROW):
        row = model_of(cx, receiver)
        return row if isinstance(row, Instance) else None
    return None


def url_parameter(cx: Interpreter, function: Function, name: str) -> Value | None:
    """From the `path("<int:year>/", view)` that leads to it."""
    holder = class_around(function.node)
    view = holder.name if holder else function.name
    if "request" not in (each.id for each in function.node.args.args):
        return None
    for source in reading.sources_with(cx, f"{name}>"):
        for node in (node for each in reading.statements_with(source.tree.body, view) for node in walk(each)):
            match node:
                case gast.Call(args=[route, target, *_]) if last_name(node) in ("path", "re_path"):
                    if any(last_name(each) == view for each in walk(target)):
                        before, found, _ = reading.text(route).partition(f"{name}>")
                        converter = (
                            "str" if before.endswith("<") else before.rpartition("<")[2].removesuffix(":")
                        )
                        if found and converter in _CONVERTERS:
                            return described.spelt(cx, _CONVERTERS[converter])
    return None
