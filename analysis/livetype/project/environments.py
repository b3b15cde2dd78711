"""Choose the user's interpreter. Never runs one that merely came with the workspace."""

from __future__ import annotations

import functools
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from livetype.live.environment import Environment
from livetype.project.environments_managers import (
    executable_in,
    prefix_of,
    project_environments,
    shared_environments,
    stated_version,
)
from livetype.project.environments_probe import OLDEST_VERSION, inspect_interpreter
from livetype.project.folders import Stamp, stamp_of

__all__ = ["find_interpreter", "inspect_interpreter", "list_interpreters"]

_GIT_SECONDS = 10  # Listing one folder takes milliseconds, even in a huge repository.
# People commit these to keep an ignored folder in place. They are not part of an environment.
_PLACEHOLDERS = (b".gitignore", b".gitkeep", b".keep")


def find_interpreter(root: Path | None, chosen: str | None, *, trusted: bool = True) -> Environment | None:
    """The interpreter for a workspace folder, or for the folder of a lone file.

    `chosen` is an executable, an environment's folder or a command. If it does not work, nothing else
    is tried. While nothing changes, a repeated call starts no process and gives the same object.
    """
    root = root and Path(os.path.abspath(root))
    for executable, is_users_choice in _candidates(root if trusted or chosen else None, chosen):
        if stamp_of(executable) is None:
            continue
        if root is not None and not trusted and _is_within(executable, root):
            continue
        if root is not None and not is_users_choice and _is_checked_in(executable, root):
            continue
        interpreter = inspect_interpreter(executable)
        if interpreter is not None:
            return interpreter
    return None


def list_interpreters(root: Path | None) -> list[Path]:
    """Those that the user might choose, likeliest first, less any that is plainly too old. Runs none."""
    found = [executable for executable, _ in _candidates(root and Path(os.path.abspath(root)), None)]
    found += filter(None, map(executable_in, shared_environments()))
    return [
        each for each in dict.fromkeys(found) if (stated_version(each) or OLDEST_VERSION) >= OLDEST_VERSION
    ]


def _candidates(root: Path | None, chosen: str | None) -> Iterator[tuple[Path, bool]]:
    """Executables in order of preference, each with whether the user picked it."""
    if chosen:
        path = (root or Path.cwd()) / os.path.expanduser(chosen)
        is_command = os.path.basename(chosen) == chosen
        executable = executable_in(path) or (_on_path(chosen) if is_command else path)
        if executable is not None:
            yield executable, True
        return
    # Conda's base environment is active in every shell, so it says nothing about this project.
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    yield from _activated("VIRTUAL_ENV")
    yield from () if is_base else _activated("CONDA_PREFIX")
    for folder in _project_folders(root):
        yield from ((each, False) for each in map(executable_in, project_environments(folder)) if each)
    yield from _activated("CONDA_PREFIX") if is_base else ()
    commands = ("python", "python3", "py") if sys.platform == "win32" else ("python3", "python")
    yield from ((each, False) for each in map(_on_path, commands) if each)


def _activated(variable: str) -> Iterator[tuple[Path, bool]]:
    prefix = os.environ.get(variable)
    if prefix and (executable := executable_in(Path(prefix))):
        yield executable, True


def _on_path(command: str) -> Path | None:
    """Like `shutil.which`, but never in the working folder, which may be the workspace."""
    suffix = ".exe" if sys.platform == "win32" and not command.endswith(".exe") else ""
    folders = filter(os.path.isabs, os.get_exec_path())
    found = (shutil.which(os.path.join(folder, command + suffix)) for folder in folders)
    return next((Path(each) for each in found if each), None)


def _project_folders(root: Path | None) -> Iterator[Path]:
    """`root`, then the folders above it, as far as the top of its repository."""
    for folder in () if root is None else (root, *root.parents):
        if folder != root and _is_shared(folder):
            return
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _is_shared(folder: Path) -> bool:
    """Whether anyone could have put an environment there, as in `/tmp`."""
    try:
        return folder == folder.parent or (sys.platform != "win32" and bool(folder.stat().st_mode & 0o002))
    except OSError:
        return True


def _is_within(executable: Path, root: Path) -> bool:
    places = (Path(os.path.abspath(executable)), executable.parent.resolve(), executable.resolve())
    return any(place.is_relative_to(root) or place.is_relative_to(root.resolve()) for place in places)


def _is_checked_in(executable: Path, root: Path) -> bool:
    """Whether the environment of `executable` came, even in part, with the repository around `root`."""
    top = next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)
    if top is None or not _is_within(executable, top):
        return False
    holds_project = root.is_relative_to(prefix_of(executable))
    return _git_tracks(executable, top, holds_project, (stamp_of(top / ".git/index"), stamp_of(executable)))


@functools.lru_cache(64)
def _git_tracks(executable: Path, top: Path, holds_project: bool, _stamps: tuple[Stamp, Stamp]) -> bool:
    import subprocess  # Not needed where the environment is outside the repository.

    git = _on_path("git")
    if git is None or _is_within(git, top):
        return True  # There is no telling, so the user has to choose it.
    prefix = prefix_of(executable)
    if holds_project:  # Then the project's own files are beside the environment's.
        parts = [executable, prefix / "pyvenv.cfg", *prefix.glob("[lL]ib/**/site-packages")]
    else:
        parts = [prefix]
    # A tracked link or a submodule on the way to the environment brings it along too.
    ways = {way for way in prefix.parents if way.is_symlink() or os.path.exists(way / ".git")} - {top}
    places = [path.relative_to(top) for path in (*parts, *ways) if path.is_relative_to(top)]
    real = (executable.resolve(),) if holds_project else (prefix.resolve(), executable.resolve())
    places += [path.relative_to(top.resolve()) for path in real if path.is_relative_to(top.resolve())]
    # A repository's own configuration can name a file-system monitor, which is a program.
    options = ["-c", "core.fsmonitor=false", "-c", "safe.directory=*", "--literal-pathspecs"]
    try:
        listed = subprocess.run(
            [git, "-C", top, *options, "ls-files", "-z", "--", *places],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_GIT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return True
    return any(name and name.rpartition(b"/")[2] not in _PLACEHOLDERS for name in listed.split(b"\0"))
