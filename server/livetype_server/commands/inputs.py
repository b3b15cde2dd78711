"""What the commands share: a session made from the options, and files read as the analysis wants them."""

from __future__ import annotations

import argparse
import os
import sys
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from livetype.ide.notebooks import join_cells, read_cells
from livetype.ide.session import Events, Session, root_for
from livetype.project.settings import Settings
from livetype.text.buffer import Buffer
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge, read_source
from livetype_server.cli import CannotRun
from livetype_server.commands.terminal import Console


def open_session(root: Path | None, arguments: argparse.Namespace, console: Console) -> Session:
    if arguments.skip_own_environment:
        _hide_own_environment()
    chosen: str = arguments.interpreter
    if os.path.exists(chosen):
        chosen = os.path.abspath(chosen)
    settings = Settings(
        interpreter=chosen,
        rehearse_packages=tuple(arguments.rehearse_package),
        import_packages=tuple(arguments.import_package),
        ignore=tuple(getattr(arguments, "ignore", ())),
    )
    events = Events(loading=console.loading, notice=console.notice)
    session = Session(root, settings, trusted=not arguments.untrusted, events=events)
    if chosen and session.interpreter is None:
        raise CannotRun("Name another with --interpreter." if session.trusted else f"{chosen} is not used.")
    return session


def project_of(path: Path) -> Path | None:
    """An installed library has no project of its own, so it is seen from the one in the current folder."""
    here = root_for(Path.cwd())
    return root_for(path) or (here if here and path.is_relative_to(here) else None)


def _hide_own_environment() -> None:
    """pre-commit activates an environment that holds livetype and none of the project's libraries."""
    own = Path(sys.prefix)
    if Path(os.environ.get("VIRTUAL_ENV", "")) == own:
        del os.environ["VIRTUAL_ENV"]
    os.environ["PATH"] = os.pathsep.join(each for each in os.get_exec_path() if Path(each).parent != own)


@dataclass(frozen=True, slots=True)
class Spot:
    """Lines, columns and cells count from 1, and columns count characters."""

    cell: int | None
    line: int
    column: int
    code: str  # The whole line.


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
        if path.suffix != ".ipynb":
            return cls(read_source(path))
        listing = cls(
            "", read_cells(path.read_text("utf-8-sig"))
        )  # Its outputs do not count towards the limit.
        if len(listing.text) > MAX_SOURCE_SIZE:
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


def shown(path: Path) -> str:
    """Relative to the current folder, if it lies there."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def reason(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error)
