"""Find the files that `livetype check` is asked about. It loads none of the analysis."""

from __future__ import annotations

import argparse
import os.path
from collections.abc import Iterable
from pathlib import Path

from livetype.project.workspace import python_files
from livetype.syntax.notebooks import is_notebook_file
from livetype_server.cli import CannotRun
from livetype_server.commands.sessions import own_interpreter, project_of


def by_project(given: Iterable[Path]) -> dict[Path | None, list[Path]]:
    """A file that is named is checked even if git ignores it."""
    projects: dict[Path | None, dict[Path, None]] = {}
    for each in given:
        path = Path(os.path.abspath(each))
        if not os.path.exists(path):
            raise CannotRun(f"{each}: no such file or folder")
        root = project_of(path)
        files = _files_under(path, root) if path.is_dir() else [path]
        projects.setdefault(root, {}).update(dict.fromkeys(files))
    return {root: list(files) for root, files in projects.items() if files}


def by_interpreter(paths: Iterable[Path], arguments: argparse.Namespace) -> dict[str, list[Path]]:
    """Those with no environment of their own are under ""."""
    groups: dict[str, list[Path]] = {}
    for path in paths:
        groups.setdefault(own_interpreter(path, arguments), []).append(path)
    return groups


def _is_checked(name: str) -> bool:
    return name.endswith(".py") or is_notebook_file(name)


def _files_under(folder: Path, root: Path | None) -> list[Path]:
    """Walks down from the project's root, so that the .gitignore files on the way count."""
    way = set(folder.parents)
    is_reached = False

    def may_read(name: str) -> bool:
        nonlocal is_reached
        path = Path(name)
        is_reached |= path == folder
        return path.is_relative_to(folder) or (path.parent if path.name == ".gitignore" else path) in way

    found = list(python_files(root or folder, _is_checked, may_read=may_read))
    if not is_reached:  # It is ignored itself, but was asked for by name.
        found = list(python_files(folder, _is_checked))
    return sorted(path for path in found if path.is_relative_to(folder))
