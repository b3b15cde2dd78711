"""The Python behind a Jupyter kernel. A notebook can only name one that the user has installed."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Every environment calls its own kernel this, so it tells none from another.
_NATIVE_NAME = "python3"
_PLAIN_NAME = re.compile(r"\w[\w.-]*")


def kernel_name(metadata: object) -> str:
    """The kernel that a notebook's metadata names, or ""."""
    match metadata:
        case {"kernelspec": {"name": str(name)}}:
            return name
    return ""


def kernel_interpreter(name: str) -> Path | None:
    if name == _NATIVE_NAME or not _PLAIN_NAME.fullmatch(name):
        return None
    for folder in _data_folders():
        try:
            spec = json.loads(Path(folder, "kernels", name.lower(), "kernel.json").read_bytes())
        except (OSError, ValueError):
            continue
        match spec:
            case {"argv": [str(command), *_]} if os.path.isabs(command) and os.path.isfile(command):
                # Other kernels start with a wrapper, such as a shell or a container.
                return Path(command) if Path(command).name.lower().startswith(("python", "pypy")) else None
        return None
    return None


def _data_folders() -> Iterator[str]:
    """In Jupyter's own order."""
    environ, home = os.environ, os.path.expanduser("~")
    yield from filter(os.path.isabs, environ.get("JUPYTER_PATH", "").split(os.pathsep))
    if sys.platform == "win32":
        own, shared = (
            f"{environ.get('APPDATA', home)}/jupyter",
            [f"{environ.get('PROGRAMDATA', home)}/jupyter"],
        )
    else:
        data = environ.get("XDG_DATA_HOME") or f"{home}/.local/share"
        own = f"{home}/Library/Jupyter" if sys.platform == "darwin" else f"{data}/jupyter"
        shared = ["/usr/local/share/jupyter", "/usr/share/jupyter"]
    yield environ.get("JUPYTER_DATA_DIR") or own
    yield from shared
