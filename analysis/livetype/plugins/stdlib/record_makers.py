"""The decorators and functions that make record classes, and those that copy records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from livetype.interp import (
    class_bodies,
    heap,
    hooks,
    iteration,
    records,
)
from livetype.interp.hooks import Plugin, RecordStyle
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.plugins.stdlib import copies
from livetype.types import generics, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.held_arguments import FieldSpecifier
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Instance,
    Items,
    Value,
    is_none,
    text_of,
)

_DATACLASS = RecordStyle("dataclass")


class Standard(Plugin):
    record_decorators: ClassVar = {"dataclasses:dataclass": _DATACLASS}
    left_to_subclasses: ClassVar = {"ast:NodeVisitor": "visit_"}


PLUGIN = Standard()


@model("dataclasses:dataclass")
def _dataclass(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if isinstance(made := passed.get(0), Class):
        records.mark(cx, made.cls, _DATACLASS)
    return made


@model("dataclasses:field")
def field(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return FieldSpecifier(passed)


def make_record(
    cx: Interpreter,
    passed: Arguments,
    bases: list[Value],
    types: Mapping[str, Value],
    values: Mapping[str, Value],
    style: RecordStyle | None = None,
) -> Class:
    made = class_bodies.synthesize_class(
        cx, text_of(passed.get(0, "typename")) or "Record", bases, values, types
    )
    if style:
        records.mark(cx, made.cls, style)
    return made


def types_of(cx: Interpreter, rows: Mapping[str, tuple[Value, ...]]) -> dict[str, Value]:
    return {name: type_expressions.as_type(cx, rest[0]) if rest else UNKNOWN for name, rest in rows.items()}


def bases_of(cx: Interpreter, given: Value | None) -> list[Value]:
    listed = heap.items_of(cx, given) or ([] if given is None or is_none(given) else [given])
    return [each if isinstance(each, Class) else UNKNOWN for each in listed if not isinstance(each, Instance)]


@model("collections:namedtuple", "typing:NamedTuple")
def _named_tuple(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    rows = iteration.rows_of(cx, passed.get(1, "field_names"))
    if rows is None or passed.get(None, "rename") is not None:
        return make_record(cx, passed, [Class(cx.builtin("tuple").cls), UNKNOWN], {}, {})
    defaults = heap.items_of(cx, passed.get(None, "defaults")) or ()
    values = dict(zip(reversed(rows), reversed(defaults), strict=False))
    return make_record(
        cx, passed, [Class(cx.class_named("typing", "NamedTuple"))], types_of(cx, rows), values
    )


@model("typing:TypedDict")
def _typed_dict(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    rows = iteration.rows_of(cx, passed.get(1)) or {}
    return make_record(cx, passed, [Class(cx.class_named("typing", "_TypedDict"))], types_of(cx, rows), {})


@model("dataclasses:make_dataclass")
def _make_dataclass(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    rows = iteration.rows_of(cx, passed.get(1, "fields"))
    if rows is None:
        return None
    values = {name: rest[1] for name, rest in rows.items() if len(rest) > 1}
    return make_record(
        cx, passed, bases_of(cx, passed.get(None, "bases")), types_of(cx, rows), values, _DATACLASS
    )


@model("dataclasses:replace", "typing:NamedTuple._replace", "copy:replace")
def replace_fields(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    original = passed.get(0)
    if not isinstance(original, Instance):
        return original
    if not passed.is_exact or not (original.address or isinstance(original.detail, Items)):
        return Instance(original.cls, original.args)
    listed = records.fields(cx, original.cls)
    changes = {
        each.name: each.holding(cx, value) for each in listed if (value := passed.get(None, each.parameter))
    }
    if isinstance(original.detail, Items):
        items = [
            changes.get(each.name, old) for each, old in zip(listed, original.detail.values, strict=False)
        ]
        return Instance(original.cls, original.args, Items(tuple(items)))
    made = copies.shallow(cx, original)
    for name, value in changes.items():
        heap.set_field(cx, made, name, value)
    records.finish(cx, made)
    return made


@model("dataclasses:asdict", "typing:NamedTuple._asdict")
def _as_dict(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    record = passed.get(0)
    if not isinstance(record, Instance) or not (listed := records.fields(cx, record.cls)):
        return None
    values = [cx.member(record, each.name) for each in listed]
    if hooks.model_name(callee).startswith("dataclasses"):  # It copies, and turns inner records into dicts.
        values = [UNKNOWN if _may_hold_a_record(cx, each) else copies.deep(cx, each) for each in values]
    return heap.new_mapping(cx, list(zip((cx.constant(each.name) for each in listed), values, strict=True)))


def _may_hold_a_record(cx: Interpreter, value: Value) -> bool:
    return generics.mentions_workspace(heap.detach(cx, value))


@model("typing:Mapping.get", "typing:_TypedDict.pop", "typing:_TypedDict.setdefault")
def _typed_dict_get(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    record, key = passed.get(0), passed.get(1)
    found = records.typed_dict_item(cx, record, key) if isinstance(record, Instance) and key else None
    if found and isinstance(record, Instance):
        listed = records.fields(cx, record.cls)
        if any(each.name == text_of(key) and records.is_required(cx, each) for each in listed):
            return found
    default = passed.get(2) or (cx.none if hooks.model_name(callee).endswith("get") else found)
    return join((found, default)) if found and default else None
