"""Models by the name of the function or class that they stand for."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from livetype.values.kinds import Foreign, Instance, Value

if TYPE_CHECKING:
    from livetype.interp.interpreter import Interpreter
    from livetype.types.arguments import Arguments

# Takes the callee and the arguments, the receiver first. None leaves the call to the usual rules.
Model: TypeAlias = "Callable[[Interpreter, Value, Arguments], Value | None]"

_TOPICS = (
    "plugins.accessors", "plugins.stdlib.containers", "plugins.stdlib.copies", "plugins.directives",
    "plugins.stdlib.iterators", "plugins.stdlib.namespaces", "plugins.networks", "plugins.stdlib.numbers",
    "plugins.stdlib.objects", "plugins.orm", "plugins.stdlib.record_makers", "plugins.stdlib.texts",
    "plugins.stdlib.typing_calls", "interp.wrappers",
)  # fmt: skip
_models: dict[str, Model] = {}


def model(*names: str) -> Callable[[Model], Model]:
    """Each name is `package:qualname`; a bare one is a built-in."""

    def register(function: Model) -> Model:
        _models.update({name if ":" in name else f"builtins:{name}": function for name in names})
        return function

    return register


@functools.cache
def _all_models() -> dict[str, Model]:
    for topic in _TOPICS:
        importlib.import_module(f"livetype.{topic}")
    return _models


def apply(cx: Interpreter, name: str, callee: Value, passed: Arguments) -> Value | None:
    found = _all_models().get(name)
    is_live_method = isinstance(callee, Foreign) and isinstance(callee.owner, Instance)
    return None if found is None or is_live_method else found(cx, callee, passed)
