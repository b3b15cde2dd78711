"""Read a script or a notebook as one text for the analysis, and find an offset's place in the file."""

from __future__ import annotations

import contextlib
import sys
from bisect import bisect_right
from pathlib import Path

from livetype.ide.results import Diagnostic, Location
from livetype.project.project import Project
from livetype.syntax.notebooks import is_notebook_file, join_cells, read_cells
from livetype.text.buffer import Buffer
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge, read_source
from livetype_server.commands.reports import Note, Report, Spot
from livetype_server.commands.terminal import shown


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

    def line_span(self, cell: int | None, line: int) -> tuple[int, int] | None:
        """Without its break. None if there is no such line."""
        for start, (number, buffer) in zip(self._starts, self._pieces, strict=True):
            if number == cell and 1 <= line <= buffer.position(len(buffer.text), "utf-32")[0] + 1:
                first, last = (buffer.offset(line - 1, each, "utf-32") for each in (0, sys.maxsize))
                return start + first, start + last
        return None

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


class Listings:
    """Those of one session's files, for the places that its answers name."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[Path, Listing | None] = {}

    def read(self, path: Path) -> Listing:
        """Raises as `Listing.read` does."""
        listing = self._known[path] = Listing.read(path)
        return listing

    def add(self, path: Path, text: str) -> None:
        self._known[path] = Listing(text)

    def spot(self, place: Location) -> Spot | None:
        if place.path not in self._known:
            self._known[place.path] = self._other(place.path)
        listing = self._known[place.path]
        return listing.spot(place.start) if listing else None

    def report(self, path: Path, found: Diagnostic) -> Report | None:
        start, end = (self.spot(Location(path, each, each)) for each in (found.start, found.end))
        if start is None:
            return None
        notes = tuple(
            Note(shown(each.location.path), spot, each.message)
            for each in found.related
            if (spot := self.spot(each.location))
        )
        end = end if end and end.cell == start.cell else start
        return Report(shown(path), start, end, found.code, found.message, notes, found.severity)

    def _other(self, path: Path) -> Listing | None:
        if is_notebook_file(path):
            with contextlib.suppress(OSError, ValueError):
                return Listing.read(path)
        source = self._project.source(path)
        return Listing(source.tree.text) if source else None
