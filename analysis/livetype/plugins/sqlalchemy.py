"""SQLAlchemy's declarative classes: on an instance, a column is its value and a relationship its rows."""

from __future__ import annotations

from livetype.index.reading import uses_of
from livetype.interp import heap, hooks, instance_attributes, names
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import classes, type_expressions
from livetype.types.arguments import Arguments
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Frame,
    Instance,
    Value,
    const_of,
    text_of,
)


class SQLAlchemy(Plugin):
    def class_variable(self, cx: Interpreter, value: Instance, *, on_class: bool) -> Value | None:
        held = _column_value(cx, value)
        return _on_class(cx, held) if held and on_class else held


PLUGIN = SQLAlchemy()


def _on_class(cx: Interpreter, held: Value) -> Value:
    return cx.standard("sqlalchemy.orm.attributes", "InstrumentedAttribute", held)


def _column_value(cx: Interpreter, value: Value) -> Value | None:
    if not isinstance(value, Instance) or classes.label_of(value.cls) not in (
        "sqlalchemy:Column",
        "sqlalchemy:MappedColumn",
    ):
        return None
    inner = value if value.cls.name == "Column" else cx.member(value, "column")
    found = type_expressions.as_type(cx, cx.member(cx.member(inner, "type"), "python_type"))
    if isinstance(found, Instance) and not found.cls.is_builtin("object"):
        return found
    state = heap.current(cx, value)
    return state.args[0] if isinstance(state, Instance) and state.args else UNKNOWN


@model("sqlalchemy:relationship")
def _relationship(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    is_annotated = not passed.positional
    return None if is_annotated else hooks.descriptor("Relationship", _related, passed, cx.frame)


def _related(cx: Interpreter, passed: Arguments, frame: Frame, owner: ClassInfo, on_class: bool) -> Value:
    if on_class:
        return _on_class(cx, UNKNOWN)
    target = passed.get(0)
    if name := text_of(target):
        with cx.inside(frame.parent or frame):
            target = names.load(cx, name)
    if not isinstance(target, Class):
        return UNKNOWN
    stated = const_of(passed.get(None, "uselist"))
    is_list = bool(stated.value) if stated else not _refers_to(cx, owner, target)
    return cx.builtin("list", Instance(target.cls)) if is_list else Instance(target.cls)


def _refers_to(cx: Interpreter, owner: ClassInfo, target: Class) -> bool:
    """The side that holds the foreign key has one related row."""
    table = cx.member(target, "__tablename__")
    found = (uses_of(chunk) for chunk in instance_attributes.member_chunks(cx, owner))
    wanted = {target.cls.name, text_of(table)}
    return any(
        "ForeignKey" in each.calls and not wanted.isdisjoint(each.strings | each.reads) for each in found
    )
