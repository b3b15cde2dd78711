"""SQLAlchemy's declarative classes: on an instance, a column is its value and a relationship its rows."""

from __future__ import annotations

import re

from livetype.interp import heap, instance_attributes, members, names
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import classes, type_expressions
from livetype.types.arguments import Arguments
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Instance,
    Special,
    Value,
    const_of,
    text_of,
)


def _on_class(cx: Interpreter, held: Value) -> Value:
    return cx.standard("sqlalchemy.orm.attributes", "InstrumentedAttribute", held)


def column(cx: Interpreter, value: Value, on_class: bool) -> Value | None:
    held = _column_value(cx, value)
    if held is None and not on_class and _is_replaced_field(cx, value):
        return UNKNOWN
    return _on_class(cx, held) if held and on_class else held


def _is_replaced_field(cx: Interpreter, value: Value) -> bool:
    """In Django and its like, a metaclass takes such a field away, and an instance holds its value."""
    if not isinstance(value, Instance) or not classes.is_third_party(value.cls):
        return False
    is_field = any(each.name == "Field" for each in classes.layout(cx, value.cls).mro)
    return is_field and classes.lookup(cx, value.cls, "__get__") is None


def _column_value(cx: Interpreter, value: Value) -> Value | None:
    if not isinstance(value, Instance) or classes.label_of(value.cls) not in (
        "sqlalchemy:Column",
        "sqlalchemy:MappedColumn",
    ):
        return None
    inner = value if value.cls.name == "Column" else members.get(cx, value, "column")
    found = type_expressions.as_type(cx, members.get(cx, members.get(cx, inner, "type"), "python_type"))
    if isinstance(found, Instance) and not found.cls.is_builtin("object"):
        return found
    state = heap.current(cx, value)
    return state.args[0] if isinstance(state, Instance) and state.args else UNKNOWN


@model("sqlalchemy:relationship")
def _relationship(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    is_annotated = not passed.positional
    return None if is_annotated else Special("relationship", (passed, cx.frame))


def related(cx: Interpreter, relationship: Special, owner: ClassInfo, on_class: bool) -> Value:
    if on_class:
        return _on_class(cx, UNKNOWN)
    passed, frame = relationship.parts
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
    table = members.get(cx, target, "__tablename__")
    spelt = "|".join(re.escape(each) for each in (target.cls.name, text_of(table)) if each)
    pattern = re.compile(rf"ForeignKey\(\s*[\"']?(?:{spelt})\.")
    return any(pattern.search(chunk.text) for chunk in instance_attributes.member_chunks(cx, owner))
