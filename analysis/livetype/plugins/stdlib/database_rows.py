"""The rows that sqlite3 gives. Its stubs say `Any`, since a connection's `row_factory` decides."""

from __future__ import annotations

import gast

from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.registry import model
from livetype.syntax.nodes import walk
from livetype.types.arguments import Arguments
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import ANY, GUESSED, Instance, Value

_FACTORY = "row_factory"


def _row(cx: Interpreter) -> Value | None:
    """A guess, by what the project sets anywhere: the connection was usually made far away."""
    if cx.frame.in_library:
        return None
    factories = {
        last_name(node.value)
        for source in reading.sources_with(cx, _FACTORY)
        for chunk in source.tree.body
        if _FACTORY in chunk.text
        for node in walk(chunk)
        if isinstance(node, gast.Assign) and last_name(node.targets[0]) == _FACTORY
    }
    if factories - {"Row"}:
        return None
    if factories:
        return Instance(cx.class_named("sqlite3", "Row"), (), GUESSED)
    return Instance(cx.class_named("builtins", "tuple"), (ANY,), GUESSED)


@model("sqlite3:Cursor.__next__")
def _next(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return _row(cx)


@model("sqlite3:Cursor.fetchone")
def _one(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return (row := _row(cx)) and join((row, cx.none))


@model("sqlite3:Cursor.fetchall", "sqlite3:Cursor.fetchmany")
def _many(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return (row := _row(cx)) and cx.builtin("list", row)
