"""Finds the data files that the source names, and keeps a bounded part of each. Parses none of them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from livetype.project import config_search, excerpts, name_search
from livetype.project.folders import Stamp, settled_stamp, stamp_of
from livetype.values import recipes
from livetype.values.paths import SOMEWHERE
from livetype.values.recipes import Recipe

# Each name is looked at again whenever the disk is, and holds its excerpt. Typing a path makes many.
MAX_NAMES = 256
_Name = tuple[Path, str, str]


@dataclass(frozen=True, slots=True)
class DataFile:
    label: str  # Its path from the workspace folder.
    content: Recipe | None = None
    is_whole: bool = False
    is_certain: bool = True  # Not if another folder has a file of that name, or its own adds columns.
    problem: str = ""  # Why there is no content.
    names: tuple[str, ...] = ()  # The paths that match a pattern, or the entries of a folder.


class DataFiles:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.is_on = True
        self.revision = 0  # Grows when anything that was given out has changed.
        self._roots = [Path(os.path.realpath(root)) for root in roots]
        self._known: dict[_Name, tuple[DataFile | None, dict[Path, Stamp]]] = {}

    def read(self, folder: Path, name: str, form: str) -> DataFile | None:
        """None if there is none. `form` is one of `excerpts`, `listing`, or `matches:` and suffixes."""
        key = (folder, name, form)
        known = self._known.pop(key, None) or self._read(*key)
        self._known[key] = known
        return known[0]

    def refresh(self) -> bool:
        """Whether any file has changed, come or gone."""
        has_changed = False
        if len(self._known) > MAX_NAMES:
            self._known, has_changed = dict(list(self._known.items())[-MAX_NAMES // 2 :]), True
        for key, (before, stamps) in list(self._known.items()):
            if any(stamp_of(path) != stamp for path, stamp in stamps.items()):
                self._known[key] = self._read(*key)
                has_changed |= self._known[key][0] != before
        self.revision += has_changed
        return has_changed

    def names_in(self, folder: Path, name: str) -> list[str]:
        """The entries of a folder that the source names. Those of folders end in a slash."""
        found: dict[str, None] = {}
        for place in self._places(folder, name) if self.is_on else ():
            if self._label(place) is not None:
                found |= dict.fromkeys(excerpts.entries(place))
        return list(found)

    def _places(self, folder: Path, name: str) -> list[Path]:
        if "://" in name or "\0" in name or name.startswith(("\\\\", "//")):  # A URL, or another machine.
            return []
        return list(dict.fromkeys(start / name for start in (folder, *self._roots)))

    def _label(self, place: Path) -> str | None:
        real = Path(os.path.realpath(place))
        return next(
            (real.relative_to(root).as_posix() for root in self._roots if real.is_relative_to(root)), None
        )

    def _match(self, patterns: list[Path], suffixes: list[str]) -> tuple[DataFile | None, dict[Path, Stamp]]:
        stamps: dict[Path, Stamp] = {}
        for pattern in patterns:
            start = config_search.start_of(pattern)
            if self._label(start) is not None:
                names, folders = config_search.matches(pattern, suffixes)
                stamps |= {each: settled_stamp(each) for each in (start, *folders)}
                if names:
                    return DataFile(pattern.name, names=tuple(map(str, names))), stamps
        return None, stamps

    def _read(self, folder: Path, name: str, form: str) -> tuple[DataFile | None, dict[Path, Stamp]]:
        stamps: dict[Path, Stamp] = {}
        places = self._places(folder, name) if self.is_on else []
        if form.startswith("matches:"):
            return self._match(places, form.partition(":")[2].split())
        is_sought = name.startswith(SOMEWHERE)
        if is_sought and places:
            places, folders = name_search.only_file(self._roots, Path(name).name)
            stamps |= {each: settled_stamp(each) for each in folders}
        stamps |= {place: settled_stamp(place) for place in places}
        present = [place for place in places if stamps[place] is not None]
        if form == "listing":
            inside = (each for each in present if self._label(each) is not None)
            return next((DataFile(name, names=(*excerpts.entries(each),)) for each in inside), None), stamps
        for place in present[:1]:
            label = self._label(place)
            if label is None:
                return DataFile(place.name, problem="it is outside the workspace"), stamps
            try:
                excerpt = excerpts.read(place, form)
            except excerpts.Unreadable as why:
                return DataFile(label, problem=str(why)), stamps
            stamps |= {each: settled_stamp(each) for each in excerpt.watched}
            is_alone = len({os.path.realpath(each) for each in present}) == 1 and not is_sought
            is_partition = any("=" in each for each in place.parts[:-1])  # As in `year=2024/`.
            content = recipes.content(excerpt.data)
            return DataFile(label, content, excerpt.is_whole, is_alone and not is_partition), stamps
        return None, stamps
