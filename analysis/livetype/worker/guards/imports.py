"""The import guard: no code from the workspace runs, whichever library asks for it."""

from __future__ import annotations

import importlib
import os
import types
from collections.abc import Callable
from typing import Any

from livetype.worker.guards.paths import AllowedPaths

# Importing one of these is running a program. The last two are jokes that print or open a browser.
_PROGRAM = "__main__"
_NEVER = frozenset({"antigravity", "this", "idlelib.idle", "test.autotest"})


class RefusedImport(ModuleNotFoundError):
    """To a library that tries an optional import, the module is simply not there."""

    refused = True


def install(runnable: AllowedPaths) -> dict[str, Callable[..., None]]:
    """Refuse modules that lie where `runnable` says no. Returns the audit checks that complete it."""
    bootstrap: Any = importlib._bootstrap
    find_spec = bootstrap._find_spec

    def check(path: object, name: str | None = None) -> None:
        if isinstance(path, str) and os.path.isabs(path) and runnable.verdict(path) is False:
            raise RefusedImport(f"livetype does not run workspace code: {path}", name=name)

    # A finder of our own would lose its place whenever a library put another in front of it.
    def guarded_find_spec(name: str, path: object, target: object = None) -> Any:
        if name in _NEVER or name.rpartition(".")[2] == _PROGRAM:
            raise RefusedImport(f"Importing {name} would run a program", name=name)
        spec = find_spec(name, path, target)
        if spec is not None:
            check(spec.origin, name)
        return spec

    def check_code(code: object) -> None:
        if isinstance(code, types.CodeType):
            check(code.co_filename)

    bootstrap._find_spec = guarded_find_spec
    # `runpy` and `spec_from_file_location` load a file without looking for it.
    return {"exec": check_code, "import": lambda name, path, *_: check(path, name)}
