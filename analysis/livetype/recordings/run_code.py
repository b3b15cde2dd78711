"""Read what a recording says of the code that ran: each file's outline, and who called what."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from livetype.recorder.layout import PROVENANCE, outline_name
from livetype.recorder.outlines import Outline, OutlineRow
from livetype.recordings.samples import project_path, read_lines, typed

ScopeId = tuple[str, str]  # A file, and a scope in it.
_Caller = tuple[str, str, int]  # A file, the digest of its text, and a line.
_MOST_LINES = 1000  # Of one statement, so that a damaged number costs nothing.


class RunCode:
    def __init__(self, folder: Path, notice: Callable[[str], None]) -> None:
        self._folder, self._notice = folder, notice
        self.texts: dict[str, list[str]] = {}  # By file: the digest of each text that ran, in order.
        self.callers: dict[ScopeId, set[_Caller]] = {}  # For each function that ran.
        self._outlines: dict[tuple[str, str], Outline] = {}
        for file, text, called, caller in read_lines(folder / PROVENANCE, _entry, notice):
            if text:
                self.texts.setdefault(file, []).append(text)
            else:
                self.callers.setdefault((file, called), set()).update(filter(None, [caller]))

    def outline(self, file: str, text: str) -> Outline:
        if (file, text) not in self._outlines:
            found = read_lines(self._folder / outline_name(text), _outline, self._notice)
            self._outlines[file, text] = next(found, {})
        return self._outlines[file, text]

    @cached_property
    def callees(self) -> dict[int, list[ScopeId]]:
        """By the id of a row: the functions that were seen to run under it."""
        found: dict[int, list[ScopeId]] = {}
        rows: dict[tuple[str, str], dict[int, OutlineRow]] = {}
        for callee, callers in self.callers.items():
            for file, text, line in callers:
                if (file, text) not in rows:
                    rows[file, text] = _by_line(self.outline(file, text))
                if row := rows[file, text].get(line):
                    found.setdefault(id(row), []).append(callee)
        return found


def _by_line(outline: Outline) -> dict[int, OutlineRow]:
    rows = (row for scope in outline.values() for row in scope)
    return {line: row for row in rows for line in range(*row.lines)[:_MOST_LINES]}


def _entry(line: Any) -> tuple[str, str, str, _Caller | None]:
    caller = None
    if "by" in line:
        file, text, number = line["by"]
        caller = project_path(file), _digest(text), typed(number, int)
    text = _digest(line["text"]) if "text" in line else ""
    return project_path(line["file"]), text, "" if text else typed(line["called"], str), caller


def _outline(line: Any) -> Outline:
    return {scope: [_row(*each) for each in rows] for scope, rows in line.items()}


def _row(role: Any, digest: Any, depth: Any, *lists: Any) -> OutlineRow:
    binds, changes, reads = (tuple(typed(each, str) for each in names) for names in lists[:3])
    first, last = lists[3]
    place = typed(first, int), typed(last, int)
    files = tuple(map(project_path, lists[4]))
    return OutlineRow(
        typed(role, str), typed(digest, str), typed(depth, int), binds, changes, reads, place, files
    )


def _digest(value: object) -> str:
    if not (text := typed(value, str)).isalnum():
        raise ValueError("not a digest")
    return text
