"""attrs: classes of fields, which need no annotations."""

from __future__ import annotations

from typing import ClassVar

from livetype.interp import iteration
from livetype.interp.hooks import Plugin, RecordStyle
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.plugins.stdlib import record_makers
from livetype.types.arguments import Arguments
from livetype.types.held_arguments import FieldSpecifier
from livetype.values.kinds import UNKNOWN, Value
from livetype.values.models import DefaultFactory

_STYLE = RecordStyle("assigned", finisher="__attrs_post_init__", nest="attrs instance")


class Attrs(Plugin):
    record_decorators: ClassVar = {
        f"attr:{name}": _STYLE for name in ("attrs", "define", "frozen", "mutable")
    }


PLUGIN = Attrs()


model("attr:attrib", "attr:field")(record_makers.field)
model("attr:evolve")(record_makers.replace_fields)


@model("attr:Factory")
def _factory(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    return DefaultFactory(passed.get(0, "factory") or UNKNOWN)


@model("attr:make_class")
def _make_attrs_class(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    rows = iteration.rows_of(cx, passed.get(1, "attrs"))
    if rows is None:
        return None
    values = {name: rest[0] if rest else FieldSpecifier(Arguments()) for name, rest in rows.items()}
    return record_makers.make_record(
        cx, passed, record_makers.bases_of(cx, passed.get(2, "bases")), {}, values, _STYLE
    )
