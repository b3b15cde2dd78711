"""typer: a parameter with no annotation is text, and its context is like click's."""

from __future__ import annotations

import gast

from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.plugins.click import Click
from livetype.types import declared
from livetype.types.arguments import Formal
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import Function, Value


class Typer(Click):
    replaces_commands = False

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        mark = formal.default
        if not isinstance(mark, gast.Call) or last_name(mark) not in ("Option", "Argument"):
            return None
        value = (
            cx.builtin("str") if formal.annotation is None else declared.parameter_type(cx, function, formal)
        )
        default = reading.argument(mark, 0, "default")
        is_optional = isinstance(default, gast.Constant) and default.value is None
        return join((value, cx.none)) if is_optional else value


PLUGIN = Typer()
