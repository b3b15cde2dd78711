"""Remember which modules each folder holds, and notice when that changes. Lists a folder only on demand."""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import NamedTuple

SOURCE_SUFFIXES = (".py", ".pyi")
_COMPILED_SUFFIXES = (".so", ".pyd", ".pyc")
# A second write this soon after the first may leave the same time stamp, on the coarsest file systems.
STAMP_RESOLUTION_NS = 2_000_000_000
STAMP_EVENT = "livetype.stamp"  # Audited, so that a check can list all that it rests on.
EXCERPT_EVENT = "livetype.excerpt"  # Audited with a data file and a form, so that an answer can be sealed.

Stamp = tuple[int, int, int, int] | None
UNSETTLED: Stamp = 0, -1, 0, 0


def stamp_of(path: Path | str) -> Stamp:
    """Differs once the file or folder has changed. None if it is absent."""
    sys.audit(STAMP_EVENT, path)
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    # A program can put the first time back, as `cp -p` does, but not the second.
    return status.st_mtime_ns, status.st_size, status.st_ino, status.st_ctime_ns


def settled_stamp(path: Path | str) -> Stamp:
    """A stamp to compare later ones with. If the path has only just changed, it equals none of them."""
    stamp = stamp_of(path)
    if stamp is not None and abs(time.time_ns() - stamp[0]) < STAMP_RESOLUTION_NS:
        return UNSETTLED
    return stamp


class FolderListing(NamedTuple):
    folders: frozenset[str]
    files: frozenset[str]  # Sources and path files.
    compiled: frozenset[str]  # Module names.

    @property
    def is_package(self) -> bool:
        return "__init__.py" in self.files or "__init__.pyi" in self.files or "__init__" in self.compiled

    def module_names(self) -> set[str]:
        stems = {name.rpartition(".")[0] for name in self.files if name.endswith(SOURCE_SUFFIXES)}
        names = stems | self.compiled | self.folders
        return {name for name in names if name.isidentifier() and name != "__init__"}


class Folders:
    def __init__(self) -> None:
        self._listings: dict[Path, FolderListing] = {}
        self._watched: dict[Path, Stamp] = {}
        self._unsaved: set[Path] = set()

    def listing(self, folder: Path, *, watch: bool = False) -> FolderListing:
        """With `watch`, `refresh` looks at this folder again."""
        if watch and folder not in self._watched:
            self._watched[folder] = settled_stamp(folder)
            self._listings.pop(folder, None)
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def set_unsaved(self, paths: set[Path]) -> bool:
        """List these real paths, which exist only in the editor. Returns whether any listing changed."""
        changed, self._unsaved = paths ^ self._unsaved, paths
        return bool(changed) and self._list_again(list(self._watched))

    def notice(self, paths: list[Path]) -> bool:
        """Returns whether any listing changed."""
        above = {folder for path in paths for folder in (path, *path.parents)}
        named = set(paths)
        near = [each for each in self._listings if each in above or not named.isdisjoint(each.parents)]
        return self._list_again(near) | self.refresh()

    def refresh(self) -> bool:
        """Returns whether any listing changed."""
        return self._list_again(
            [folder for folder, stamp in self._watched.items() if stamp_of(folder) != stamp]
        )

    def _list_again(self, folders: list[Path]) -> bool:
        changed = False
        for folder in folders:
            if folder in self._watched:
                self._watched[folder] = settled_stamp(folder)
            old, self._listings[folder] = self._listings[folder], self._list(folder)
            changed |= old != self._listings[folder]
        return changed

    def _list(self, folder: Path) -> FolderListing:
        folders, files, compiled = set(), set(), set()
        for entry in list_entries(folder):
            name = entry.name
            if name.startswith(".") or name == "__pycache__":
                continue
            if name.endswith((*SOURCE_SUFFIXES, ".pth")):
                files.add(name)
            elif name.endswith(_COMPILED_SUFFIXES):
                compiled.add(name.partition(".")[0])
            elif is_folder(entry):
                folders.add(name)
        if self._unsaved:
            real = Path(os.path.realpath(folder))
            for parts in (path.relative_to(real).parts for path in self._unsaved if real in path.parents):
                (files if len(parts) == 1 else folders).add(parts[0])
        return FolderListing(frozenset(folders), frozenset(files), frozenset(compiled))


def list_entries(folder: Path | str) -> list[os.DirEntry[str]]:
    """A folder that cannot be read is empty."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (OSError, ValueError):
        return []


def is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A loop of links, for one.
        return False
