"""The output formats of `livetype check`."""

from __future__ import annotations

import json
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from livetype_server.commands.terminal import counted, is_terminal, printable, styled

# Of a longer line, an excerpt shows the part around the mistake.
_EXCERPT_WIDTH = 160
_TAB_WIDTH = 4


@dataclass(frozen=True, slots=True)
class Spot:
    """Lines, columns and cells count from 1, and columns count characters."""

    cell: int | None
    line: int
    column: int
    code: str  # The whole line.


@dataclass(frozen=True, slots=True)
class Note:
    path: str
    spot: Spot
    message: str


@dataclass(frozen=True, slots=True)
class Report:
    path: str
    start: Spot
    end: Spot
    code: str
    message: str
    notes: tuple[Note, ...]
    severity: str = "error"

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


@dataclass(frozen=True, slots=True)
class Outcome:
    """Of one file."""

    status: Literal["checked", "skipped", "failed"]
    reports: tuple[Report, ...] = ()
    is_repeatable: bool = True  # The same files would give it again.
    basis: str = ""  # What it rests on, for `kept_outcomes`.
    is_private: bool = False  # Its reports may quote a data file, so they stay off the disk.
    coverage: Mapping[str, int] = field(default_factory=dict)  # The fields of a `Coverage`.
    unloaded: Sequence[str] = ()  # The libraries that it uses, and that did not load.


def tally(mistakes: Sequence[Report]) -> str:
    errors = sum(each.is_error for each in mistakes)
    warnings = f" and {counted(len(mistakes) - errors, 'warning')}" * (len(mistakes) > errors)
    return (counted(errors, "error") if errors else "No errors") + warnings


def as_text(mistake: Report) -> str:
    """One line for the mistake and one for each note, with an excerpt between them on a terminal."""
    place = styled(_place(mistake.path, mistake.start), "bold")
    kind = styled(f"{mistake.severity}[{mistake.code}]", "red" if mistake.is_error else "bold")
    heading = f"{place}: {kind}: {printable(mistake.message)}"
    notes = [
        f"  {_place(note.path, note.spot)}: {styled('note', 'cyan')}: {printable(note.message)}"
        for note in mistake.notes
    ]
    if is_terminal(sys.stdout):
        return "\n".join([heading, *_excerpt(mistake.start, mistake.end), *notes, ""])
    return "\n".join([heading, *notes])


def as_github(mistake: Report) -> str:
    """A workflow command, which GitHub Actions shows on the line."""
    start, end = mistake.start, mistake.end
    properties: dict[str, object] = {"title": f"livetype ({mistake.code})", "file": mistake.path}
    lines = [mistake.message, *(f"{_place(note.path, note.spot)}: {note.message}" for note in mistake.notes)]
    if start.cell:  # GitHub counts the lines of the notebook's JSON.
        lines[0] = f"cell {start.cell}, line {start.line}: {lines[0]}"
    else:
        properties |= {"line": start.line, "endLine": end.line}
        if start.line == end.line:
            properties |= {"col": start.column, "endColumn": end.column}
    listed = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items())
    return f"::{mistake.severity} {listed}::" + _escaped("\n".join(lines))


def as_json(mistakes: Iterable[Report]) -> str:
    return json.dumps([as_record(each) for each in mistakes], indent=2)


def as_record(mistake: Report) -> dict[str, object]:
    def place(path: str, spot: Spot) -> dict[str, object]:
        return {"path": path, "cell": spot.cell, "line": spot.line, "column": spot.column}

    return {
        **place(mistake.path, mistake.start),
        "end_line": mistake.end.line,
        "end_column": mistake.end.column,
        "severity": mistake.severity,
        "code": mistake.code,
        "message": mistake.message,
        "related": [{**place(note.path, note.spot), "message": note.message} for note in mistake.notes],
    }


LINES = {"text": as_text, "github": as_github}


def line_of(path: str, spot: Spot) -> str:
    return f"{printable(path)}{f':cell {spot.cell}' if spot.cell else ''}:{spot.line}"


def _place(path: str, spot: Spot) -> str:
    return f"{line_of(path, spot)}:{spot.column}"


def _excerpt(start: Spot, end: Spot) -> list[str]:
    skipped = max(start.column - 1 - _EXCERPT_WIDTH // 2, 0) if len(start.code) > _EXCERPT_WIDTH else 0
    code = printable(start.code)[skipped : skipped + _EXCERPT_WIDTH]
    left = _width(code[: start.column - 1 - skipped])
    right = _width(code[: end.column - 1 - skipped] if end.line == start.line else code)
    number = f"{start.line:>5}"
    return [
        f"{styled(f'{number} |', 'dim')} {code.expandtabs(_TAB_WIDTH)}",
        f"{styled(' ' * len(number) + ' |', 'dim')} {' ' * left}{styled('^' * max(right - left, 1), 'red')}",
    ]


def _width(text: str) -> int:
    """In a terminal's columns."""
    shown = (each for each in text.expandtabs(_TAB_WIDTH) if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in shown)


def _escaped(text: str, also: str = "") -> str:
    return text.translate({ord(each): f"%{ord(each):02X}" for each in f"%\r\n{also}"})
