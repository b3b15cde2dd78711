"""The names of a `Row`'s items. They travel with the type arguments, from the statement that selects them."""

from __future__ import annotations

import gast

from livetype.interp import construction, heap, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading
from livetype.plugins.registry import model
from livetype.types import classes, declared
from livetype.types.arguments import Arguments
from livetype.values.joins import union
from livetype.values.kinds import UNKNOWN, Class, Detail, Foreign, Instance, Value, is_none, options

_ROW = "sqlalchemy:Row"


class Labelled(Detail):
    name: str


def _label(node: gast.expr) -> str:
    match node:
        case gast.Call(func=gast.Attribute(attr="label"), args=[text]):
            return reading.text(text)
        case (
            gast.Call(func=gast.Attribute(value=gast.Name(id="func"), attr=name)) | gast.Attribute(attr=name)
        ):
            return name
    return ""


def _labelled(item: Value, name: str) -> Value:
    return union(
        Instance(each.cls, each.args, Labelled(name))
        if name and isinstance(each, Instance) and each.detail is None and not is_none(each)
        else each
        for each in options(item)
    )


def _items(cx: Interpreter, holder: Instance) -> tuple[Value, ...]:
    """Before version 2.1 they are in one tuple."""
    return (heap.items_of(cx, holder.args[0]) if len(holder.args) == 1 else None) or holder.args


@model("sqlalchemy:select", "sqlalchemy:Session.query")
def _select(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    node = cx.node
    if not isinstance(node, gast.Call) or len(node.args) < 2:
        return None
    function = members.declaration_of(cx, callee) if isinstance(callee, Foreign) else callee
    overloads, full = declared.declarations_of(function or UNKNOWN, passed)
    made = declared.call(cx, overloads, full) if overloads else None
    if not isinstance(made, Instance) or len(items := _items(cx, made)) != len(node.args):
        return None
    named = tuple(_labelled(item, _label(each)) for item, each in zip(items, node.args, strict=True))
    return Instance(made.cls, named if items is made.args else (heap.new_tuple(cx, named),))


def _columns(cx: Interpreter, row: Instance | Class) -> dict[str, Value]:
    """A whole entity goes by the name of its class."""
    found = {}
    for item in _items(cx, row) if isinstance(row, Instance) and reading.is_a(cx, row, _ROW) else ():
        for each in options(item):
            if isinstance(each, Instance) and isinstance(each.detail, Labelled):
                found[each.detail.name] = item
            elif isinstance(each, Instance) and each.cls.in_workspace:
                found[each.cls.name] = item
    return found


class Rows(Plugin):
    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        if isinstance(owner, Instance) and reading.is_a(cx, owner, _ROW) and not name.startswith("_"):
            return _columns(cx, owner).get(name) or (None if classes.lookup(cx, owner.cls, name) else UNKNOWN)
        if reading.is_a(cx, owner, "sqlalchemy:_FunctionGenerator"):  # A run makes each up, with no type.
            member = classes.lookup(cx, owner.cls, name)
            return members.bind(cx, member, owner) if member and not name.startswith("_") else None
        return described.modelled_method(cx, owner, name) if name == "query" else None

    def instantiate(self, cx: Interpreter, made: Class, passed: Arguments) -> Value | None:
        is_function = not made.cls.in_workspace and reading.is_a(cx, made, "sqlalchemy:GenericFunction")
        return construction.as_declared(cx, made, passed) if is_function else None

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> list[str]:
        return list(_columns(cx, owner))
