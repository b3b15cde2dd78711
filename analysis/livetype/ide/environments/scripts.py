"""The environment that uv has made for a script with PEP 723 metadata. Never has one made.

uv names it by a hash that is private to uv, so uv is asked. It reads no configuration from the workspace.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from functools import lru_cache, partial
from pathlib import Path

from livetype.project.folders import stamp_of
from livetype.project.roots import folders_of_code, lies_in, root_for

_OPENING = re.compile(r"^# /// script\r?$", re.MULTILINE)
# It answers in milliseconds, unless another uv holds a lock.
_UV_SECONDS = 5


def has_script_metadata(text: str) -> bool:
    return "# /// script" in text and _OPENING.search(text) is not None


def script_interpreter(path: Path, text: str) -> Path | None:
    """While nothing changes, a repeated call starts no process."""
    if not has_script_metadata(text):
        return None
    folders = _search_path(path)
    if not (uv := _find_uv(folders)):
        return None
    ask = partial(_ask, uv, os.pathsep.join(folders))
    settings = tuple(map(stamp_of, _users_settings()))
    # Settings that uv cannot read leave its usual folder.
    cache = ask(("cache", "dir"), settings) or ask(("--no-config", "cache", "dir"), None)
    homes = sorted(cache.glob("environments-v*")) if cache and stamp_of(cache) else []
    if not homes:
        return None
    stamps = stamp_of(path), *(stamp_of(each / "pyvenv.cfg") for home in homes for each in home.glob("*"))
    options = "--no-config", f"--cache-dir={cache}"
    found = ask((*options, "python", "find", "--no-python-downloads", "--script", str(path)), stamps)
    # With no environment yet, uv names the Python that it would make one from.
    return found if found and any(found.is_relative_to(home) for home in homes) else None


def _search_path(script: Path) -> list[str]:
    """PATH, less what may have come with the script. uv starts each Python that it finds there."""
    theirs = folders_of_code(root_for(script) or script.parent)
    activated = [Path(each) for each in map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")) if each]
    folders = map(Path, filter(os.path.isabs, os.get_exec_path()))
    return [str(each) for each in folders if each.parent in activated or not lies_in(each, theirs)]


def _find_uv(folders: list[str]) -> str | None:
    name = "uv.exe" if sys.platform == "win32" else "uv"
    places = (os.path.join(each, name) for each in (*folders, os.path.expanduser("~/.local/bin")))
    return next((each for each in places if stamp_of(each) and shutil.which(each)), None)


def _users_settings() -> list[str]:
    """The files in which uv's answer may change. Only uv reads them."""
    environ = os.environ
    if sys.platform == "win32":
        folders = [environ.get("APPDATA", ""), environ.get("PROGRAMDATA", "")]
    else:
        folders = [environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "/etc"]
        folders += (environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    files = [os.path.join(each, "uv", "uv.toml") for each in folders]
    return [*files, *filter(None, [environ.get("UV_CONFIG_FILE")])]


@lru_cache(64)
def _ask(uv: str, search_path: str, arguments: tuple[str, ...], _stamps: object) -> Path | None:
    import subprocess

    environ = {**os.environ, "PATH": search_path}
    if (chosen := environ.pop("UV_CONFIG_FILE", "")) and "--no-config" not in arguments:
        environ["UV_CONFIG_FILE"] = os.path.abspath(chosen)
    try:
        printed = subprocess.run(
            [uv, "--offline", "--color=never", *arguments],
            cwd=Path(uv).anchor,  # It looks for environments and settings in and above its working folder.
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_UV_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    found = Path(os.fsdecode(printed.strip()))
    return found if found.is_absolute() else None
