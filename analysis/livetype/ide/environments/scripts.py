"""The environment that uv has made for a script with PEP 723 metadata. Never has one made.

uv names it by a hash that is private to uv, so uv is asked. It reads no configuration from the workspace.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from functools import lru_cache
from pathlib import Path

from livetype.project.folders import stamp_of

_OPENING = re.compile(r"^# /// script\r?$", re.MULTILINE)
# It answers in milliseconds, unless another uv holds a lock.
_UV_SECONDS = 5


def has_script_metadata(text: str) -> bool:
    return "# /// script" in text and _OPENING.search(text) is not None


def script_interpreter(path: Path, text: str) -> Path | None:
    """While nothing changes, a repeated call starts no process."""
    if not has_script_metadata(text) or not (uv := _find_uv()):
        return None
    cache = _ask(uv, ("cache", "dir"))
    homes = sorted(cache.glob("environments-v*")) if cache else []
    if not homes:
        return None
    stamps = stamp_of(path), *(stamp_of(each / "pyvenv.cfg") for home in homes for each in home.glob("*"))
    found = _ask(uv, ("python", "find", "--no-python-downloads", "--script", str(path)), stamps)
    # With no environment yet, uv names the Python that it would make one from.
    return found if found and any(found.is_relative_to(home) for home in homes) else None


def _find_uv() -> str | None:
    """Never in the working folder, which may be the workspace."""
    name = "uv.exe" if sys.platform == "win32" else "uv"
    folders = (*filter(os.path.isabs, os.get_exec_path()), os.path.expanduser("~/.local/bin"))
    return next(filter(None, (shutil.which(os.path.join(folder, name)) for folder in folders)), None)


@lru_cache(64)
def _ask(uv: str, arguments: tuple[str, ...], _stamps: object = None) -> Path | None:
    import subprocess

    try:
        printed = subprocess.run(
            [uv, "--no-config", "--offline", "--color=never", *arguments],
            cwd=Path(uv).anchor,  # It looks for environments in and above its working folder.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_UV_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return Path(os.fsdecode(printed.strip()))
