"""Django REST framework: its own request, and the model and serializer of a generic view."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.described import Described
from livetype.plugins.django import declarations, fields, forms, plugin, views
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names
from livetype.values.kinds import UNKNOWN, Class, Function, Instance, Value, const_of

REQUEST = "rest_framework.request.Request"
_RESPONSE = "rest_framework.response.Response"
_GET_ITS_REQUEST = tuple(
    f"rest_framework:{name}"
    for name in (
        *("APIView", "ViewSetMixin", "BasePermission", "BaseAuthentication"),
        *("BaseFilterBackend", "BasePagination", "BaseThrottle"),
    )
)
_BEFORE_ITS_REQUEST = ("dispatch", "initialize_request", "setup")


def _serializer(cx: Interpreter, view: Value) -> Value:
    stated = reading.class_setting(cx, view.cls, "serializer_class") if isinstance(view, Instance) else None
    return reading.instance_of(stated) or described.spelt(cx, "rest_framework.serializers.Serializer")


class RestFramework(Described):
    variables: ClassVar = {**plugin.VARIABLES, "Serializer": _serializer}
    table: ClassVar = {
        "rest_framework:Request": {
            **dict.fromkeys(("query_params", "POST"), declarations.QUERY),
            "data": f"dict[str, Any] | {declarations.QUERY} | Any",
            "user": "User | django.contrib.auth.models.AnonymousUser",
            "FILES": declarations.FILES,
            "_request": declarations.REQUEST,
        },
        "rest_framework:Response": {"data": "Any"},
        "rest_framework:APIView": {"request": REQUEST},
        "rest_framework:ViewSetMixin": {"action": "str"},
        "rest_framework:GenericAPIView": {
            "get_object()": "Shown",
            **dict.fromkeys(("get_queryset()", "filter_queryset()"), "AllShown"),
            "paginate_queryset()": "list[Shown] | None",
            "get_serializer_class()": "type[Serializer]",
            "get_serializer_context()": "dict[str, Any]",
            "get_paginated_response()": _RESPONSE,
        },
        "rest_framework:Field": {"context": "dict[str, Any]"},
        "rest_framework:BaseSerializer": {
            "validated_data": "Cleaned",
            **dict.fromkeys(("instance", "save()"), "Edited"),
            "is_valid()": "bool",
        },
        "rest_framework:Serializer": {
            **dict.fromkeys(("data", "errors"), "rest_framework.utils.serializer_helpers.ReturnDict"),
            "to_representation()": "dict[str, Any]",
            **dict.fromkeys(("validate()", "to_internal_value()"), "Cleaned"),
        },
        "rest_framework:ModelSerializer": dict.fromkeys(("create()", "update()"), "Edited"),
        "rest_framework:ListSerializer": {
            "data": "rest_framework.utils.serializer_helpers.ReturnList",
            **dict.fromkeys(("validated_data", "save()"), "list[Any]"),
        },
        "rest_framework:APIClient": dict.fromkeys(
            ("get()", "post()", "put()", "patch()", "delete()", "options()"), "TestResponse"
        ),
    }

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        found = super().attribute(cx, owner, name)
        if found is None and _is_request(cx, owner) and not classes.lookup(cx, owner.cls, name):
            return cx.find_member(described.spelt(cx, declarations.REQUEST), name)
        return found

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        yield from super().attribute_names(cx, owner)
        wrapped = described.spelt(cx, declarations.REQUEST) if _is_request(cx, owner) else None
        if isinstance(wrapped, Instance):
            yield from cx.own_kinds(wrapped.cls)
            yield from plugin.PLUGIN.attribute_names(cx, wrapped)

    def instantiate(self, cx: Interpreter, made: Class, passed: Arguments) -> Value | None:
        return (
            _many(cx, passed)
            if reading.is_a(cx, made, "rest_framework:BaseSerializer") and cx.frame.kind != "class"
            else None
        )

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        if formal.annotation is not None or formal.kind in ("star", "double-star"):
            return None
        if formal.name == "request" and gets_its_request(cx, function):
            return described.spelt(cx, REQUEST)
        owner = reading.owner_of(cx, function)
        found = _of_method(cx, Instance(owner), function, formal.name) if owner else None
        return found if found and found is not UNKNOWN else plugin.PLUGIN.parameter(cx, function, formal)


PLUGIN = RestFramework()


def _is_request(cx: Interpreter, owner: Value) -> bool:
    return isinstance(owner, Instance) and reading.is_a(cx, owner, "rest_framework:Request")


def _of_method(cx: Interpreter, receiver: Instance, function: Function, name: str) -> Value | None:
    position = reading.position_of(function, name)
    if reading.is_a(cx, receiver, "rest_framework:GenericAPIView"):
        if name == "serializer":
            return _serializer(cx, receiver)
        return views.model_of(cx, receiver) if name in ("instance", "obj") else None
    if not reading.is_a(cx, receiver, "rest_framework:BaseSerializer"):
        return None
    verb, _, rest = function.name.partition("_")
    if name == "validated_data" or (function.name == "validate" and position == 0):
        return forms.cleaned_data(cx, receiver)
    if verb == "validate" and position == 0:
        entries = heap.entries_of(cx, forms.cleaned_data(cx, receiver))
        return dict(entries.pairs).get(cx.constant(rest)) if entries else None
    gets_a_row = function.name in ("update", "to_representation") or (
        verb == "get" and fields.field_named(cx, receiver.cls, rest)
    )
    return forms.model_of(cx, receiver) if gets_a_row and position == 0 else None


def gets_its_request(cx: Interpreter, function: Function) -> bool:
    owner = reading.owner_of(cx, function)
    if owner and classes.derives_from(cx, owner, *_GET_ITS_REQUEST):
        return function.name not in _BEFORE_ITS_REQUEST
    return not {"api_view", "action"}.isdisjoint(decorator_names(function.node))


def _many(cx: Interpreter, passed: Arguments) -> Value | None:
    many = const_of(passed.get(None, "many"))
    return described.spelt(cx, "rest_framework.serializers.ListSerializer") if many and many.value else None


@model("rest_framework:GenericAPIView.get_serializer")
def _get_serializer(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return _many(cx, passed) or _serializer(cx, passed.get(0) or UNKNOWN)
