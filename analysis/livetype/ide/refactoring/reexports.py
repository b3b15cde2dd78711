"""Modules that are reached through other modules' names, as in `m.a.X`. From syntax alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.modules import imported_module, submodule
from livetype.ide.cursor.targets import Target, targets_named
from livetype.ide.navigation.strings import string_uses
from livetype.index.bindings import lookup, module_bindings, star_imports
from livetype.project.sources import source_of
from livetype.syntax.paths import ancestors

if TYPE_CHECKING:
    from livetype.ide.navigation.search import WorkspaceSearch
    from livetype.project.modules import ModuleSpec
    from livetype.project.project import Project
    from livetype.project.sources import Source


class Reexports:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._following: set[gast.AST] = set()  # Imports may go round in a circle.

    def module_of(self, node: gast.AST) -> ModuleSpec | None:
        """The module that a dotted name means, through any imports and assignments."""
        source = source_of(node)
        if isinstance(node, gast.Attribute):
            parent = self.module_of(node.value)
            return parent and self._member(source, parent, node.attr)
        if not isinstance(node, gast.Name):
            return None
        if binding := lookup(source.tree, ancestors(node)[::-1], node.id):
            return next(filter(None, map(self._bound_by, binding.binders)), None)
        holder = self.holder_of(source, node.id)
        return holder and self._member(source, holder, node.id)

    def holder_of(self, source: Source, name: str) -> ModuleSpec | None:
        """The module that gives a file a name which it does not bind: its own package, or one under `*`."""
        own = imported_module(self._project, source, "", 1) if source.path.stem == "__init__" else None
        if own and submodule(self._project, source, own, name):
            return own
        for statement in star_imports(source.tree)[::-1]:
            if statement not in self._following and (module := self._origin(statement)):
                self._following.add(statement)
                found = self._member(source, module, name)
                self._following.remove(statement)
                if found:
                    return module
        return None

    def _origin(self, statement: gast.ImportFrom) -> ModuleSpec | None:
        return imported_module(
            self._project, source_of(statement), statement.module or "", statement.level or 0
        )

    def _member(self, importer: Source, parent: ModuleSpec, name: str) -> ModuleSpec | None:
        if parent.origin != "workspace":
            return None
        if found := submodule(self._project, importer, parent, name):
            return found
        home = self._project.source(parent.code) if parent.code else None
        if home is None:
            return None
        if binders := module_bindings(home.tree, name):
            return next(filter(None, map(self._bound_by, binders)), None)
        holder = self.holder_of(home, name)
        return holder and self._member(home, holder, name)

    def _bound_by(self, binder: gast.AST) -> ModuleSpec | None:
        if binder in self._following or not isinstance(binder, gast.alias | gast.Name):
            return None
        source, statement = source_of(binder), ancestors(binder)[1]
        self._following.add(binder)
        try:
            if isinstance(binder, gast.Name):
                return self.module_of(statement.value) if isinstance(statement, gast.Assign) else None
            if isinstance(statement, gast.ImportFrom):
                parent = self._origin(statement)
                return parent and self._member(source, parent, binder.name)
            return self._project.find_module(
                binder.name if binder.asname else binder.name.partition(".")[0], source
            )
        finally:
            self._following.remove(binder)


def outside_reader(search: WorkspaceSearch, source: Source, name: str) -> Source | None:
    """Another file that may read a top-level name of this one. A package's own submodule does not count."""
    project = search.analysis.project
    reexports, is_package = Reexports(project), source.path.stem == "__init__"
    stem = source.path.parent.name if is_package else source.path.stem
    is_submodule = is_package and imported_module(project, source, name, 1) is not None

    def is_ours(spec: ModuleSpec | None) -> bool:
        return spec is not None and source.path in (spec.code, spec.stub)

    def reads(use: Target) -> bool:
        if isinstance(use.node, gast.Attribute):
            owner = reexports.module_of(use.node.value)
            return is_ours(owner) if owner else stem in use.source.tree.text
        return use.role == "imported" and is_ours(imported_module(project, use.source, use.module, use.level))

    for other in search.sources_mentioning(stem, name, "import *"):
        starred = (
            imported_module(project, other, each.module or "", each.level or 0)
            for each in star_imports(other.tree)
        )
        if other is not source and any(map(is_ours, starred)):
            return other
        if other is source or is_submodule or name not in other.tree.text:
            continue
        if any(map(reads, targets_named(other, name))) or any(
            is_ours(reexports.module_of(each.receiver)) if each.receiver else each.dotted_owner.endswith(stem)
            for each in string_uses(other, name)
        ):
            return other
    return None
