"""Read a place as a user writes it: a path, with perhaps a notebook's cell, a line and a column."""

from __future__ import annotations

import os.path
import re
from pathlib import Path
from typing import NamedTuple

from livetype.syntax.notebooks import is_notebook_file
from livetype_server.cli import CannotRun
from livetype_server.commands.listings import Listing

# `check` writes a notebook's place as `study.ipynb:cell 3:2:10`, and grep ends one with a colon.
_NUMBERED = re.compile(r"(.+?)(?::cell ?|:)([0-9]{1,9}(?::[0-9]{1,9}){0,2}):?")


class NamedPlace(NamedTuple):
    text: str  # As it was written.
    path: Path
    cell: int | None = None
    line: int | None = None
    column: int | None = None

    @classmethod
    def read(cls, text: str) -> NamedPlace:
        found = None if os.path.exists(text) else _NUMBERED.fullmatch(text)
        path = Path(os.path.abspath(found[1] if found else text))
        if not os.path.exists(path):
            raise CannotRun(f"{found[1] if found else text}: no such file or folder")
        if found is None:
            return cls(text, path)
        numbers = [int(each) for each in found[2].split(":")]
        if is_notebook_file(path):
            if len(numbers) < 2:
                raise CannotRun(f"{text}: a place in a notebook is FILE:CELL:LINE or FILE:CELL:LINE:COLUMN")
            return cls(text, path, *numbers)
        if path.is_dir() or len(numbers) > 2:
            raise CannotRun(f"{text}: a place is FILE:LINE or FILE:LINE:COLUMN")
        return cls(text, path, None, *numbers)

    def span(self, listing: Listing) -> tuple[int, int]:
        """Of its line, or an empty one at its column."""
        span = listing.line_span(self.cell, self.line or 0)
        if span is None:
            raise CannotRun(f"{self.text}: there is no such line")
        if self.column is None:
            return span
        offset = span[0] + self.column - 1
        if not span[0] <= offset <= span[1]:
            raise CannotRun(f"{self.text}: there is no such column")
        return offset, offset
