"""Write the imports that a move makes necessary, where they neither hide a name nor start a cycle."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, targets_named
from livetype.ide.imports.import_edits import Importable, ImportSite
from livetype.ide.results import Edit
from livetype.index.bindings import FUNCTIONS
from livetype.syntax.nodes import flatten
from livetype.syntax.paths import enclosing_function
from livetype.text.buffer import line_break_of, line_end, line_start

if TYPE_CHECKING:
    from livetype.ide.refactoring.import_order import ImportOrder
    from livetype.project.modules import ModuleSpec
    from livetype.project.sources import Source


class NewImports:
    """For one file."""

    def __init__(self, source: Source, order: ImportOrder) -> None:
        self._source = source
        self._tree = source.tree
        self._order = order
        self._spellings: dict[str, str] = {}
        self.edits: list[Edit] = []

    def is_free(self, name: str) -> bool:
        return name not in self._spellings.values() and not any(
            map(_is_variable, targets_named(self._source, name))
        )

    def spelling(self, dotted: str) -> str:
        """How the file can name a module: in full, unless its first word means something else there."""
        if dotted not in self._spellings:
            top, name = dotted.partition(".")[0], dotted
            uses = list(targets_named(self._source, top))
            is_imported = any(_imports_in_full(use) for use in uses)
            rivals = [use for use in uses if _is_variable(use) and not _imports_in_full(use)]
            if any(use.writes or not is_imported for use in rivals):
                name = dotted.rpartition(".")[2]
                while not self.is_free(name):
                    name += "_"
            self._spellings[dotted] = name
        return self._spellings[dotted]

    def alias(self, dotted: str) -> str:
        name = self.spelling(dotted)
        return dotted if name == dotted else f"{dotted} as {name}"

    def add(
        self, dotted: str, spec: ModuleSpec, use: Target, near: gast.AST | None, *, is_first: bool
    ) -> None:
        """For a use. It goes beside the import through which that was reached, if there is one."""
        code, function = f"import {self.alias(dotted)}", _outermost_function(use.path)
        is_local = near is not None and _outermost_function(self._tree.path_at(self._tree.span(near)[0] + 1))
        if function and not is_local and self._order.leads_to(spec, self._source.path):
            body = list(flatten(function.body))
            is_documented = isinstance(getattr(body[0], "value", None), gast.Constant)
            self.before(body[is_documented and isinstance(body[0], gast.Expr)], code)
            return
        if near is None:
            importable = Importable(self.spelling(dotted), dotted, "module", is_member=False)
            self.edits.append(ImportSite(self._source, use.start).edit(importable))
        else:
            (self.before if is_first else self.after)(near, code)
        if not is_local:
            self._order.add(self._source.path, self.edits[-1].start, spec)

    def before(self, statement: gast.AST, code: str) -> None:
        text, start = self._tree.text, self._tree.span(statement)[0]
        for decorator in getattr(statement, "decorator_list", ())[:1]:
            start = text.rindex("@", 0, self._tree.span(decorator)[0])
        indent = text[line_start(text, start) : start]
        self.edits.append(
            Edit(start, start, code + ("; " if indent.strip() else line_break_of(text) + indent))
        )

    def after(self, statement: gast.AST, code: str) -> None:
        text, (start, end) = self._tree.text, self._tree.span(statement)
        indent, last = text[line_start(text, start) : start], line_end(text, end)
        if indent.strip() or text[end:last].lstrip().startswith(";"):
            self.edits.append(Edit(end, end, f"; {code}"))
        else:
            self.edits.append(Edit(last, last, line_break_of(text) + indent + code))


def _is_variable(use: Target) -> bool:
    return use.role == "name" or (isinstance(use.node, gast.alias) and use.writes)


def _imports_in_full(use: Target) -> bool:
    is_first = use.role == "module" and use.module == use.name
    return is_first and isinstance(use.node, gast.alias) and not use.node.asname


def _outermost_function(path: Sequence[gast.AST]) -> gast.FunctionDef | gast.AsyncFunctionDef | None:
    """The one in whose body the end of the path lies."""
    inside_out = list(path)[::-1]
    around = (enclosing_function(inside_out[index:]) for index in range(len(path) - 1, -1, -1))
    return next((each for each in around if isinstance(each, FUNCTIONS)), None)
