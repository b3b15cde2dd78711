"""Ask the plugins what can be named at a place: columns, fields, fixtures."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import gast

from livetype.interp import hooks
from livetype.interp.hooks import Names, Plugin, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.values.kinds import Class, Instance, Value, options


def names_at(slot: Slot, typed: str, value_of: ValueOf, interpreter: Callable[[Value], Interpreter]) -> Names:
    """The plugins of the file's imports are asked, and those of the classes that the slots belong to."""
    subject = value_of(slot.subject)
    cx = interpreter(subject)
    plugins = [*cx.plugins.of_file(slot.node.chunk.tree), *_of_value(cx, subject)]
    if slot.outer:
        plugins += _of_value(cx, value_of(slot.outer.subject))
    found: dict[str, gast.AST | None] = {}
    for plugin in dict.fromkeys(plugins):
        found.update(plugin.names_at(cx, slot, typed, value_of))
    return found


def _of_value(cx: Interpreter, value: Value) -> Iterator[Plugin]:
    for each in options(value):
        if isinstance(each, Instance | Class):
            yield from hooks.of_class(cx, each.cls)
