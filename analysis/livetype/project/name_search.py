"""Finds a file by its name alone. Opens none, and follows no link to a folder."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

MAX_FOLDERS = 500  # Each is looked at again whenever the disk is.
_NOT_THE_PROJECTS = ("__pycache__", "node_modules", "site-packages")


def only_file(roots: Sequence[Path], name: str) -> tuple[list[Path], list[Path]]:
    """The file, if exactly one has that name, and the folders that were listed."""
    found: list[Path] = []
    folders: list[Path] = []
    for place, inner, names in (each for root in roots for each in os.walk(root)):
        folders.append(Path(place))
        shown = (each for each in inner if not each.startswith(".") and each not in _NOT_THE_PROJECTS)
        inner[:] = () if "pyvenv.cfg" in names else sorted(shown)
        found += [Path(place, name)] * (name in names)
        if len(folders) > MAX_FOLDERS:
            return [], []
    return found if len(set(found)) == 1 else [], folders
