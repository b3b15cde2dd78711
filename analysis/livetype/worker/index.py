"""The public names of a package, shortest paths first. It lists modules and does not enter classes."""

from __future__ import annotations

import contextlib
import importlib
import sys
import types
from typing import Any

from livetype.worker import clock, nest
from livetype.worker.describe import kind_of, member_kind, qualified_name
from livetype.worker.documentation import signature_text
from livetype.worker.public_names import is_official, static_attribute
from livetype.worker.traverse import traverse
from livetype.worker.wire import Reply, failure

# Several times the largest real API; a package that invents modules must not fill the store.
MAX_ENTRIES = 60_000
# Nobody imports from these, and listing them loads test frameworks and compilers.
_NOT_ENTERED = frozenset({"tests", "conftest", "f2py", "distutils"})


def index(package: str) -> Reply:
    """`{"entries": rows}`, each row holding the fields of an `IndexEntry` in order."""
    try:
        root = importlib.import_module(package)
    except ModuleNotFoundError as error:
        is_absent = f"{package}.".startswith(f"{error.name}.")
        reason = "refused" if hasattr(error, "refused") else "missing" if is_absent else "raised"
        return failure(reason, str(error))
    except (Exception, SystemExit) as error:  # Library code.
        return failure("raised", f"{type(error).__name__}: {error}")
    lister = _Lister(package, root)
    with clock.exempt():
        traverse(root, lister.visit, once=True)
    return {"entries": lister.rows[:MAX_ENTRIES]}


class _Lister:
    def __init__(self, package: str, root: types.ModuleType) -> None:
        self._package = package
        self._top = package.partition(".")[0]
        self._root = root
        self._signatures: dict[int, tuple[object, str]] = {}
        self.rows: list[list[str]] = []

    def visit(self, path: str, parent: Any, children: list[tuple[str, Any]]) -> None:
        prefix = f"{self._package}.{path}" if path else self._package
        declared = static_attribute(parent, "__all__")
        declared = set(map(str, declared)) if isinstance(declared, (list, tuple)) else None
        entered = []
        for name, value in children:
            if name.startswith("_") or not name.isidentifier():
                continue
            with contextlib.suppress(Exception):  # Library code: one odd member costs only itself.
                if self._is_public(prefix, name, value, declared):
                    self.rows.append(self._row(f"{prefix}.{name}", name, value))
                    if kind_of(value) == "module" and self._is_entered(prefix, name, value):
                        entered.append((name, value))
        children[:] = entered if len(self.rows) < MAX_ENTRIES else []

    def _is_public(self, prefix: str, name: str, value: Any, declared: set[str] | None) -> bool:
        if declared is not None and name in declared:
            return True
        if kind_of(value) == "module":
            return self._is_submodule(prefix, name, value)
        # `__all__` is the word of a module. A package often offers more than its `__all__` lists.
        if declared is not None and prefix != self._package:
            return False
        if kind_of(value) == "instance":
            return type(value).__module__ not in ("typing", "__future__", "logging")
        return not self._is_borrowed(qualified_name(value).partition(":")[0])

    def _is_borrowed(self, module: str) -> bool:
        """Whether something defined in `module` is only here because the package's code uses it."""
        top = module.partition(".")[0]
        # A compiled core is often named after its package: `jaxlib`, `_io`.
        return bool(top) and self._top not in top and top != "builtins" and top in sys.modules

    def _is_submodule(self, prefix: str, name: str, value: Any) -> bool:
        real_name = str(static_attribute(value, "__name__"))
        if sys.modules.get(f"{prefix}.{name}") is value:
            return True
        # `tensorflow.nn` is really `tensorflow._api.v2.nn`, whereas `import torch.nn.functional as F`
        # inside some module makes no public name.
        is_hidden = not all(map(is_official, real_name.split(".")))
        return is_hidden and real_name.startswith(self._top + ".") and real_name.endswith("." + name)

    def _is_entered(self, prefix: str, name: str, value: Any) -> bool:
        is_own = str(static_attribute(value, "__name__")).partition(".")[0] == self._top
        return is_own and is_official(name) and name not in _NOT_ENTERED

    def _row(self, path: str, name: str, value: Any) -> list[str]:
        kind = member_kind(name, value)
        if kind not in ("class", "function"):
            return [path, kind, "", "", "" if kind == "module" else nest.classify(value)]
        if id(value) not in self._signatures:
            self._signatures[id(value)] = (value, signature_text(value))
        return [path, kind, qualified_name(value), self._signatures[id(value)][1], ""]
