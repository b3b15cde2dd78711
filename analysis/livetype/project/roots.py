"""Which project a file belongs to, where no editor has named a folder for it."""

from __future__ import annotations

from os.path import exists, expanduser, isdir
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
        if any(exists(folder / marker) for marker in _ROOT_MARKERS):
            return folder
    return start


def is_installed(path: Path) -> bool:
    """Whether it is among the packages or the standard library of any Python."""
    return is_install_folder(path) or any(
        folder.name.startswith(("python3", "Lib")) and exists(folder / "os.py")
        for folder in (path, *path.parents)
    )
