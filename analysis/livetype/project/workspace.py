"""Walk a folder for the user's own Python files: not those that git ignores, nor an environment's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from livetype.live.distributions import is_install_folder
from livetype.project.folders import SOURCE_SUFFIXES, Stamp, is_folder, list_entries, settled_stamp, stamp_of
from livetype.project.ignoring import read_patterns
from livetype.syntax.notebooks import is_notebook_file

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# A workspace larger than this, such as a home folder, is searched only in part.
MAX_WORKSPACE_FILES = 20_000
MAX_WORKSPACE_FOLDERS = 20_000

_NEVER_ENTERED = frozenset({"__pycache__", "node_modules"})
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})

_Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # Each .gitignore with its folder, innermost first.


def python_files(
    folder: Path,
    is_wanted: Callable[[str], bool] = lambda name: name.endswith(SOURCE_SUFFIXES),
    *,
    may_read: Callable[[str], bool] = lambda path: True,
) -> Iterator[Path]:
    """In a fixed order. Hidden folders are passed over, and links are followed once.

    `may_read` is asked before each folder and each .gitignore is read.
    """
    seen: set[str] = set()
    stack: list[tuple[str, _Rules]] = [(str(folder), ())]
    linked: list[tuple[str, _Rules]] = []  # These come last, so that a folder is known by its own name.
    while stack or linked:
        current, rules = (stack or linked).pop()
        if (real := os.path.realpath(current)) in seen or not may_read(current):
            continue
        entries = sorted(list_entries(current), key=lambda entry: entry.name)
        names = {entry.name for entry in entries}
        if seen and not _ENVIRONMENT_MARKS.isdisjoint(names):
            continue
        seen.add(real)
        if ".gitignore" in names and may_read(ignore_file := os.path.join(current, ".gitignore")):
            rules = ((os.path.join(current, ""), _read_rules(ignore_file)), *rules)
        inner: list[tuple[str, _Rules]] = []
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _NEVER_ENTERED:
                continue
            if not is_folder(entry):
                if is_wanted(entry.name) and not _is_ignored(entry.path, rules):
                    yield Path(entry.path)
            elif not is_install_folder(Path(entry.name)) and not _is_ignored(f"{entry.path}/", rules):
                (linked if entry.is_symlink() else inner).append((entry.path, rules))
        stack += reversed(inner)


def _is_code(name: str) -> bool:
    return name.endswith(SOURCE_SUFFIXES) or is_notebook_file(Path(name))


def _read_rules(path: str) -> GitIgnoreSpec:
    try:
        lines = Path(path).read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")
    except OSError:
        lines = []
    return read_patterns(tuple(lines)).spec


def _is_ignored(path: str, rules: _Rules) -> bool:
    verdicts = (spec.check_file(path[len(folder) :]).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


class WorkspaceFiles:
    """The files under the roots: walked on first use, and again once any folder has changed."""

    def __init__(self, roots: tuple[Path, ...]) -> None:
        self._roots = roots
        self.is_complete = True  # Whether the latest walk stayed within its bounds.
        self._files: list[Path] | None = None
        self._stamps: dict[str, Stamp] = {}

    def __iter__(self) -> Iterator[Path]:
        if self._files is not None and all(stamp_of(path) == old for path, old in self._stamps.items()):
            yield from self._files
            return
        stamps: dict[str, Stamp] = {}
        files: dict[Path, None] = {}
        self.is_complete = True

        def may_read(path: str) -> bool:
            self.is_complete &= len(stamps) < MAX_WORKSPACE_FOLDERS
            if self.is_complete:
                stamps[path] = settled_stamp(path)
            return self.is_complete

        for path in (
            path for root in self._roots for path in python_files(root, _is_code, may_read=may_read)
        ):
            if len(files) >= MAX_WORKSPACE_FILES:
                self.is_complete = False
                break
            if path not in files:
                files[path] = None
                yield path
        self._files, self._stamps = list(files), stamps
