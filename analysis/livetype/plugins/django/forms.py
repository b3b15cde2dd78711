"""What a form's fields are, and what they give once cleaned."""

from __future__ import annotations

from collections.abc import Iterator

from livetype.interp import heap, iteration
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.django import fields, models, querysets
from livetype.plugins.django.fields import DeclaredField
from livetype.types import classes
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, ClassInfo, Instance, Value, options, text_of


def model_of(cx: Interpreter, form: Value) -> Value:
    """For a form or a serializer."""
    stated = reading.class_setting(cx, form.cls, "Meta", "model") if isinstance(form, Instance) else None
    return querysets.model_of(cx, stated)


def _from_model(cx: Interpreter, form: Instance) -> Iterator[tuple[str, Value]]:
    row = model_of(cx, form)
    if not isinstance(row, Instance):
        return
    listed, left_out = (
        [text_of(each) for each in heap.items_of(cx, reading.class_setting(cx, form.cls, "Meta", key)) or ()]
        for key in ("fields", "exclude")
    )
    for field in fields.fields_of(cx, row.cls):
        if (field.name in listed or not listed) and field.name not in left_out:
            value = models.attribute(cx, row, field.name) or UNKNOWN
            if field.is_a(cx, "FileField"):
                value = fields.plain_value(cx, field.kind)
            elif field.is_a(cx, "ManyToManyField"):
                value = _several(cx, form.cls, value)
            yield field.name, value


def _several(cx: Interpreter, form: ClassInfo, rows: Value) -> Value:
    if classes.derives_from(cx, form, "django:BaseForm"):
        return querysets.queryset_of(cx, rows)
    return cx.builtin("list", querysets.model_of(cx, rows))


def _chosen(cx: Interpreter, field: DeclaredField) -> Value:
    """A serializer gives back the choice's own key, where a form gives its text."""
    plain = fields.plain_value(cx, field.kind)
    if plain is UNKNOWN:
        return plain
    choices = options(iteration.some_element(cx, field.option(cx, 0, "choices") or UNKNOWN))
    key = reading.any_like(cx, join((heap.items_of(cx, each) or [each])[0] for each in choices))
    if not classes.derives_from(cx, field.kind, "rest_framework:MultipleChoiceField"):
        return key
    return join(cx.builtin(each, key) for each in ("list", "set"))  # It depends on the version.


def _cleaned(cx: Interpreter, form: ClassInfo, field: DeclaredField) -> Value:
    is_many = reading.is_switched_on(field.call, "many") or field.is_a(cx, "ModelMultipleChoiceField")
    if field.is_a(cx, "ModelChoiceField") or classes.derives_from(
        cx, field.kind, "rest_framework:RelatedField"
    ):
        rows = field.option(cx, 0, "queryset") or UNKNOWN
        value = _several(cx, form, rows) if is_many else querysets.model_of(cx, rows)
    elif classes.derives_from(cx, field.kind, "rest_framework:ChoiceField"):
        value = _chosen(cx, field)
    else:
        value = cx.builtin("list", UNKNOWN) if is_many else fields.plain_value(cx, field.kind)
    is_optional = reading.literal(reading.argument(field.call, None, "required")) is False
    has_own_blank = is_many or field.is_a(cx, "CharField", "BooleanField") or not field.is_a(cx, "Field")
    is_blank_none = is_optional and not has_own_blank and value is not cx.builtin("str")
    return (
        join((value, cx.none)) if is_blank_none or reading.is_switched_on(field.call, "allow_null") else value
    )


def cleaned_data(cx: Interpreter, form: Value) -> Value:
    found: dict[str, Value] = {}
    if isinstance(form, Instance):
        found = dict(_from_model(cx, form))
        found |= {each.name: _cleaned(cx, form.cls, each) for each in fields.fields_of(cx, form.cls)}
    return described.open_mapping(cx, [(cx.constant(name), value) for name, value in found.items()])


def field_objects(cx: Interpreter, form: Value) -> Value:
    base = cx.standard("django.forms.fields", "Field")
    found: dict[str, Value] = {}
    if isinstance(form, Instance):
        found = {name: base for name, _ in _from_model(cx, form)}
        found |= {each.name: Instance(each.kind) for each in fields.fields_of(cx, form.cls)}
    listed = described.open_mapping(cx, [(cx.constant(name), value) for name, value in found.items()])
    return Instance(listed.cls, (cx.builtin("str"), base), listed.detail)
