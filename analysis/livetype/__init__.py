"""livetype: what a Python value really is. The names in `__all__` are public; all else is internal."""

# This file must load on Python 3.9, as the worker does, so what needs more is imported on first use.
import importlib
from typing import TYPE_CHECKING

from livetype.resolving.directives import set_element_type

if TYPE_CHECKING:
    from livetype import nest
    from livetype.resolving.resolution import Fact, Resolution, resolve
    from livetype.worker.traverse import traverse

__all__ = ["Fact", "Resolution", "nest", "resolve", "set_element_type", "traverse"]

_HOMES = {
    "Fact": "livetype.resolving.resolution",
    "Resolution": "livetype.resolving.resolution",
    "resolve": "livetype.resolving.resolution",
    "traverse": "livetype.worker.traverse",
}

if not TYPE_CHECKING:  # A checker that saw this would accept any misspelt name.

    def __getattr__(name):
        if name == "nest":
            return importlib.import_module("livetype.nest")
        if name not in _HOMES:
            raise AttributeError(f"module 'livetype' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(_HOMES[name]), name)
        return value


def load_ipython_extension(shell: object) -> None:
    """`%load_ext livetype`: record this kernel's values."""
    importlib.import_module("livetype.recordings.starting").start_in_kernel()


def unload_ipython_extension(shell: object) -> None:
    importlib.import_module("livetype.recordings.starting").stop_in_kernel()


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
