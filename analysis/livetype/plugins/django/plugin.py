"""Hands each question to the module that knows that part of Django."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

import gast

from livetype.interp import hooks, iteration
from livetype.interp.hooks import Names, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.described import Described
from livetype.plugins.django import declarations, forms, lookups, models, queries, querysets, settings, views
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments, Formal
from livetype.values.joins import join, widen
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Detail, Function, Instance, Value

# Django makes these lazily, from the settings.
_PROXIES = {
    ("django.conf", "settings"): "django.conf.LazySettings",
    ("django.db", "connection"): "django.db.backends.base.base.BaseDatabaseWrapper",
    ("django.core.cache", "cache"): "django.core.cache.backends.base.BaseCache",
    ("django.core.files.storage", "default_storage"): "django.core.files.storage.base.Storage",
    ("django.core.mail", "outbox"): "list[django.core.mail.message.EmailMessage]",  # Under the test runner.
    ("django.contrib.admin", "site"): "django.contrib.admin.sites.AdminSite",
}


class FromTestClient(Detail):
    """Marks a response that the test client has added to."""


def _user(cx: Interpreter, subject: Value) -> Value:
    found = settings.user_model(cx)
    return Instance(found) if found else UNKNOWN


def _item(cx: Interpreter, mapping: Value) -> Value:
    if reading.is_a(cx, mapping, "django:QueryDict"):
        return cx.builtin("str")
    return mapping.args[-1] if isinstance(mapping, Instance) and mapping.args else UNKNOWN


def _paged(cx: Interpreter, pages: Value) -> Value:
    return pages.args[0] if isinstance(pages, Instance) and pages.args else UNKNOWN


def _choice(cx: Interpreter, choices: Value) -> Value:
    return cx.member(reading.instance_of(choices) or UNKNOWN, "value")


def _test_client(cx: Interpreter, case: Value) -> Value:
    stated = reading.class_setting(cx, case.cls, "client_class") if isinstance(case, Instance) else None
    return reading.instance_of(stated) or UNKNOWN


def _test_response(cx: Interpreter, client: Value) -> Value:
    is_of_an_api = reading.is_a(cx, client, "rest_framework:APIClient")
    named = (
        ("rest_framework.response", "Response") if is_of_an_api else ("django.http.response", "HttpResponse")
    )
    return Instance(cx.class_named(*named), (), FromTestClient())


VARIABLES: dict[str, described.Variable] = {
    "Model": querysets.model_of,
    "Row": querysets.row_of,
    "Rows": querysets.queryset_of,
    "Narrowed": querysets.narrowed,
    "User": _user,
    "Item": _item,
    "Paged": _paged,
    "Choice": _choice,
    "Shown": views.model_of,
    "AllShown": lambda cx, view: querysets.queryset_of(cx, views.rows_of(cx, view)),
    "Form": views.form_of,
    "Cleaned": forms.cleaned_data,
    "Fields": forms.field_objects,
    "Edited": forms.model_of,
    "TestClient": _test_client,
    "TestResponse": _test_response,
}


class Django(Described):
    set_up_methods = ("setUpTestData",)
    table: ClassVar = declarations.CLASSES
    functions: ClassVar = declarations.FUNCTIONS
    variables: ClassVar = VARIABLES
    plain_attributes = (models.MODEL, "django:Form", "django:ModelForm")

    def may_make_up(self, cx: Interpreter, cls: ClassInfo, name: str) -> bool:
        return classes.derives_from(cx, cls, models.MODEL) and queries.may_be_added(cx, cls, name)

    def examine(self, cx: Interpreter, node: gast.Call, subject: Instance | Class, passed: Arguments) -> None:
        queries.examine(cx, node, subject)

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        return self._supplied(cx, owner, name) or super().attribute(cx, owner, name)

    def _supplied(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        labels = classes.layout(cx, owner.cls).labels
        if models.MODEL in labels:
            return models.attribute(cx, owner, name)
        if isinstance(owner, Class):
            if "django:Choices" in labels and name in declarations.CHOICE_LISTS:
                return self.spelt(cx, declarations.CHOICE_LISTS[name], owner)
            is_asked = name == "as_manager" and querysets.QUERYSET in labels
            return hooks.native(querysets.as_manager, owner) if is_asked else None
        if querysets.MANAGER in labels:
            return querysets.manager_attribute(cx, owner, name)
        if "django:LazySettings" in labels and name.isupper():
            return settings.setting(cx, name)
        if isinstance(owner.detail, FromTestClient) and name in declarations.ADDED_TO_RESPONSES:
            return described.spelt(cx, declarations.ADDED_TO_RESPONSES[name])
        return None

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        yield from super().attribute_names(cx, owner)
        labels = classes.layout(cx, owner.cls).labels
        if models.MODEL in labels:
            yield from models.attribute_names(cx, owner)
        elif isinstance(owner, Class):
            return
        elif querysets.MANAGER in labels:
            yield from querysets.manager_names(cx, owner)
        elif "django:LazySettings" in labels:
            yield from settings.setting_names(cx)
        elif isinstance(owner.detail, FromTestClient):
            yield from declarations.ADDED_TO_RESPONSES

    def attribute_definitions(
        self, cx: Interpreter, owner: Instance | Class, name: str
    ) -> Iterable[gast.AST]:
        if reading.is_a(cx, owner, "django:LazySettings"):
            return settings.definitions(cx, name)
        return models.definitions(cx, owner.cls, name) if reading.is_a(cx, owner, models.MODEL) else ()

    def variable(self, cx: Interpreter, module: str, name: str) -> Value | None:
        return described.spelt(cx, _PROXIES[module, name]) if (module, name) in _PROXIES else None

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        is_open = formal.annotation is None and formal.kind not in ("star", "double-star")
        found = views.parameter(cx, function, formal.name) if is_open else None
        return (
            join((found, cx.none))
            if found and formal.optional and reading.literal(formal.default) is None
            else found
        )

    def names_at(self, cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
        return lookups.names_at(cx, slot, typed, value_of)


PLUGIN = Django()


@model("django:MultiValueDict.get")
def _get(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    default = reading.any_like(cx, passed.get(2, "default") or cx.none)
    return join((_item(cx, passed.get(0) or UNKNOWN), default))


@model("django:Paginator")
def _paginator(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    item = iteration.some_element(cx, passed.get(0, "object_list") or UNKNOWN)
    return Instance(callee.cls, (widen(item),)) if isinstance(callee, Class) else None


@model("django:Page.__getitem__")
def _on_page(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return (
        cx.special(
            cx.builtin("list", _paged(cx, passed.get(0) or UNKNOWN)), "__getitem__", *passed.positional[1:]
        )
        or UNKNOWN
    )
