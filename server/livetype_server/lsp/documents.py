"""Open files and notebooks, and the conversion between their positions and the analysis's offsets."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types

from livetype.text.buffer import Buffer

# One key may accept a completion with its import, or delete a word. More than this is a cut or a paste.
_LONGEST_TYPED = 100


@dataclass(slots=True, eq=False)
class Part:
    """One text that the editor knows by a URI: a whole file, or a cell."""

    uri: str
    buffer: Buffer
    encoding: str
    version: int | None = None
    start: int = 0  # Where it lies in the text that is analysed.

    @property
    def end(self) -> int:
        return self.start + len(self.buffer.text)

    def offset(self, position: types.Position) -> int:
        return self.start + self.buffer.offset(position.line, position.character, self.encoding)

    def position(self, offset: int) -> types.Position:
        return types.Position(*self.buffer.position(offset - self.start, self.encoding))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def plain_range(self, start: int, end: int) -> dict[str, dict[str, int]]:
        """As JSON has it, for long lists."""
        first, column = self.buffer.position(start - self.start, self.encoding)
        last, end_column = self.buffer.position(end - self.start, self.encoding)
        return {"start": {"line": first, "character": column}, "end": {"line": last, "character": end_column}}

    def holds(self, offset: int) -> bool:
        return self.start <= offset <= self.end

    def apply(self, changes: Iterable[types.TextDocumentContentChangeEvent], version: int) -> bool:
        """True if this looks like typing: the text's length changed, and by no more than a line of code."""
        self.version = version
        before = self.buffer.text
        added = []
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = sorted((self.offset(change.range.start), self.offset(change.range.end)))
                self.buffer.replace(start - self.start, end - self.start, change.text)
                added.append(change.text)
            else:
                self.buffer = Buffer(change.text)
        growth = len(self.buffer.text) - len(before)
        return 0 < abs(growth) < _LONGEST_TYPED and not any("\n" in each.strip() for each in added)


@dataclass(slots=True, eq=False)
class Document:
    """What is analysed as one module: a file, or the Python cells of a notebook in order."""

    uri: str
    path: Path
    parts: list[Part]
    is_notebook: bool = False
    text: str = ""
    revision: int = 0  # Grows with each edit.
    cell_uris: list[str] = field(default_factory=list)  # Of every cell that the editor syncs, in order.
    known_cells: dict[str, Part] = field(default_factory=dict)  # The Python cells that it has not closed.
    prose_cells: set[str] = field(default_factory=set)  # Those whose kind is markup.
    kernel_name: str = ""  # As the notebook's metadata has it.

    def assemble(self) -> None:
        """Bring `text`, and each part's place in it, up to date."""
        if not self.is_notebook:
            self.text = self.parts[0].buffer.text
            return
        from livetype.syntax.notebooks import join_cells

        self.text, starts = join_cells(part.buffer.text for part in self.parts)
        for part, start in zip(self.parts, starts, strict=True):
            part.start = start

    def part_at(self, offset: int) -> Part | None:
        """None for an offset between cells."""
        index = bisect_right(self.parts, offset, key=lambda part: part.start) - 1
        return self.parts[index] if index >= 0 and self.parts[index].holds(offset) else None
