"""Walk a folder for the user's own Python files: not those that git ignores, nor an environment's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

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


class _Folder(NamedTuple):
    path: str
    real: str
    rules: _Rules


def python_files(
    folder: Path,
    is_wanted: Callable[[str], bool] = lambda name: name.endswith(SOURCE_SUFFIXES),
    *,
    may_read: Callable[[str], bool] = lambda path: True,
) -> Iterator[Path]:
    """In a fixed order. Hidden folders are passed over, and links are followed once.

    `may_read` is asked before each folder and each .gitignore is read.
    """
    return (path for path, _ in _with_real_paths(folder, is_wanted, may_read))


def _with_real_paths(
    folder: Path, is_wanted: Callable[[str], bool], may_read: Callable[[str], bool]
) -> Iterator[tuple[Path, Path]]:
    seen: set[str] = set()
    stack = [_Folder(str(folder), os.path.realpath(folder), ())]
    linked: list[_Folder] = []  # These come last, so that a folder is known by its own name.
    while stack or linked:
        current, real, rules = (stack or linked).pop()
        if real in seen or not may_read(current):
            continue
        entries = sorted(list_entries(current), key=lambda entry: entry.name)
        names = {entry.name for entry in entries}
        if seen and not _ENVIRONMENT_MARKS.isdisjoint(names):
            continue
        seen.add(real)
        if ".gitignore" in names and may_read(ignore_file := os.path.join(current, ".gitignore")):
            rules = ((os.path.join(current, ""), _read_rules(ignore_file)), *rules)
        inner: list[_Folder] = []
        here = None
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _NEVER_ENTERED:
                continue
            if not is_folder(entry):
                if is_wanted(entry.name) and not _is_ignored(entry.path, rules):
                    here = here or Path(current)
                    path = here / entry.name
                    is_real = real == current and not entry.is_symlink()
                    yield path, path if is_real else Path(os.path.realpath(path))
            elif not is_install_folder(Path(entry.name)) and not _is_ignored(f"{entry.path}/", rules):
                if entry.is_symlink():
                    linked.append(_Folder(entry.path, os.path.realpath(entry.path), rules))
                else:
                    inner.append(_Folder(entry.path, os.path.join(real, entry.name), rules))
        stack += reversed(inner)


def _is_code(name: str) -> bool:
    return name.endswith(SOURCE_SUFFIXES) or is_notebook_file(name)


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
    """The files under the roots, with their real paths. Walked on first use, and after any folder changes."""

    def __init__(self, roots: tuple[Path, ...]) -> None:
        self._roots = roots
        self.is_complete = True  # Whether the latest walk stayed within its bounds.
        self._files: dict[Path, Path] | None = None
        self._stamps: dict[str, Stamp] = {}

    def __iter__(self) -> Iterator[tuple[Path, Path]]:
        if self._files is not None and all(stamp_of(path) == old for path, old in self._stamps.items()):
            yield from self._files.items()
            return
        stamps: dict[str, Stamp] = {}
        files: dict[Path, Path] = {}
        self.is_complete = True

        def may_read(path: str) -> bool:
            self.is_complete &= len(stamps) < MAX_WORKSPACE_FOLDERS
            if self.is_complete:
                stamps[path] = settled_stamp(path)
            return self.is_complete

        for path, real in (
            pair for root in self._roots for pair in _with_real_paths(root, _is_code, may_read)
        ):
            if len(files) >= MAX_WORKSPACE_FILES:
                self.is_complete = False
                break
            if path not in files:
                files[path] = real
                yield path, real
        self._files, self._stamps = files, stamps
