"""Where an import goes in a file, and how it is spelt there."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.ide.results import Edit, SymbolKind
from livetype.text.buffer import line_break_of, line_end

if TYPE_CHECKING:
    from livetype.project.sources import Source

_LEADING_COMMENTS = re.compile(r"\ufeff?(?:#[^\r\n]*(?:\r\n|\r|\n))*")


class Importable(NamedTuple):
    """`name` is a member of `module`, or else what the module itself is imported as."""

    name: str
    module: str
    kind: SymbolKind
    is_member: bool = True

    @property
    def statement(self) -> str:
        if self.is_member:
            return f"from {self.module} import {self.name}"
        return f"import {self.module}" + ("" if self.name == self.module else f" as {self.name}")


class ImportSite:
    """The imports at the top of a file, as far as they come before `offset`."""

    def __init__(self, source: Source, offset: int) -> None:
        tree, text = source.tree, source.tree.text
        self._newline = line_break_of(text)
        self._lists: dict[str, int] = {}  # Where each `from` import's list of names ends.
        last = None
        # An edit to a notebook must stay within the cell that is being edited.
        is_notebook = source.is_notebook
        for index, chunk in enumerate(() if is_notebook else tree.body):
            if chunk.defines or tree.span(chunk)[1] >= offset or chunk.is_repaired:
                break
            match chunk.statements:
                case [gast.ImportFrom(module=str(module), level=0 | None, names=[*_, alias])] if (
                    alias.name != "*"
                ):
                    self._lists[module] = tree.span(alias)[1]
                case [gast.Import() | gast.ImportFrom(), *_]:
                    pass
                case [gast.Expr(value=gast.Constant(value=str()))] if index == 0:
                    pass
                case _:
                    break
            last = chunk.statements[-1]
        self._after_line = last is not None
        self._after_docstring = isinstance(last, gast.Expr)
        if last is not None:
            self._offset = line_end(text, tree.span(last)[1])
        elif is_notebook and (chunk_here := tree.chunk_at(offset)) is not None:
            while chunk_here.parent is not None:
                chunk_here = chunk_here.parent
            self._offset = chunk_here.offset
        else:
            comments = _LEADING_COMMENTS.match(text)
            self._offset = comments.end() if comments else 0

    def edit(self, importable: Importable) -> Edit:
        if importable.is_member and (end := self._lists.get(importable.module)):
            return Edit(end, end, f", {importable.name}")
        if self._after_line:
            text = self._newline * (2 if self._after_docstring else 1) + importable.statement
        else:
            text = importable.statement + self._newline
        return Edit(self._offset, self._offset, text)
