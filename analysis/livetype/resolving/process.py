"""The running process as a project: its search path, its loaded modules, and which code is the caller's."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import sysconfig
import types
from pathlib import Path

from livetype.live.environment import Environment
from livetype.project.modules import ModuleSpec
from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.resolving.peeking import is_a, module_of, of_class, own_dictionary
from livetype.worker.public_names import static_attribute

# A class that is made by a call, or by `exec`, is put down to one of these, whoever made it.
_LENDERS = ("abc", "builtins", "types")
_IMMUTABLE_TYPE = 1 << 8  # In `__flags__`: the class is written in C.


def search_path() -> tuple[str, ...]:
    return tuple(os.path.abspath(each) for each in sys.path if isinstance(each, str))


def _this_interpreter(folders: tuple[str, ...]) -> Environment:
    home = Path(sysconfig.get_path("stdlib"))
    standard = (home, home / "lib-dynload", home.parent / "DLLs")
    return Environment(
        executable=Path(sys.executable or ""),
        version=sys.version_info[:3],
        platform=sys.platform,
        prefix=Path(sys.prefix),
        base_prefix=Path(sys.base_prefix),
        stdlib_paths=tuple(filter(Path.is_dir, standard)),
        site_paths=tuple(each for each in map(Path, folders) if each not in standard and each.is_dir()),
        builtin_modules=frozenset(sys.builtin_module_names),
        fingerprint="",
    )


class Process(Project):
    """Whatever is neither standard nor installed is the caller's, as a workspace is the user's."""

    def __init__(self, folders: tuple[str, ...]) -> None:
        super().__init__([], _this_interpreter(folders))

    def find_module(self, name: str, importer: Source | None = None) -> ModuleSpec | None:
        """The caller's code imports through `sys.path`, wherever it lies."""
        return super().find_module(name, importer if importer and importer.origin != "workspace" else None)

    def is_library(self, module: str) -> bool:
        package = module.partition(".")[0]
        if package in sys.stdlib_module_names or package == "livetype":
            return True
        loaded = own_dictionary(sys.modules.get(module))
        if module != "__main__" and type(file := loaded.get("__file__")) is str:
            return self._paths.origin_of(Path(os.path.abspath(file)).parent) != "workspace"
        spec = self.find_module(package) if package != "__main__" else None
        return spec is not None and spec.origin != "workspace"

    def is_callers(self, value: object) -> bool:
        """Whether the caller wrote this module, class or function, or else its class."""
        if type(value) is types.FunctionType:
            return not self.is_library(_name_in(value.__globals__))
        if is_a(value, types.ModuleType):
            return not self.is_library(_name_in(own_dictionary(value)))
        cls = value if is_a(value, type) else type(value)
        module = module_of(cls)
        if module in _LENDERS and not of_class(cls, "__flags__") & _IMMUTABLE_TYPE:
            return loaded_object(module, of_class(cls, "__qualname__")) is not cls
        return not self.is_library(module)

    def load(self, module: str) -> None:
        """Import a library's module, so that its classes exist. The caller's code is never imported."""
        if module not in sys.modules and self.is_library(module) and "__main__" not in module.split("."):
            with contextlib.suppress(ImportError):  # Some modules exist only as stubs.
                importlib.import_module(module)


def _name_in(namespace: object) -> str:
    name = namespace.get("__name__") if type(namespace) is dict else None
    return name if type(name) is str else ""


def loaded_object(module: str, qualname: str) -> object:
    found: object = sys.modules.get(module)
    for name in qualname.split("."):
        found = static_attribute(found, name)
    return found
