"""JSON and TOML files that the source names."""

from __future__ import annotations

from livetype.interp import hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins import configs
from livetype.plugins.registry import model
from livetype.plugins.stdlib.paths import file_behind
from livetype.types.arguments import Arguments
from livetype.values.kinds import Value


@model("json:load", "tomllib:load", "tomllib:loads")
def load(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    hook = passed.get(None, "object_hook")
    if len(passed.values()) != 1 + bool(hook) or not passed.is_exact or not passed.positional:
        return None  # Other hooks make other objects.
    package = hooks.model_name(callee).partition(":")[0]
    return configs.load(cx, f"{package}.load", file_behind(cx, passed.positional[0]), hook=hook)
