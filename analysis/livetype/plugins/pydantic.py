"""pydantic: models, and the functions that make them."""

from __future__ import annotations

from typing import ClassVar

from livetype.interp import heap
from livetype.interp.hooks import Plugin, RecordStyle
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.plugins.stdlib import record_makers
from livetype.types.arguments import Arguments
from livetype.values.kinds import UNKNOWN, Class, Value


class Pydantic(Plugin):
    record_decorators: ClassVar = {"pydantic:dataclass": RecordStyle("model")}


PLUGIN = Pydantic()


model("pydantic:Field", "pydantic:PrivateAttr")(record_makers.field)


@model("pydantic:create_model")
def _create_model(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    root = cx.class_named("pydantic.main", "BaseModel")
    bases = record_makers.bases_of(cx, passed.get(None, "__base__")) or [Class(root)]
    rows = {
        name: heap.items_of(cx, each) or (each,)
        for name, each in passed.keywords
        if not name.startswith("__")
    }
    values = {name: row[1] for name, row in rows.items() if len(row) > 1}
    return record_makers.make_record(
        cx,
        passed,
        bases if passed.is_exact else [*bases, UNKNOWN],
        record_makers.types_of(cx, rows),
        values,
        RecordStyle("model"),
    )
