"""How a class is written in a file, and what has to be imported for that."""

from __future__ import annotations

from typing import TYPE_CHECKING

import gast

from livetype.checks.builtin_names import builtin_names
from livetype.ide.cursor.modules import imported_module
from livetype.ide.imports.auto_import import as_a_script_names
from livetype.ide.imports.import_edits import Importable, ImportSite
from livetype.index.bindings import lookup, module_bindings, module_names
from livetype.plugins.conventions import SHOWN_ALIASES
from livetype.queries.summaries import class_name
from livetype.syntax.paths import ancestors
from livetype.values.kinds import Class, ClassInfo, Instance

if TYPE_CHECKING:
    from livetype.ide.results import Edit
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

_PACKAGES = {alias: package for package, alias in SHOWN_ALIASES.items()}


class Speller:
    """For code that is to be written at one offset."""

    def __init__(self, analysis: Analysis, source: Source, offset: int) -> None:
        self._analysis = analysis
        self._source = source
        self._offset = offset
        self._path = source.tree.path_at(offset)
        self._wanted: dict[str, Importable] = {}
        self.looks_ahead = False  # A name is not yet bound when that code runs.

    def imports(self) -> list[Edit]:
        site = ImportSite(self._source, self._offset) if self._wanted else None
        wanted = as_a_script_names(list(self._wanted.values()), self._source, self._analysis)
        return [site.edit(each) for each in wanted if site]

    def of_class(self, cls: ClassInfo) -> str | None:
        """None if it cannot be named here."""
        analysis, tree = self._analysis, self._source.tree
        if cls.module == "builtins":
            return cls.name if cls.name in builtin_names(analysis.project.python_version) else None
        if binding := lookup(tree, self._path, cls.name):
            meant = analysis.name_value(self._source, self._path, cls.name)
            if isinstance(meant, Class) and meant.cls is cls:
                self._note(binding.nodes[0])
                return cls.name
        module, _, name = class_name(analysis.interpreter(Instance(cls)), cls).rpartition(".")
        package, dot, rest = module.partition(".")
        module = _PACKAGES.get(package, package) + dot + rest or cls.module
        if not cls.in_workspace:  # The standard library's classes often live in a private twin, as in `_io`.
            module = module.lstrip("_").partition("._")[0]
        is_public = cls.in_workspace or not name.startswith("_")
        if (
            not is_public
            or module == self._source.name
            or name not in analysis.members(analysis.module(module, self._source))
        ):
            return None
        return self.of_member(module, name)

    def of_member(self, module: str, name: str) -> str | None:
        tree = self._source.tree
        through_module = None
        for bound in list(module_names(tree)):
            binder = module_bindings(tree, bound)[0]
            if not isinstance(binder, gast.alias) or getattr(lookup(tree, self._path, bound), "scope", None):
                continue
            meant, statement = binder.name if binder.asname else bound, ancestors(binder)[1]
            if isinstance(statement, gast.ImportFrom):
                parent = imported_module(
                    self._analysis.project, self._source, statement.module or "", statement.level or 0
                )
                meant = f"{parent and parent.name}.{binder.name}"
            if meant == f"{module}.{name}":
                self._note(binder)
                return bound
            if module in (meant, binder.name):
                through_module = binder, f"{bound if module == meant else module}.{name}"
        if through_module:
            self._note(through_module[0])
            return through_module[1]
        wanted = self._wanted.setdefault(name, Importable(name, module, "class"))
        return name if wanted.module == module and lookup(tree, self._path, name) is None else None

    def _note(self, binder: gast.AST) -> None:
        is_conditional = any(isinstance(each, gast.If) for each in ancestors(binder))
        self.looks_ahead |= is_conditional or self._source.tree.span(binder)[1] > self._offset
