"""The edits that keep imports working when files or folders are renamed or moved."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.modules import imported_module, spelt_module, submodule
from livetype.ide.cursor.targets import last_name, targets_named
from livetype.ide.imports.removal import removals
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.refactoring.module_names import NewNames, moved
from livetype.ide.results import Edit
from livetype.index.bindings import lookup, module_names
from livetype.syntax.nodes import walk
from livetype.text.buffer import line_break_of, line_start

if TYPE_CHECKING:
    from livetype.project.modules import ModuleSpec
    from livetype.project.project import Project
    from livetype.project.sources import Source

_DOTTED = re.compile(r"(\w+(?:\.\w+)*)(?::([\w.]+))?")
_Import = gast.Import | gast.ImportFrom


def import_updates(search: WorkspaceSearch, moves: Mapping[Path, Path]) -> dict[Path, list[Edit]]:
    """`moves` gives each new path. The edits are for the files where they are now."""
    project = search.analysis.project
    sources = dict.fromkeys(
        search.sources_mentioning(*(old.name if old.is_dir() else old.stem for old in moves))
    )
    travelling = (path for path in project.workspace_files(notebooks=True) if moved(path, moves) != path)
    sources |= dict.fromkeys(filter(None, map(project.source, travelling)))
    found = {}
    for source in sources:
        search.analysis.deadline.check()
        if edits := _Updater(project, source, moves).edits():
            found[source.path] = edits
    return found


class _Updater:
    def __init__(self, project: Project, source: Source, moves: Mapping[Path, Path]) -> None:
        self._project = project
        self._source = source
        self._tree = source.tree
        self._names = NewNames(project, source, moves)
        self._found: list[Edit] = []
        self._dropped: list[gast.AST] = []
        self._renamed: dict[gast.AST, str] = {}  # For each alias that will bind another name.
        self._in_full: set[gast.AST] = set()  # The aliases whose uses spell a module's whole name.
        self._packages: set[str] = set()  # Those that they will bind.

    def edits(self) -> list[Edit]:
        nodes = [node for chunk in self._tree.body for node in walk(chunk)]
        bound: list[tuple[_Import, gast.alias]] = []
        for node in nodes:
            if isinstance(node, gast.Import):
                self._plain_import(node)
            elif isinstance(node, gast.ImportFrom):
                self._from_import(node)
            elif isinstance(node, gast.Constant) and isinstance(node.value, str):
                self._string(node, node.value)
            bound += [(node, each) for each in node.names] if isinstance(node, _Import) else []
        for statement, alias in bound:
            self._uses(statement, alias)
        return sorted(
            dict.fromkeys([*self._found, *removals(self._tree, self._dropped)]), key=lambda each: each[:2]
        )

    def _replace(self, start: int, end: int, text: str) -> None:
        if self._tree.text[start:end] != text:
            self._found.append(Edit(start, end, text))

    def _add_before(self, statement: gast.AST, code: str) -> None:
        text, start = self._tree.text, self._tree.span(statement)[0]
        indent = text[line_start(text, start) : start]
        self._found.append(
            Edit(start, start, code + ("; " if indent.strip() else line_break_of(text) + indent))
        )

    def _binding_as(self, alias: gast.alias, name: str) -> str:
        """The alias's new text. It keeps the name that it binds, unless the module's new one is free."""
        old = alias.asname or alias.name
        if (
            not alias.asname
            and name != old
            and "." not in name
            and not any(
                use.role == "name" or (use.role == "imported" and use.writes)
                for use in targets_named(self._source, name)
            )
        ):
            self._renamed[alias] = old = name
        return name if name == old and not alias.asname else f"{name} as {old}"

    def _plain_import(self, statement: gast.Import) -> None:
        for alias in statement.names:
            spec = self._project.find_module(alias.name, self._source)
            name = self._names.absolute(spec) if spec else alias.name
            if not alias.asname and ("." in alias.name or name == alias.name):
                self._in_full.add(alias)
                self._packages.add(name.partition(".")[0])
            if name != alias.name:
                self._replace(
                    *self._tree.span(alias), name if alias in self._in_full else self._binding_as(alias, name)
                )

    def _from_import(self, statement: gast.ImportFrom) -> None:
        level, tree = statement.level or 0, self._tree
        parent = imported_module(self._project, self._source, statement.module or "", level)
        if parent is None or parent.origin != "workspace":
            return
        groups: dict[str, dict[gast.alias, str]] = {}
        for alias in statement.names:
            inner = submodule(self._project, self._source, parent, alias.name)
            module, name = self._names.absolute(parent), alias.name
            if inner:
                module, _, name = self._names.absolute(inner).rpartition(".")
            if level:
                module = self._names.relative(module, inner or parent, up=bool(inner))
            is_same = name == alias.name
            text = tree.text[slice(*tree.span(alias))] if is_same else self._binding_as(alias, name)
            groups.setdefault(module, {})[alias] = text
        written = "." * level + (statement.module or "")
        kept = written if written in groups else next(filter(None, groups), None)
        if kept is None:
            self._replace(*tree.span(statement), f"import {', '.join(groups[''].values())}")
            return
        if kept != written:
            start = tree.span(statement)[0]
            self._replace(start, tree.name_span(statement)[1], f"from {kept}" + " " * (not statement.module))
        for module, aliases in groups.items():
            if module == kept:
                for alias, text in aliases.items():
                    self._replace(*tree.span(alias), text)
            else:
                self._dropped += aliases
                self._add_before(
                    statement, f"{f'from {module} ' if module else ''}import {', '.join(aliases.values())}"
                )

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
            if root and spec and root.origin == "workspace":
                self._dotted_use(statement, alias, root, spec, (use.start, end))
            elif alias in self._renamed:
                self._replace(use.start, use.end, self._renamed[alias])

    def _dotted_use(
        self, statement: _Import, alias: gast.alias, root: ModuleSpec, spec: ModuleSpec, span: tuple[int, int]
    ) -> None:
        text, start = self._names.absolute(spec), self._names.absolute(root)
        if alias not in self._in_full and f"{text}.".startswith(f"{start}."):
            text = self._renamed.get(alias, alias.asname or alias.name) + text.removeprefix(start)
        elif text.partition(".")[0] not in self._packages:
            self._add_before(statement, f"import {text}")
        self._replace(*span, text)

    def _string(self, node: gast.Constant, value: str) -> None:
        """As `mock.patch`, `import_module` and settings files name a module, or something in one."""
        start, end = self._tree.span(node)
        match, offset = _DOTTED.fullmatch(value), self._tree.text.find(value, start, end)
        if match is None or offset < 0:
            return
        if value.isidentifier():
            self._single_word(node, value, offset)
            return
        parts = value.replace(":", ".").split(".")
        for length, spec in self._prefixes(match[1].split(".")):
            home = self._project.source(spec.code) if spec.code else None
            # Or else it is no module at all, but something like "helpers.txt".
            if length == len(parts) or (home and parts[length] in module_names(home.tree)):
                self._replace(offset, offset + len(spec.name), self._names.absolute(spec))
            return

    def _single_word(self, node: gast.Constant, word: str, offset: int) -> None:
        path, source = self._tree.path_at(offset), self._source
        if last_name(path[-2]) == "import_module" and (spec := self._project.find_module(word, source)):
            self._replace(offset, offset + len(word), self._names.absolute(spec))
        elif source.path.stem == "__init__" and word not in module_names(self._tree):
            is_listed = any(use.node is node for use in targets_named(source, word))  # In `__all__`.
            if is_listed and (spec := imported_module(self._project, source, word, 1)):
                name = self._names.relative(self._names.absolute(spec), spec)
                if name[1:].isidentifier() and name[0] == ".":
                    self._replace(offset, offset + len(word), name[1:])

    def _prefixes(self, parts: list[str]) -> Iterator[tuple[int, ModuleSpec]]:
        for length in range(len(parts), 0, -1):
            spec = self._project.find_module(".".join(parts[:length]), self._source)
            if spec and spec.origin == "workspace":
                yield length, spec
