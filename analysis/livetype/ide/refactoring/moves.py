"""The edits that keep imports working when files or folders are renamed or moved."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.modules import imported_module, spelt_module, submodule
from livetype.ide.cursor.targets import Target, targets_named
from livetype.ide.imports.removal import removals
from livetype.ide.navigation.doubts import where
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.refactoring.import_order import ImportOrder
from livetype.ide.refactoring.module_names import NewNames, moved
from livetype.ide.refactoring.module_strings import ModuleStrings
from livetype.ide.refactoring.move_hazards import hazards
from livetype.ide.refactoring.new_imports import NewImports
from livetype.ide.refactoring.reexports import Reexports, outside_reader
from livetype.ide.results import Edit
from livetype.index.bindings import Binding, lookup, module_names
from livetype.project.sources import absolute_name
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors

if TYPE_CHECKING:
    from livetype.project.modules import ModuleSpec
    from livetype.project.sources import Source

_Import = gast.Import | gast.ImportFrom


def import_updates(
    search: WorkspaceSearch, moves: Mapping[Path, Path], warn: Callable[[str], None] = lambda message: None
) -> dict[Path, list[Edit]]:
    """`moves` gives each new path. The edits are for the files where they are now.

    `warn` is told of each thing that will break in spite of them.
    """
    project, order = search.analysis.project, ImportOrder(search.analysis, moves)
    sources = dict.fromkeys(search.sources_mentioning(*_words(moves)))
    travelling = [path for path in project.workspace_files(notebooks=True) if moved(path, moves) != path]
    sources |= dict.fromkeys(filter(None, map(project.source, travelling)))
    found = {}
    for source in sources:
        search.analysis.deadline.check()
        if edits := _Updater(search, source, moves, order, warn).edits():
            found[source.path] = edits
    for message in (*order.new_cycles([*found, *travelling]), *hazards(search, moves)):
        warn(message)
    return found


def _words(moves: Mapping[Path, Path]) -> list[str]:
    return [old.name if old.is_dir() else old.stem for old in moves]


class _Updater:
    def __init__(
        self,
        search: WorkspaceSearch,
        source: Source,
        moves: Mapping[Path, Path],
        order: ImportOrder,
        warn: Callable[[str], None],
    ) -> None:
        self._search = search
        self._project = search.analysis.project
        self._source = source
        self._tree = source.tree
        self._moves = moves
        self._warn = warn
        self._names = NewNames(search, source, moves)
        self._strings = ModuleStrings(search.analysis, source, self._names, moves, warn)
        self._imports = NewImports(source, order)
        self._reexports = Reexports(self._project)
        self._found: list[Edit] = []
        self._dropped: list[gast.AST] = []
        self._renamed: dict[gast.AST, str] = {}  # For each alias that will bind another name.
        self._in_full: dict[gast.AST, str] = {}  # For each alias whose uses spell a module's whole name.
        self._followed: set[gast.AST] = set()  # The parts of dotted names that have been dealt with.

    def edits(self) -> list[Edit]:
        nodes = [node for chunk in self._tree.body for node in walk(chunk)]
        bound: list[tuple[_Import, gast.alias]] = []
        for node in nodes:
            if isinstance(node, gast.Import):
                self._plain_import(node)
            elif isinstance(node, gast.ImportFrom):
                self._from_import(node)
            elif isinstance(node, gast.Constant) and isinstance(node.value, str):
                self._found += self._strings.edits(node, node.value)
            bound += [(node, each) for each in node.names] if isinstance(node, _Import) else []
        for statement, alias in bound:
            self._uses(statement, alias)
        for word in _words(self._moves):
            for use in targets_named(self._source, word):
                self._indirect_use(use)
        found = [*self._found, *self._imports.edits, *removals(self._tree, self._dropped)]
        return sorted(dict.fromkeys(found), key=lambda each: each[:2])

    def _replace(self, start: int, end: int, text: str) -> None:
        if self._tree.text[start:end] != text:
            self._found.append(Edit(start, end, text))

    def _where(self, node: gast.AST) -> str:
        return where(self._source, self._tree.span(node)[0])

    def _can_import(self, spec: ModuleSpec, node: gast.AST) -> None:
        if obstacle := self._names.obstacle(spec):
            self._warn(f"'{spec.name}', which {self._where(node)} imports, {obstacle}.")

    def _can_read_from_package(self, spec: ModuleSpec, node: gast.AST) -> None:
        if self._names.is_hidden_in_package(spec):
            self._warn(f"At {self._where(node)}, '{spec.name}' will be hidden by a name in its new package.")

    def _binding(self, alias: gast.alias, name: str) -> Binding | None:
        return lookup(self._tree, ancestors(alias)[::-1], name)

    def _binding_as(self, alias: gast.alias, name: str) -> str:
        """The alias's new text. It keeps the name that it binds, unless that is safe to change."""
        old = alias.asname or alias.name
        if not alias.asname and name != old and "." not in name and self._imports.is_free(name):
            binding = self._binding(alias, old)
            is_sole = binding and len(binding.binders) == 1 and not isinstance(binding.scope, gast.ClassDef)
            if binding and is_sole and (binding.scope or not outside_reader(self._search, self._source, old)):
                self._renamed[alias] = old = name
        return name if name == old and not alias.asname else f"{name} as {old}"

    def _plain_import(self, statement: gast.Import) -> None:
        for alias in statement.names:
            spec = self._project.find_module(alias.name, self._source)
            name = self._names.absolute(spec) if spec else alias.name
            if spec:
                self._can_import(spec, alias)
            if not alias.asname and ("." in alias.name or name == alias.name):
                self._in_full[alias] = name
            if name == alias.name:
                continue
            if alias not in self._in_full:
                self._replace(*self._tree.span(alias), self._binding_as(alias, name))
                continue
            top = alias.name.partition(".")[0]
            is_rebound = name.partition(".")[0] != top
            self._replace(*self._tree.span(alias), self._imports.alias(name) if is_rebound else name)
            is_lost = is_rebound and top in module_names(self._tree)
            if is_lost and (reader := outside_reader(self._search, self._source, top)):
                self._warn(
                    f"{self._where(alias)} will no longer bind '{top}', which {reader.path.name} may use."
                )

    def _from_import(self, statement: gast.ImportFrom) -> None:
        level, tree = statement.level or 0, self._tree
        parent = imported_module(self._project, self._source, statement.module or "", level)
        if parent is None:
            self._absent_neighbour(statement)
        if parent is None or parent.origin != "workspace":
            return
        groups: dict[str, dict[gast.alias, str]] = {}
        written = "." * level + (statement.module or "")
        for alias in statement.names:
            inner = submodule(self._project, self._source, parent, alias.name)
            module, name = self._names.absolute(parent), alias.name
            if inner:
                module, _, name = self._names.absolute(inner).rpartition(".")
                self._can_read_from_package(inner, alias)
            if level:
                module = self._names.relative(module, inner or parent, up=bool(inner))
            if not module.startswith(".") or not self._names.can_be_spelt(inner or parent):
                self._can_import(inner or parent, statement)
            is_same = name == alias.name
            text = tree.text[slice(*tree.span(alias))] if is_same else self._binding_as(alias, name)
            groups.setdefault(module, {})[alias] = text
        kept = written if written in groups else next(filter(None, groups), None)
        if kept is None:
            self._replace(*tree.span(statement), f"import {', '.join(groups[''].values())}")
            return
        if kept != written:
            self._replace_module(statement, kept)
        for module, aliases in groups.items():
            if module == kept:
                for alias, text in aliases.items():
                    self._replace(*tree.span(alias), text)
            else:  # The package ran before its submodule, and still has to.
                self._dropped += aliases
                code = f"{f'from {module} ' if module else ''}import {', '.join(aliases.values())}"
                self._imports.after(statement, code)

    def _replace_module(self, statement: gast.ImportFrom, module: str) -> None:
        start, end = self._tree.span(statement)[0], self._tree.name_span(statement)[1]
        self._replace(start, end, f"from {module}" + " " * (not statement.module))

    def _absent_neighbour(self, statement: gast.ImportFrom) -> None:
        """One that a build makes, such as `._version`, stays in its package."""
        source, level = self._source, statement.level or 0
        package = imported_module(self._project, source, "", level) if level and statement.module else None
        if package and absolute_name("", source, level):
            start = self._names.relative(self._names.absolute(package), package)
            if start != "." * level:
                self._replace_module(statement, f"{start}{'.' * (start[-1] != '.')}{statement.module}")

    def _uses(self, statement: _Import, alias: gast.alias) -> None:
        """The dotted names that start with what an alias binds."""
        project, source, name = self._project, self._source, alias.asname or alias.name.partition(".")[0]
        for use in targets_named(source, name):
            binding = lookup(self._tree, use.path, name) if use.role == "name" else None
            if binding is None or binding.binders[0] is not alias or isinstance(use.node, gast.alias):
                continue
            root = spec = spelt_module(project, source, use.path, use.node)
            end = use.end
            for node in reversed(use.path[:-1]):
                inner = (
                    isinstance(node, gast.Attribute) and spec and submodule(project, source, spec, node.attr)
                )
                if not inner:
                    break
                spec, end = inner, self._tree.span(node)[1]
                self._followed.add(node)
                self._can_read_from_package(inner, node)
            if root and spec and root.origin == "workspace":
                self._replace(use.start, end, self._dotted_use(statement, binding, use, root, spec))
            elif alias in self._renamed:
                self._replace(use.start, use.end, self._renamed[alias])

    def _dotted_use(
        self, statement: _Import, binding: Binding, use: Target, root: ModuleSpec, spec: ModuleSpec
    ) -> str:
        text, start, alias = self._names.absolute(spec), self._names.absolute(root), binding.binders[0]
        if spec is not root:
            self._can_import(spec, use.node)
        if alias not in self._in_full and f"{text}.".startswith(f"{start}."):
            return self._renamed.get(alias, use.name) + text.removeprefix(start)
        top = text.partition(".")[0]
        spelling = text if top == use.name and alias in self._in_full else self._imports.spelling(text)
        imported = [self._in_full[each] for each in binding.binders if each in self._in_full]
        if not any(each == text if spelling != text else each.partition(".")[0] == top for each in imported):
            # Python runs a package before what is in it.
            is_first = getattr(alias, "name", "").startswith(f"{spec.name}.")
            self._imports.add(text, spec, use, statement, is_first=is_first)
        return spelling

    def _indirect_use(self, use: Target) -> None:
        """A submodule that is read from its package, which no import of this file names."""
        node, source = use.node, self._source
        if isinstance(node, gast.Attribute) and node not in self._followed:
            package = self._reexports.module_of(node.value)
        elif use.role == "name" and lookup(self._tree, use.path, use.name) is None:
            package = self._reexports.holder_of(source, use.name)
            home = self._project.source(package.code) if package and package.code else None
            if home and use.name in module_names(home.tree):  # It keeps that name for its readers.
                return
        else:
            return
        spec = package and submodule(self._project, source, package, use.name)
        if package is None or spec is None or spec.origin != "workspace":
            return
        dotted = self._names.absolute(spec)
        parent, _, name = dotted.rpartition(".")
        is_variable = isinstance(node, gast.Name)
        if dotted == spec.name and not self._names.can_be_spelt(spec):
            self._can_import(spec, node)
        elif parent == self._names.absolute(package) and (
            not is_variable or name == use.name or self._imports.is_free(name)
        ):
            self._replace(use.start, use.end, name)
        elif isinstance(node, gast.Constant):
            self._warn(f"{self._where(node)} will still name '{use.name}', which leaves the package.")
        else:
            self._can_import(spec, node)
            self._imports.add(dotted, spec, use, None, is_first=False)
            start, end = self._tree.span(node)
            self._found = [each for each in self._found if not start <= each.start < end]
            self._replace(start, end, self._imports.spelling(dotted))
