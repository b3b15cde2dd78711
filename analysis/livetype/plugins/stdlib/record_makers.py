"""The decorators and functions that make record classes, and those that copy records."""

from __future__ import annotations

from collections.abc import Mapping

import gast

from livetype.interp import calls, definitions, expressions, heap, iteration, members, records
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.plugins.stdlib import copies
from livetype.types import declared, generics, type_expressions
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Instance,
    Items,
    Special,
    Value,
    is_none,
    text_of,
)

_STYLES = {"dataclasses:dataclass": "dataclass", "pydantic:dataclass": "model", "flax:dataclass": "model"}
_PLAIN_FIELD = Special("field", (Arguments(),))


def mark_if_record(cx: Interpreter, decorator: gast.AST | None, made: Class) -> bool:
    if not isinstance(decorator, gast.expr):
        return False
    # A live decorator is an anonymous closure, so its declaration is asked instead.
    with cx.inside(cx.frame, static=True):
        maker = type_expressions.reference(
            cx, decorator.func if isinstance(decorator, gast.Call) else decorator
        )
    name = calls.model_name(maker)
    chosen = next(
        filter(None, (records.transform_of(each.node) for each in declared.overloads_of(maker))), None
    )
    if name in _STYLES or name in ("attr:attrs", "attr:define", "attr:frozen", "attr:mutable"):
        chosen = records.Options(_STYLES.get(name, "attrs"))
    if chosen is not None:
        given = expressions.call_arguments(cx, decorator) if isinstance(decorator, gast.Call) else Arguments()
        records.mark(cx, made.cls, _with_switches(chosen, given))
    return chosen is not None


def _with_switches(defaults: records.Options, given: Arguments) -> records.Options:
    keyword_only = records.is_true(given.get(None, "kw_only"), defaults.keyword_only)
    makes_init = records.is_true(given.get(None, "init"), True)
    return records.Options(defaults.style, keyword_only, makes_init, records.are_switches_known(given))


@model("dataclasses:dataclass")
def _dataclass(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if isinstance(made := passed.get(0), Class):
        records.mark(cx, made.cls, records.Options("dataclass"))
    return made


@model(
    "dataclasses:field", "attr:attrib", "attr:field", "pydantic:Field", "pydantic:PrivateAttr", "flax:field"
)
def _field(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return Special("field", (passed,))


@model("attr:Factory")
def _factory(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return Special("factory", (passed.get(0, "factory") or UNKNOWN,))


def rows_of(cx: Interpreter, listing: Value | None) -> dict[str, tuple[Value, ...]] | None:
    """Field names with whatever follows each, from a string, a sequence or a dict."""
    if (text := text_of(listing)) is not None:
        return dict.fromkeys(text.replace(",", " ").split(), ())
    entries = heap.entries_of(cx, listing)
    items = iteration.exact_items(cx, listing) if listing else None
    rows = entries.pairs if entries else [heap.items_of(cx, each) or (each,) for each in items or ()]
    names = [text_of(row[0]) for row in rows]
    if items is None or None in names:
        return None
    return {name: tuple(row[1:]) for name, row in zip(names, rows, strict=True) if name}


def _record(
    cx: Interpreter,
    passed: Arguments,
    bases: list[Value],
    types: Mapping[str, Value],
    values: Mapping[str, Value],
    style: str = "",
) -> Class:
    made = definitions.synthesize_class(
        cx, text_of(passed.get(0, "typename")) or "Record", bases, values, types
    )
    if style:
        records.mark(cx, made.cls, records.Options(style))
    return made


def _types(cx: Interpreter, rows: Mapping[str, tuple[Value, ...]]) -> dict[str, Value]:
    return {name: type_expressions.as_type(cx, rest[0]) if rest else UNKNOWN for name, rest in rows.items()}


def _bases(cx: Interpreter, given: Value | None) -> list[Value]:
    listed = heap.items_of(cx, given) or ([] if given is None or is_none(given) else [given])
    return [each if isinstance(each, Class) else UNKNOWN for each in listed if not isinstance(each, Instance)]


@model("collections:namedtuple", "typing:NamedTuple")
def _named_tuple(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    rows = rows_of(cx, passed.get(1, "field_names"))
    if rows is None or passed.get(None, "rename") is not None:
        return _record(cx, passed, [Class(cx.builtin("tuple").cls), UNKNOWN], {}, {})
    defaults = heap.items_of(cx, passed.get(None, "defaults")) or ()
    values = dict(zip(reversed(rows), reversed(defaults), strict=False))
    return _record(cx, passed, [Class(cx.class_named("typing", "NamedTuple"))], _types(cx, rows), values)


def typed_dict(cx: Interpreter, passed: Arguments) -> Value:
    rows = rows_of(cx, passed.get(1)) or {}
    return _record(cx, passed, [Class(cx.class_named("typing", "_TypedDict"))], _types(cx, rows), {})


@model("dataclasses:make_dataclass")
def _make_dataclass(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    rows = rows_of(cx, passed.get(1, "fields"))
    if rows is None:
        return None
    values = {name: rest[1] for name, rest in rows.items() if len(rest) > 1}
    return _record(cx, passed, _bases(cx, passed.get(None, "bases")), _types(cx, rows), values, "dataclass")


@model("attr:make_class")
def _make_attrs_class(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    rows = rows_of(cx, passed.get(1, "attrs"))
    if rows is None:
        return None
    values = {name: rest[0] if rest else _PLAIN_FIELD for name, rest in rows.items()}
    return _record(cx, passed, _bases(cx, passed.get(2, "bases")), {}, values, "attrs")


@model("pydantic:create_model")
def _create_model(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    root = cx.class_named("pydantic.main", "BaseModel")
    bases = _bases(cx, passed.get(None, "__base__")) or [Class(root)]
    rows = {
        name: heap.items_of(cx, each) or (each,)
        for name, each in passed.keywords
        if not name.startswith("__")
    }
    values = {name: row[1] for name, row in rows.items() if len(row) > 1}
    return _record(
        cx, passed, bases if passed.is_exact else [*bases, UNKNOWN], _types(cx, rows), values, "model"
    )


@model("dataclasses:replace", "attr:evolve", "typing:NamedTuple._replace", "copy:replace")
def _replace(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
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
    values = [members.get(cx, record, each.name) for each in listed]
    if calls.model_name(callee).startswith("dataclasses"):  # It copies, and turns inner records into dicts.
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
    default = passed.get(2) or (cx.none if calls.model_name(callee).endswith("get") else found)
    return join((found, default)) if found and default else None
