"""Finds the configuration files that an option could name, the likeliest first. Opens none of them."""

from __future__ import annotations

import fnmatch
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from livetype.values.paths import ANY_TEXT

MAX_FOLDERS = 200  # A data set's folders hold no configuration, and may be many.
MAX_DEPTH = 3
# An option may also name a data set or a result. Only its path tells a configuration from those.
_CONFIGURATION = re.compile(r"conf|cfg|param|setting|option|recipe", re.IGNORECASE)
_USUAL = re.compile(r"default|base|config|train", re.IGNORECASE)


def start_of(pattern: Path) -> Path:
    return Path(*itertools.takewhile(lambda part: ANY_TEXT not in part, pattern.parts))


def matches(pattern: Path, suffixes: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The files, and the folders that were listed. Follows no link."""
    start = start_of(pattern)
    wanted = pattern.relative_to(start).as_posix()
    found: list[Path] = []
    folders: list[Path] = []
    for place, inner, names in itertools.islice(os.walk(start), MAX_FOLDERS):
        folders.append(folder := Path(place))
        is_deep = len(folder.parts) - len(start.parts) >= MAX_DEPTH or "pyvenv.cfg" in names
        shown = (each for each in inner if not each.startswith(".") and not is_deep)
        inner[:] = sorted(shown, key=lambda each: (not _CONFIGURATION.search(each), each))
        for name in names:
            within = (folder / name).relative_to(start).as_posix()
            is_fit = name.endswith(tuple(suffixes)) and not name.startswith(".")
            if (
                is_fit
                and fnmatch.fnmatchcase(within, wanted)
                and _CONFIGURATION.search(f"{start.name}/{within}")
            ):
                found.append(folder / name)
    return sorted(found, key=lambda each: (len(each.parts), not _USUAL.search(each.stem), each)), folders
