"""Read a script or a notebook as one text for the analysis, and find an offset's place in the file."""

from __future__ import annotations

import sys
from bisect import bisect_right
from pathlib import Path

from livetype.syntax.notebooks import is_notebook_file, join_cells, read_cells
from livetype.text.buffer import Buffer
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge, read_source
from livetype_server.commands.reports import Spot


class Listing:
    """A file's text for the analysis, and the way back from an offset to what the user sees."""

    def __init__(self, text: str, cells: list[tuple[int, str]] | None = None) -> None:
        self.text, self._starts = (text, [0]) if cells is None else join_cells(code for _, code in cells)
        self._pieces: list[tuple[int | None, Buffer]] = (
            [(None, Buffer(text))] if cells is None else [(number, Buffer(code)) for number, code in cells]
        )

    @classmethod
    def read(cls, path: Path) -> Listing:
        """Raises OSError, or ValueError with a reason."""
        if not is_notebook_file(path):
            return cls(read_source(path))
        listing = cls("", read_cells(path.read_text("utf-8-sig")))
        if len(listing.text) > MAX_SOURCE_SIZE:  # Its outputs do not count.
            raise SourceTooLarge(path)
        return listing

    def spot(self, offset: int) -> Spot | None:
        """None for an offset between a notebook's cells."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return None
        (cell, buffer), within = self._pieces[index], offset - self._starts[index]
        if within > len(buffer.text):
            return None
        line, column = buffer.position(within, "utf-32")
        code = buffer.text[within - column : buffer.offset(line, sys.maxsize, "utf-32")]
        return Spot(cell, line + 1, column + 1, code)
