"""Finds each library's plugin: the module here that has the package's name. It is imported on first use.

Such a module may have a `PLUGIN`, and may register models of calls with `@model`.
"""

from __future__ import annotations

import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence

from livetype import plugins
from livetype.index.reading import imported_modules
from livetype.interp.hooks import Model, Plugin
from livetype.plugins import conventions
from livetype.syntax.tree import Tree

_SILENT = Plugin()
_models: dict[str, Model] = {}


def model(*names: str) -> Callable[[Model], Model]:
    """Each name is `package:qualname`; a bare one is a built-in."""

    def register(function: Model) -> Model:
        _models.update({name if ":" in name else f"builtins:{name}": function for name in names})
        return function

    return register


@functools.cache
def _available() -> frozenset[str]:
    return frozenset(each.name for each in pkgutil.iter_modules(plugins.__path__))


@functools.cache
def _load(name: str) -> Plugin:
    """A folder's modules are all imported, and one of them may have the `PLUGIN`."""
    top = importlib.import_module(f"{plugins.__name__}.{name}")
    inner = pkgutil.iter_modules(getattr(top, "__path__", []), f"{top.__name__}.")
    modules = [top, *(importlib.import_module(each.name) for each in inner)]
    return next((each.PLUGIN for each in modules if hasattr(each, "PLUGIN")), _SILENT)


class Registry:
    aliases: Mapping[str, str] = conventions.SHOWN_ALIASES
    documented_classes: Mapping[str, str] = conventions.DOCUMENTED_CLASSES
    tensor_classes: Sequence[str] = conventions.TENSOR_CLASSES
    writable_tensor_classes: Sequence[str] = conventions.WRITABLE_TENSOR_CLASSES
    training_calls: frozenset[str] = conventions.TRAINING_CALLS
    layer_adders: frozenset[str] = conventions.LAYER_ADDERS

    def __init__(self) -> None:
        self._plugins: dict[str, Plugin] = {}

    def named(self, package: str) -> Plugin:
        found = self._plugins.get(package)
        if found is None:
            name = (
                "stdlib"
                if package in sys.stdlib_module_names
                else conventions.SAME_LIBRARY.get(package, package)
            )
            found = self._plugins[package] = _load(name) if name in _available() else _SILENT
        return found

    def of_file(self, tree: Tree) -> Sequence[Plugin]:
        known = tree.memo.get(Registry)
        if known is None or known[0] is not tree.body:
            imported = sorted(
                {each.module.partition(".")[0] for each in imported_modules(tree) if not each.level}
            )
            found = dict.fromkeys(map(self.named, [*imported, *conventions.RUNNERS]))
            known = tree.memo[Registry] = tree.body, [each for each in found if each is not _SILENT]
        listed: Sequence[Plugin] = known[1]
        return listed

    def computes(self, tree: Tree) -> bool:
        return any(each.computes for each in self.of_file(tree))

    def has_networks(self, tree: Tree) -> bool:
        return any(each.networks or each.tensor_library for each in self.of_file(tree))

    def model(self, label: str) -> Model | None:
        self.named(label.partition(":")[0])
        return _models.get(label)
