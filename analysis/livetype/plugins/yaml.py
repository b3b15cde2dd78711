"""PyYAML. Whichever loader the program uses, the file is read with the safe one."""

from __future__ import annotations

from livetype.interp.interpreter import Interpreter
from livetype.plugins import configs
from livetype.plugins.registry import model
from livetype.plugins.stdlib.paths import file_behind
from livetype.types.arguments import Arguments
from livetype.values.kinds import Class, Value

_USUAL_LOADERS = (
    "SafeLoader",
    "CSafeLoader",
    "FullLoader",
    "CFullLoader",
    "Loader",
    "CLoader",
    "UnsafeLoader",
)


@model("yaml:safe_load", "yaml:full_load", "yaml:load")
def _load(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    loader = passed.get(1, "Loader")
    if loader and not (isinstance(loader, Class) and loader.cls.name in _USUAL_LOADERS):
        return None
    return configs.load(cx, "yaml.safe_load", file_behind(cx, passed.get(0, "stream")))
