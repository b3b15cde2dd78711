"""Field names where Django takes them: `filter(author__name=`, `order_by("-date")`, `Q(`, `F("`."""

from __future__ import annotations

import gast

from livetype.interp.hooks import Names, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.django import fields, models, querysets
from livetype.values.kinds import ClassInfo, Instance, Value, options

_FILTERS = ("filter", "exclude", "get", "get_or_create", "update_or_create")
_WRITERS = ("create", "update")
_SHORTCUTS = ("get_object_or_404", "get_list_or_404")
_TAKE_NAMES = (
    "order_by", "values", "values_list", "only", "defer", "distinct", "select_related", "prefetch_related",
    "dates", "datetimes", "earliest", "latest", "bulk_update", "save", "refresh_from_db",
)  # fmt: skip
_EXPRESSIONS = (
    "F",
    "Q",
    "When",
    "Count",
    "Sum",
    "Avg",
    "Min",
    "Max",
    "Lower",
    "Upper",
    "Coalesce",
    "Prefetch",
)
OF_ANY_FIELD = ("exact", "in", "isnull", "gt", "gte", "lt", "lte", "range")
_OF_TEXT = (
    "iexact",
    "contains",
    "icontains",
    "startswith",
    "istartswith",
    "endswith",
    "iendswith",
    "regex",
    "iregex",
)
_OF_DATES = ("year", "iso_year", "quarter", "month", "week", "week_day", "iso_week_day", "day")
_OF_TIMES = ("hour", "minute", "second")
_LOOKUPS = {
    "CharField": _OF_TEXT, "TextField": _OF_TEXT, "DateField": _OF_DATES, "TimeField": _OF_TIMES,
    "DateTimeField": ("date", "time", *_OF_TIMES),
    "JSONField": ("contains", "contained_by", "has_key", "has_keys", "has_any_keys"),
}  # fmt: skip


def names_at(cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
    name = slot.name if slot.name in (*_FILTERS, *_TAKE_NAMES) else slot.name.removeprefix("a")
    is_filter = slot.kind == "keyword" and name in (*_FILTERS, *_SHORTCUTS, "Q", "When")
    takes_strings = (
        slot.kind == "argument" and name in (*_TAKE_NAMES, *_EXPRESSIONS) and name not in ("Q", "When")
    )
    is_written = slot.kind == "keyword" and (name in _WRITERS or name[:1].isupper())
    row = _model(cx, slot, value_of) if is_filter or takes_strings or is_written else None
    if not isinstance(row, Instance):
        return {}
    sign = "-" if name == "order_by" and typed.startswith("-") else ""
    *path, _ = typed.removeprefix(sign).split("__")
    found = _following(cx, row.cls, path, with_lookups=is_filter)
    if name == "prefetch_related" and not path:
        reverse = {each.accessor: each.field.target for each in fields.reverse_relations(cx, row.cls)}
        own = fields.fields_of(cx, row.cls)
        found = {each.name: each.target for each in own if each.is_a(cx, "RelatedField", "GenericForeignKey")}
        found.update(reverse)
    return {sign + "__".join([*path, each]): node for each, node in found.items()}


def _model(cx: Interpreter, slot: Slot, value_of: ValueOf) -> Value | None:
    if slot.name in _EXPRESSIONS:
        around = slot.outer
        while around and (around.name in _EXPRESSIONS or around.name == "Case"):
            around = around.outer
        return _model(cx, around, value_of) if around else None
    node = slot.node
    if not isinstance(node, gast.Call):
        return None
    subject = (
        reading.argument(node, 0)
        if slot.name in _SHORTCUTS
        else node.func
        if slot.name[:1].isupper()
        else slot.subject
    )
    return next(iter(options(querysets.model_of(cx, value_of(subject)))), None) if subject else None


def _following(
    cx: Interpreter, cls: ClassInfo, path: list[str], *, with_lookups: bool
) -> dict[str, gast.AST | None]:
    for index, name in enumerate(path):
        target = models.step(cx, cls, name)
        if target is None:
            if not with_lookups or name not in models.query_names(cx, cls):
                return {}
            field = fields.field_named(cx, cls, name) if index == len(path) - 1 else None
            own = (
                each for kind, listed in _LOOKUPS.items() if field and field.is_a(cx, kind) for each in listed
            )
            return dict.fromkeys((*OF_ANY_FIELD, *own))
        cls = target
    return models.query_names(cx, cls) | dict.fromkeys(("in", "isnull") if path and with_lookups else ())
