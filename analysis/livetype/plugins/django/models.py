"""The members that Django's metaclass gives a model, and the names that its queries take."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.interp import heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.django import fields, querysets, settings
from livetype.plugins.django.fields import DeclaredField
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Detail, Instance, Value, const_of, text_of

MODEL = "django:Model"
_OF_THE_CLASS = {
    "_meta": "django.db.models.options.Options",
    "DoesNotExist": "type[django.core.exceptions.ObjectDoesNotExist]",
    "MultipleObjectsReturned": "type[django.core.exceptions.MultipleObjectsReturned]",
}
_FILES = {"ImageField": "ImageFieldFile", "FileField": "FieldFile"}
MAX_KEY_HOPS = 4  # A primary key may itself be a relation.


class Annotated(Detail):
    """Of a row, what its query has added to the model's own fields."""

    columns: tuple[tuple[str, Value], ...]


def annotations_of(row: Value) -> dict[str, Value]:
    return dict(row.detail.columns) if isinstance(row, Instance) and isinstance(row.detail, Annotated) else {}


def attribute(cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
    cls = owner.cls
    if added := annotations_of(owner).get(name):
        return added
    member = classes.lookup(cx, cls, name)
    if name in _OF_THE_CLASS and not (member and member.owner.in_workspace):
        return described.spelt(cx, _OF_THE_CLASS[name])
    is_supplied = member is None or member.owner.name == "Model"
    if name in ("_default_manager", "_base_manager") or (name == "objects" and is_supplied):
        return querysets.default_manager(cx, cls)
    if found := querysets.manager_named(cx, cls, name):
        return found
    if isinstance(owner, Class):
        return None
    if name == "pk" or (name == "id" and is_supplied):
        return _key(cx, cls, 0)
    if member is None:
        return _derived(cx, cls, name)
    field = fields.field_named(cx, cls, name)
    return _value(cx, cls, field) if field else None


def _key(cx: Interpreter, cls: ClassInfo | None, hops: int) -> Value:
    if cls is None or hops > MAX_KEY_HOPS:
        return UNKNOWN
    for field in fields.fields_of(cx, cls):
        if reading.is_switched_on(field.call, "primary_key"):
            if field.is_a(cx, "ForeignKey"):
                return _key(cx, fields.related_model(cx, field, cls), hops + 1)
            return fields.plain_value(cx, field.kind)
    return cx.builtin("int")


def _or_none(cx: Interpreter, field: DeclaredField, value: Value) -> Value:
    return join((value, cx.none)) if reading.is_switched_on(field.call, "null") else value


def _value(cx: Interpreter, cls: ClassInfo, field: DeclaredField) -> Value:
    if field.is_a(cx, "GenericForeignKey"):
        return join((cx.standard("django.db.models", "Model"), UNKNOWN))
    if field.is_a(cx, "RelatedField"):
        target = fields.related_model(cx, field, cls)
        if field.is_a(cx, "ManyToManyField", "GenericRelation"):
            return querysets.related_manager(cx, target)
        return _or_none(cx, field, Instance(target) if target else UNKNOWN)
    if kind := next((kind for name, kind in _FILES.items() if field.is_a(cx, name)), None):
        return cx.standard("django.db.models.fields.files", kind)
    return _or_none(cx, field, fields.plain_value(cx, field.kind))


def _derived_names(cx: Interpreter, field: DeclaredField) -> Iterator[str]:
    if field.is_a(cx, "ForeignKey"):
        yield f"{field.name}_id"
    if reading.argument(field.call, None, "choices") is not None:
        yield f"get_{field.name}_display"
    if field.is_a(cx, "DateField") and not reading.is_switched_on(field.call, "null"):
        yield from (f"get_next_by_{field.name}", f"get_previous_by_{field.name}")


def _derived(cx: Interpreter, cls: ClassInfo, name: str) -> Value | None:
    if name.startswith("_"):
        return None
    for field in fields.fields_of(cx, cls) if name.endswith("_id") or name.startswith("get_") else ():
        if name in _derived_names(cx, field):
            if name == f"{field.name}_id":
                target = (
                    None
                    if reading.argument(field.call, None, "to_field")
                    else fields.related_model(cx, field, cls)
                )
                return _or_none(cx, field, _key(cx, target, 0))
            return hooks.native(_gives, cx.builtin("str") if name.endswith("_display") else Instance(cls))
    for each in fields.reverse_relations(cx, cls, name):
        if each.accessor == name:
            is_single = each.field.is_a(cx, "OneToOneField")
            return Instance(each.model) if is_single else querysets.related_manager(cx, each.model)
    return None


def _gives(cx: Interpreter, result: Value, passed: Arguments) -> Value:
    return result


def attribute_names(cx: Interpreter, owner: Instance | Class) -> Iterator[str]:
    yield from (*_OF_THE_CLASS, "_default_manager", "_base_manager", *annotations_of(owner))
    if isinstance(owner, Class) and not any(querysets.declared_managers(cx, owner.cls)):
        yield "objects"
    listed = fields.fields_of(cx, owner.cls)
    if not any(reading.is_switched_on(each.call, "primary_key") for each in listed):
        yield "id"
    yield from (name for each in listed for name in _derived_names(cx, each))
    yield from (each.accessor for each in fields.reverse_relations(cx, owner.cls))


def definitions(cx: Interpreter, cls: ClassInfo, name: str) -> Iterator[gast.AST]:
    """The field that an added member comes from."""
    yield from (each.target for each in fields.fields_of(cx, cls) if name in _derived_names(cx, each))
    yield from (
        each.field.target for each in fields.reverse_relations(cx, cls, name) if each.accessor == name
    )


def query_names(cx: Interpreter, cls: ClassInfo) -> dict[str, gast.AST | None]:
    found: dict[str, gast.AST | None] = {"pk": None}
    listed = fields.fields_of(cx, cls)
    if not any(reading.is_switched_on(each.call, "primary_key") for each in listed):
        found["id"] = None
    for field in listed:
        found[field.name] = field.target
        if field.is_a(cx, "ForeignKey"):
            found[f"{field.name}_id"] = field.target
    return found | {each.query_name: each.field.target for each in fields.reverse_relations(cx, cls)}


def step(cx: Interpreter, cls: ClassInfo, name: str) -> ClassInfo | None:
    """The model that one part of `author__name` leads to."""
    if field := fields.field_named(cx, cls, name):
        return fields.related_model(cx, field, cls) if field.is_a(cx, "RelatedField") else None
    return next((each.model for each in fields.reverse_relations(cx, cls) if each.query_name == name), None)


def column(cx: Interpreter, row: Value, path: str | None) -> Value:
    """What a query gives for `author__name`."""
    if added := annotations_of(row).get(path or ""):
        return added
    *through, last = (path or "").split("__")
    cls = row.cls if isinstance(row, Instance) else None
    for name in through:
        cls = step(cx, cls, name) if cls else None
    if cls is None or not last:
        return UNKNOWN
    if target := step(cx, cls, last):
        return _key(cx, target, 0)
    field = fields.field_named(cx, cls, last)
    if field and field.is_a(cx, "FileField"):
        return cx.builtin("str")
    return attribute(cx, Instance(cls), last) or UNKNOWN


def with_rows(cx: Interpreter, rows: Value | None, row: Value) -> Value | None:
    return Instance(rows.cls, (querysets.model_of(cx, rows), row)) if isinstance(rows, Instance) else None


@model(f"{querysets.QUERYSET}.values")
def _values(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    row = querysets.model_of(cx, passed.get(0))
    names = [text_of(each) for each in passed.positional[1:]]
    if not names and not passed.keywords and isinstance(row, Instance):
        names = [name for name in query_names(cx, row.cls) if name != "pk" and not step(cx, row.cls, name)]
        names += annotations_of(row)
    pairs: list[tuple[Value, Value]] = [(cx.constant(name), column(cx, row, name)) for name in names if name]
    pairs += [(cx.constant(name), UNKNOWN) for name, _ in passed.keywords]
    return with_rows(cx, passed.get(0), described.open_mapping(cx, pairs))


@model(f"{querysets.QUERYSET}.values_list")
def _values_list(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    row = querysets.model_of(cx, passed.get(0))
    columns = [column(cx, row, text_of(each)) for each in passed.positional[1:]]
    flat = const_of(passed.get(None, "flat"))
    if flat and flat.value:
        return with_rows(cx, passed.get(0), columns[0] if columns else UNKNOWN)
    if passed.get(None, "named"):
        return with_rows(cx, passed.get(0), UNKNOWN)
    is_listed = columns and passed.star is None
    return with_rows(
        cx, passed.get(0), heap.new_tuple(cx, columns) if is_listed else cx.builtin("tuple", UNKNOWN)
    )


@model("django:Apps.get_model")
def _get_model(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    parts = [text_of(each) for each in passed.values()[1:3]]
    is_spelt = parts and None not in parts and passed.is_exact
    is_historical = reading.is_a(
        cx, passed.get(0), "django:StateApps"
    )  # Its models have a migration's fields.
    is_current = is_spelt and not is_historical
    found = settings.model_named(cx, ".".join(filter(None, parts))) if is_current else None
    return Class(found) if found else join((Class(cx.class_named("django.db.models", "Model")), UNKNOWN))
