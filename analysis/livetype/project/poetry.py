"""Where Poetry keeps a project's environments. Reads its settings; never runs it."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from livetype.project.config_files import config_value

_NAME_LENGTH = 42
_UNNAMED = "non-package-mode"
# For each kind of folder: its default under the home folder on Linux, and on macOS.
_USER_FOLDERS = {
    "cache": (".cache", "Library/Caches"),
    "config": (".config", "Library/Application Support"),
    "data": (".local/share", "Library/Application Support"),
}


def poetry_environments(folder: Path) -> Iterator[Path]:
    """Poetry names one after the project, a digest of its folder, and the version of Python."""
    pyproject = folder / "pyproject.toml"
    if not os.path.isfile(pyproject):
        return
    digest = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).digest()
    ending = f"-{base64.urlsafe_b64encode(digest).decode()[:8]}"
    name = config_value(pyproject, "project", "name") or config_value(pyproject, "tool", "poetry", "name")
    stem = re.sub(r"[^a-z0-9]+", "-", str(name or _UNNAMED).lower())[:_NAME_LENGTH] + ending
    for home in dict.fromkeys(_homes(folder)):
        active = config_value(home / "envs.toml", stem, "minor")
        found = sorted(home.glob(f"{stem}-py*"), key=version_order, reverse=True)
        yield from sorted(found, key=lambda prefix: not prefix.name.endswith(f"-py{active}"))


def version_order(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", prefix.name)]


def _homes(project: Path) -> Iterator[Path]:
    # On macOS, only newer releases heed the XDG variables.
    for heeds_xdg in (True, False) if sys.platform == "darwin" else (True,):
        yield _home(project, heeds_xdg)


def _home(project: Path, heeds_xdg: bool) -> Path:
    user_config = Path(os.environ.get("POETRY_CONFIG_DIR") or _user_folder("config", heeds_xdg))
    files = project / "poetry.toml", user_config / "config.toml"

    def setting(*keys: str) -> str | None:
        variable = "_".join(("poetry", *keys)).upper().replace("-", "_")
        stated = [os.environ.get(variable), *(config_value(file, *keys) for file in files)]
        return next((each for each in stated if each and isinstance(each, str)), None)

    path = setting("virtualenvs", "path") or "{cache-dir}/virtualenvs"
    data = setting("data-dir") or os.environ.get("POETRY_HOME") or _user_folder("data", heeds_xdg)
    path = path.replace("{cache-dir}", setting("cache-dir") or _user_folder("cache", heeds_xdg))
    return project / os.path.expanduser(path.replace("{data-dir}", data).replace("\0", ""))


def _user_folder(kind: str, heeds_xdg: bool) -> str:
    if sys.platform == "win32":
        local = kind == "cache"
        base = os.environ.get("LOCALAPPDATA" if local else "APPDATA", "")
        return os.path.join(base, "pypoetry", "Cache" if local else "")
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME") if heeds_xdg else None
    base = chosen or os.path.expanduser(f"~/{_USER_FOLDERS[kind][sys.platform == 'darwin']}")
    return os.path.join(base, "pypoetry")
