"""The module that an import or a dotted name spells out. Runs nothing, so it suits a search of many files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import gast

from livetype.index.bindings import lookup, module_bindings
from livetype.project.sources import absolute_name, source_of
from livetype.syntax.paths import ancestors

if TYPE_CHECKING:
    from livetype.project.modules import ModuleSpec
    from livetype.project.project import Project
    from livetype.project.sources import Source


def imported_module(project: Project, source: Source, module: str, level: int = 0) -> ModuleSpec | None:
    name = absolute_name(module, source, level)
    return project.find_module(name, source) if name else None


def spelt_module(
    project: Project, source: Source, path: Sequence[gast.AST], node: gast.AST
) -> ModuleSpec | None:
    """The module that `node`, which stands at `path`, certainly is."""
    if isinstance(node, gast.Attribute):
        parent = spelt_module(project, source, path, node.value)
        return parent and submodule(project, source, parent, node.attr)
    binding = lookup(source.tree, path, node.id) if isinstance(node, gast.Name) else None
    meanings = {_bound_module(project, each) for each in binding.binders} if binding else set()
    return meanings.pop() if len(meanings) == 1 else None


def submodule(project: Project, importer: Source, parent: ModuleSpec, name: str) -> ModuleSpec | None:
    """None also if the package gives that name to something else."""
    found = project.find_module(f"{parent.name}.{name}", importer)
    package = project.source(parent.code) if found and parent.code else None
    for binder in module_bindings(package.tree, name) if package else ():
        statement = ancestors(binder)[1] if isinstance(binder, gast.alias) and binder.name == name else None
        if not isinstance(statement, gast.ImportFrom) or package is None:
            return None
        if absolute_name(statement.module or "", package, statement.level or 0) != parent.name:
            return None
    return found


def _bound_module(project: Project, binder: gast.AST) -> ModuleSpec | None:
    if not isinstance(binder, gast.alias):
        return None
    source, statement = source_of(binder), ancestors(binder)[1]
    if not isinstance(statement, gast.ImportFrom):
        return project.find_module(binder.name if binder.asname else binder.name.partition(".")[0], source)
    parent = imported_module(project, source, statement.module or "", statement.level or 0)
    return parent and submodule(project, source, parent, binder.name)
