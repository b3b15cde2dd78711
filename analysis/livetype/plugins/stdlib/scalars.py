"""A user's subclass of a number or a string, whose own `__new__` may give it attributes."""

from __future__ import annotations

from livetype.interp import construction
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.kinds import Class, Value


@model("int.__new__", "float.__new__", "str.__new__", "bytes.__new__")
def _new(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    made = passed.get(0)
    return construction.allocate(cx, made) if isinstance(made, Class) and made.cls.in_workspace else None
