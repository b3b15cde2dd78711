"""Proxies for the user's functions, and shells for the user's objects. They hold no user code."""

from __future__ import annotations

import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from livetype.worker.tensors.adapter import PROXY_MARK, Adapter

Respond = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]


class CallbackStop(BaseException):
    """A proxy has no answer for these arguments. Not an `Exception`, so that libraries let it through."""

    def __init__(self, name: str, key: str, given: dict[int | str, Any], facts: dict[int | str, Any]) -> None:
        super().__init__(name)
        self.name, self.key = name, key
        self.given, self.facts = given, facts  # Each by position or keyword.


def _signature(spellings: Sequence[str]) -> inspect.Signature:
    parameters = []
    kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
    for spelling in spellings:
        name = spelling.strip("*=")
        if spelling.startswith("**"):
            parameters.append(inspect.Parameter(name, inspect.Parameter.VAR_KEYWORD))
        elif spelling.startswith("*"):
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters += [inspect.Parameter(name, inspect.Parameter.VAR_POSITIONAL)] if name else []
        else:
            has_default = spelling.endswith("=")
            if not has_default and parameters and parameters[-1].default is None:
                kind = inspect.Parameter.KEYWORD_ONLY
            default = None if has_default else inspect.Parameter.empty
            parameters.append(inspect.Parameter(name, kind, default=default))
    return inspect.Signature(parameters)


def proxy(name: str, parameters: Sequence[str], respond: Respond, *, is_method: bool = False) -> Any:
    def function(*args: Any, **kwargs: Any) -> Any:
        return respond(name, args[is_method:], kwargs)

    function.__module__ = "__main__"  # Wrappers copy this, and the policy then lets them run.
    function.__name__ = function.__qualname__ = name if name.isidentifier() else "function"
    # The last entry keeps AutoGraph from rewriting the proxy.
    signature = _signature(["self", *parameters] if is_method else parameters)
    vars(function).update({PROXY_MARK: True, "__signature__": signature, "autograph_info__": None})
    return function


def shell_class(name: str, base: type, methods: dict[str, Any], adapters: Sequence[Adapter]) -> type:
    for adapter in adapters:
        adapted = adapter.shell_namespace(base, methods)
        methods = methods if adapted is None else adapted
    body = {**methods, PROXY_MARK: True, "__module__": "__main__"}
    cls: Any = types.new_class(
        name.rpartition(".")[2] or "Shell", (base,), {}, lambda into: into.update(body)
    )
    if inspect.isabstract(cls):
        cls.__abstractmethods__ = frozenset()
    return cls  # type: ignore[no-any-return]
