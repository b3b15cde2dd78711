"""Choose the user's interpreter. Never runs one that merely came with the workspace."""

from __future__ import annotations

import functools
import itertools
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from livetype.live.environment import Environment
from livetype.project.environments_managers import (
    base_interpreter,
    executable_in,
    is_python_name,
    prefix_of,
    project_environments,
    shared_environments,
    stated_version,
)
from livetype.project.environments_probe import OLDEST_VERSION, inspect_interpreter
from livetype.project.folders import Stamp, stamp_of
from livetype.project.roots import folders_of_code, lies_in

__all__ = ["find_interpreter", "inspect_interpreter", "list_interpreters", "names_a_command"]

_GIT_SECONDS = 10  # Listing one folder takes milliseconds, even in a huge repository.
# People commit these to keep an ignored folder in place. They are not part of an environment.
_PLACEHOLDERS = (b".gitignore", b".gitkeep", b".keep")


class _Candidate(NamedTuple):
    executable: Path
    reason: str  # For the user.
    is_chosen: bool = False  # The user named or activated it.
    found_in: Path | None = None  # The folder whose files led to it.


def find_interpreter(
    root: Path | None,
    chosen: str | None,
    *,
    trusted: bool = True,
    is_vouched_for: bool = False,
    on_refusal: Callable[[Path], None] = lambda executable: None,
    on_choice: Callable[[str], None] = lambda reason: None,
) -> Environment | None:
    """The interpreter for a workspace folder, or for the folder of a lone file.

    `chosen` is an executable, an environment's folder or a command. If it does not work, nothing else
    is tried. `is_vouched_for` means that the user has said that they trust the folder, which `trusted`
    only assumes. While nothing changes, a repeated call starts no process and gives the same object.
    """
    root = root and Path(os.path.abspath(root))
    for candidate in _candidates(root if trusted or chosen else None, chosen):
        executable = candidate.executable
        if stamp_of(executable) is None or (root and not trusted and lies_in(executable, [root])):
            continue
        if root is None or candidate.is_chosen or not _may_have_come_along(candidate, root):
            interpreter = inspect_interpreter(executable)
        elif not trusted or _is_checked_in(executable, root):
            continue
        elif base := _base_outside(candidate, root):
            interpreter = inspect_interpreter(executable, base)
        elif is_vouched_for:
            interpreter = inspect_interpreter(executable)
        elif own := _known_as(executable, root):
            interpreter = inspect_interpreter(own)
        else:
            on_refusal(executable)
            continue
        if interpreter is not None:
            on_choice(candidate.reason)
            return interpreter
    return None


def names_a_command(chosen: str) -> bool:
    """A file or folder called `python3` must not take the place of the command that the user meant."""
    return is_python_name(chosen) and _on_path(chosen) is not None


def _may_have_come_along(candidate: _Candidate, root: Path) -> bool:
    """A project's files can point anywhere, so only the user's own places are above doubt."""
    executable = candidate.executable
    users_own = itertools.chain([Path(os.environ.get("UV_PROJECT_ENVIRONMENT", ""))], shared_environments())
    return lies_in(executable, folders_of_code(root)) or (
        candidate.found_in is not None and prefix_of(executable) not in users_own
    )


def _base_outside(candidate: _Candidate, root: Path) -> Path | None:
    theirs = [*folders_of_code(root), prefix_of(candidate.executable)]
    theirs += folders_of_code(candidate.found_in) if candidate.found_in else ()
    base = base_interpreter(candidate.executable)
    return base if base and (not lies_in(base, theirs) or base == Path(sys.executable).resolve()) else None


def _known_as(executable: Path, root: Path) -> Path | None:
    """The same interpreter, if it is the one that runs livetype, or a link leads to one of a manager's."""
    shared = (each for each in shared_environments() if not lies_in(each, folders_of_code(root)))
    prefix = os.path.realpath(prefix_of(executable))
    if prefix == os.path.realpath(sys.prefix):
        return Path(sys.executable)
    return next((executable_in(each) for each in shared if os.path.realpath(each) == prefix), None)


def list_interpreters(root: Path | None) -> list[Path]:
    """Those that the user might choose, likeliest first, less any that is plainly too old. Runs none."""
    found = [each.executable for each in _candidates(root and Path(os.path.abspath(root)), None)]
    found += filter(None, map(executable_in, shared_environments()))
    return [
        each for each in dict.fromkeys(found) if (stated_version(each) or OLDEST_VERSION) >= OLDEST_VERSION
    ]


def _candidates(root: Path | None, chosen: str | None) -> Iterator[_Candidate]:
    """In order of preference."""
    if chosen:
        path = (root or Path.cwd()) / os.path.expanduser(chosen)
        is_command = os.path.basename(chosen) == chosen
        in_folder = None if names_a_command(chosen) else executable_in(path)
        executable = in_folder or (_on_path(chosen) if is_command else path)
        if executable is not None:
            yield _Candidate(executable, "it was chosen", is_chosen=True)
        return
    # Conda's base environment is active in every shell, so it says nothing about this project.
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    yield from _activated("VIRTUAL_ENV")
    yield from () if is_base else _activated("CONDA_PREFIX")
    for folder in _project_folders(root):
        found = map(executable_in, project_environments(folder))
        yield from (_Candidate(each, f"it belongs to {folder}", found_in=folder) for each in found if each)
    yield from _activated("CONDA_PREFIX") if is_base else ()
    commands = ("python", "python3", "py") if sys.platform == "win32" else ("python3", "python")
    yield from (_Candidate(each, "it is first on PATH") for each in map(_on_path, commands) if each)


def _activated(variable: str) -> Iterator[_Candidate]:
    prefix = os.environ.get(variable)
    if prefix and (executable := executable_in(Path(prefix))):
        yield _Candidate(executable, f"{variable} names it", is_chosen=True)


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


def _is_checked_in(executable: Path, root: Path) -> bool:
    """Whether the environment of `executable` came, even in part, with the repository around `root`."""
    top = next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)
    if top is None or not lies_in(executable, [top]):
        return False
    holds_project = root.is_relative_to(prefix_of(executable))
    return _git_tracks(executable, top, holds_project, (stamp_of(top / ".git/index"), stamp_of(executable)))


@functools.lru_cache(64)
def _git_tracks(executable: Path, top: Path, holds_project: bool, _stamps: tuple[Stamp, Stamp]) -> bool:
    import subprocess  # Not needed where the environment is outside the repository.

    git = _on_path("git")
    if git is None or lies_in(git, [top]):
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
