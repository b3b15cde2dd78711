"""Decorators that compile a function, and give what it would."""

from __future__ import annotations

from livetype.interp import hooks, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rehearsal
from livetype.types.arguments import Arguments
from livetype.values.kinds import NEVER, Class, Foreign, Instance, Value, options
from livetype.values.models import Wrapper


def compiled(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """It is called directly, with the user's own objects."""
    function = passed.get(0, "model")
    if any(
        isinstance(each, Instance) and hooks.is_network(cx, each.cls) for each in options(function or NEVER)
    ):
        return function
    if function is None or not wrappers.is_users(function) or isinstance(function, Class):
        return None
    if isinstance(function, Instance):
        return function
    compiled = rehearsal.call(cx, callee, passed, lambda: None) if isinstance(callee, Foreign) else None
    return Wrapper(function, function, compiled if isinstance(compiled, Instance | Foreign) else None)
