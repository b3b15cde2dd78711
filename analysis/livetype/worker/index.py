"""The public names of a package, shortest paths first. It lists modules and does not enter classes."""

from __future__ import annotations

import contextlib
import importlib
import sys
from typing import Any

from livetype.worker import clock, nest
from livetype.worker.describe import kind_of, member_kind, qualified_name, submodule_names
from livetype.worker.documentation import signature_text
from livetype.worker.public_names import is_official, static_attribute
from livetype.worker.traverse import traverse
from livetype.worker.wire import Reply, failure

# Several times the largest real API; a package that invents modules must not fill the store.
MAX_ENTRIES = 60_000
# Nobody imports from these, and listing them loads test frameworks and compilers.
_NOT_ENTERED = frozenset({"tests", "conftest", "f2py", "distutils"})


def index(package: str) -> Reply:
    """`{"entries": rows}`, each row holding the leading fields of an `IndexEntry` in order."""
    try:
        root = importlib.import_module(package)
    except ModuleNotFoundError as error:
        is_absent = f"{package}.".startswith(f"{error.name}.")
        reason = "refused" if hasattr(error, "refused") else "missing" if is_absent else "raised"
        return failure(reason, str(error))
    except (Exception, SystemExit) as error:  # Library code.
        return failure("raised", f"{type(error).__name__}: {error}")
    lister = _Lister(package)
    with clock.exempt():
        traverse(root, lister.visit, once=True)
    return {"entries": lister.rows[:MAX_ENTRIES]}


def _name_of(module: object) -> str:
    return str(static_attribute(module, "__name__"))


class _Lister:
    def __init__(self, package: str) -> None:
        self._package = package
        self._top = package.partition(".")[0]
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
                is_declared, is_module = declared is not None and name in declared, kind_of(value) == "module"
                if is_module and (is_declared or self._is_submodule(prefix, name, value)):
                    self.rows.append([f"{prefix}.{name}", "module"])
                    # By custom `core` is implementation, where a package lists its names without it.
                    if self._is_entered(prefix, name, value) and (
                        name != "core" or is_declared or not declared
                    ):
                        entered.append((name, value))
                elif is_declared or (not is_module and self._is_offered(parent, value, declared is not None)):
                    self.rows.append(self._row(f"{prefix}.{name}", name, value))
        if not path and kind_of(parent) == "module":  # `lxml` itself is empty, but has `lxml.etree`.
            unloaded = (
                set(filter(is_official, submodule_names(parent))) - dict(children).keys() - _NOT_ENTERED
            )
            self.rows += [[f"{prefix}.{name}", "module"] for name in sorted(unloaded)]
        children[:] = entered if len(self.rows) < MAX_ENTRIES else []

    def _is_offered(self, module: Any, value: Any, has_declared: bool) -> bool:
        """Whether a name outside `__all__` is meant for users, rather than imported for the module's use."""
        is_package = static_attribute(module, "__path__") is not None
        if has_declared and not is_package:  # A package often offers more than its `__all__` lists.
            return False
        if kind_of(value) == "instance":
            return type(value).__module__ not in ("typing", "__future__", "logging")
        home = qualified_name(value).partition(":")[0].split(".")
        if home[0] != self._top:
            # A compiled core is often named after its package (`jaxlib`, `_io`), or not at all.
            return self._top in home[0] or home[0] == "builtins" or home[0] not in sys.modules
        own = _name_of(module).split(".")
        fork = next((theirs for theirs, ours in zip(home, own) if theirs != ours), None)
        return is_package or fork is None or not is_official(fork)

    def _is_submodule(self, prefix: str, name: str, value: Any) -> bool:
        if sys.modules.get(f"{prefix}.{name}") is value:
            return True
        # `tensorflow.nn` is really `tensorflow._api.v2.nn`, whereas `import torch.nn.functional as F`
        # inside some module makes no public name.
        parts = _name_of(value).split(".")
        return parts[0] == self._top and parts[-1] == name and not all(map(is_official, parts))

    def _is_entered(self, prefix: str, name: str, value: Any) -> bool:
        is_own = (
            _name_of(value).partition(".")[0] == self._top or sys.modules.get(f"{prefix}.{name}") is value
        )
        return is_own and is_official(name) and name not in _NOT_ENTERED

    def _row(self, path: str, name: str, value: Any) -> list[str]:
        kind = member_kind(name, value)
        if kind not in ("class", "function"):
            return [path, kind, "", "", nest.classify(value)]
        if id(value) not in self._signatures:
            self._signatures[id(value)] = (value, signature_text(value))
        return [path, kind, qualified_name(value), self._signatures[id(value)][1], ""]
