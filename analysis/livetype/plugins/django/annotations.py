"""What `annotate` adds to each row, and what `aggregate` gives."""

from __future__ import annotations

import gast

from livetype.interp import heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.django import fields, models, querysets
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, without_constants
from livetype.values.kinds import UNKNOWN, Class, Instance, Value

# An expression of any other class may state its `output_field`, in the call or in the class.
_LIKE_THEIR_ARGUMENT = ("django:F", "django:Max", "django:Min", "django:Sum")


def _result(cx: Interpreter, row: Value, node: gast.expr) -> Value:
    """A live expression does not show its arguments, so they are read from the call."""
    made = reading.evaluated(cx, cx.frame, node.func) if isinstance(node, gast.Call) else None
    if not isinstance(node, gast.Call) or not isinstance(made, Class):
        return UNKNOWN
    label, first = classes.label_of(made.cls), reading.argument(node, 0)
    stated = reading.argument(node, 1 if label in ("django:Cast", "django:Value") else None, "output_field")
    field = reading.evaluated(cx, cx.frame, stated) if stated else None
    field = field or reading.class_setting(cx, made.cls, "output_field")
    if isinstance(field, Instance) and reading.is_a(cx, field, "django:Field"):
        return fields.plain_value(cx, field.cls)
    if label == "django:Value" and isinstance(first, gast.Constant):
        return without_constants(cx.constant(first.value))
    source = models.column(cx, row, reading.text(first))
    if label == "django:Avg" and source is cx.builtin("int"):
        source = cx.builtin("float")
    elif label not in (*_LIKE_THEIR_ARGUMENT, "django:Avg"):
        return UNKNOWN
    is_always_there = label == "django:F" or reading.argument(node, None, "default") or source is UNKNOWN
    return source if is_always_there else join((source, cx.none))  # There may be nothing to aggregate.


def _columns(cx: Interpreter, row: Value, passed: Arguments) -> dict[str, Value]:
    """An aggregate that is given no name is named as `price__max`."""
    node = cx.node
    if not isinstance(node, gast.Call) or len(node.args) + len(node.keywords) != len(passed.values()) - 1:
        return {name: UNKNOWN for name, _ in passed.keywords}
    named = {
        f"{reading.text(reading.argument(each, 0))}__{value.cls.name.lower()}": each
        for each, value in zip(node.args, passed.positional[1:], strict=False)
        if isinstance(each, gast.Call) and isinstance(value, Instance)
    }
    listed = {**named, **{each.arg: each.value for each in node.keywords if each.arg}}
    return {name: _result(cx, row, each) for name, each in listed.items()}


@model(f"{querysets.QUERYSET}.annotate", f"{querysets.QUERYSET}.extra")
def _annotate(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """Each is a further attribute of a model, key after `values`, or item after `values_list`."""
    rows = querysets.narrowed(cx, passed.get(0) or UNKNOWN)
    whole, row = querysets.model_of(cx, rows), querysets.row_of(cx, rows)
    items, entries = heap.items_of(cx, row), heap.entries_of(cx, row)
    is_extra = hooks.model_name(callee).endswith(".extra")
    added = {} if is_extra else _columns(cx, whole, passed)
    if items is not None:
        is_known = passed.is_exact and not is_extra and len(added) == len(passed.values()) - 1
        row = heap.new_tuple(cx, [*items, *added.values()]) if is_known else cx.builtin("tuple", UNKNOWN)
    elif entries is not None:
        row = described.open_mapping(cx, [*entries.pairs, *((cx.constant(k), v) for k, v in added.items())])
    if not isinstance(rows, Instance):
        return rows
    if isinstance(whole, Instance) and added:
        columns = tuple((models.annotations_of(whole) | added).items())
        whole = Instance(whole.cls, (), models.Annotated(columns))
    return Instance(rows.cls, (whole, row) if len(rows.args) > 1 else (whole,))


@model(f"{querysets.QUERYSET}.aggregate")
def _aggregate(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    added = _columns(cx, querysets.model_of(cx, passed.get(0)), passed)
    return described.open_mapping(cx, [(cx.constant(name), value) for name, value in added.items()])
