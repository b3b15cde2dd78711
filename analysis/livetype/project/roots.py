"""Which project a file belongs to, where no editor has named a folder for it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from os.path import abspath, exists, expanduser, isdir, realpath
from pathlib import Path

from livetype.live.distributions import is_install_folder

_ROOT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pixi.toml", ".venv", ".git")


def root_for(path: Path) -> Path | None:
    """The project folder of a file or folder that no workspace claims. An installed library has none."""
    if is_installed(path):
        return None
    start = path if isdir(path) else path.parent
    for folder in (start, *start.parents):
        if folder == Path(expanduser("~")):  # A repository of dotfiles is no project.
            break
        if _is_marked(folder):
            return folder
    return start


def folders_of_code(root: Path) -> list[Path]:
    """Those whose contents may have come along with `root`: it, the projects around it, and the current one.

    The home folder is none, nor is one above it, since the user's own tools are there.
    """
    home, here = Path(expanduser("~")), None
    with contextlib.suppress(OSError):  # It may have been deleted.
        here = Path.cwd()
    around = (each for each in root.parents if _is_marked(each) or Path(realpath(each)) == here)
    return [each for each in (root, *around) if each != each.parent and not home.is_relative_to(each)]


def lies_in(path: Path, folders: Iterable[Path]) -> bool:
    """By its name, or once links are followed."""
    places = Path(abspath(path)), Path(realpath(path.parent)), Path(realpath(path))
    starts = [start for each in folders for start in (each, realpath(each))]
    return any(place.is_relative_to(start) for place in places for start in starts)


def _is_marked(folder: Path) -> bool:
    return any(exists(folder / marker) for marker in _ROOT_MARKERS)


def is_installed(path: Path) -> bool:
    """Whether it is among the packages or the standard library of any Python."""
    return is_install_folder(path) or any(
        folder.name.startswith(("python3", "Lib")) and exists(folder / "os.py")
        for folder in (path, *path.parents)
    )
