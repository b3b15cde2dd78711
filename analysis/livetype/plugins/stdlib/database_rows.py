"""The rows that sqlite3 gives. Its stubs say `Any`, since a connection's `row_factory` decides."""

from __future__ import annotations

from livetype.interp import tabled
from livetype.interp.interpreter import Interpreter
from livetype.plugins import stores
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import ANY, GUESSED, Class, Instance, Value, has_unknown, is_none, options

_FACTORY = "row_factory"
_HOLDERS = ("sqlite3:Connection", "sqlite3:Cursor")


def _row(cx: Interpreter) -> Value | None:
    """A guess, by what the project sets anywhere: the connection was usually made far away."""
    if cx.frame.in_library:
        return None
    row = cx.class_named("sqlite3", "Row")
    held = [each for label in _HOLDERS if (each := tabled.shared_field(cx, label, _FACTORY))]
    if not held or any(map(has_unknown, held)):  # The tables do not know every receiver, nor every value.
        held += filter(None, (stores.stored(cx, stores.may_be(cx, each), _FACTORY) for each in _HOLDERS))
    factories = {each for value in held for each in options(value) if not is_none(each)}
    if factories:
        return Instance(row, (), GUESSED) if factories == {Class(row)} else None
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
