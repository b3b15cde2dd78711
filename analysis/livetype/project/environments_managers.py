"""Where each environment manager keeps a project's environment. Reads their files; runs none of them."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

_LOCAL_NAMES = (".venv", "venv", ".env", "env", ".conda", ".pixi/envs/default", ".")
_CONDA_HOMES = (".conda", "miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba")
_CONDA_NAME = re.compile(r"""^name:\s*["']?(\w[\w.+-]*)""", re.MULTILINE)
_PROJECT_NAME = re.compile(
    r"""^\[(?:project|tool\.poetry)\]\s*$(?:\n(?!\[).*)*?\nname\s*=\s*["'](.+?)["']""", re.M
)
# A plain name only: a path in a file from the workspace could point at any program.
_PYENV_NAME = re.compile(r"^\w[\w.+-]*$", re.MULTILINE)
_POETRY_NAME_LENGTH = 42
# As in `python3.8`, `python38.dll` and `version = 3.8.18`.
_VERSION = re.compile(r"(?:python|version(?:_info)? *= *)(\d)\.?(\d+)")


def prefix_of(executable: Path) -> Path:
    folder = executable.parent
    return folder.parent if folder.name in ("bin", "Scripts") else folder


def executable_in(prefix: Path) -> Path | None:
    """The interpreter of the environment at `prefix`."""
    names = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python", "bin/python3")
    return next((prefix / name for name in names if os.path.isfile(prefix / name)), None)


def stated_version(executable: Path) -> tuple[int, int] | None:
    """The version of Python that the files around an interpreter state, if they do."""
    prefix = prefix_of(executable)
    clues = (
        [os.path.basename(os.path.realpath(executable))],
        _text(prefix / "pyvenv.cfg").splitlines(),
        (path.name for pattern in ("lib/python*", "python*.dll") for path in prefix.glob(pattern)),
    )
    for texts in clues:
        if stated := [(int(match[1]), int(match[2])) for text in texts if (match := _VERSION.match(text))]:
            return max(stated)
    return None


def project_environments(folder: Path) -> Iterator[Path]:
    """The prefixes that may belong to a project in `folder`, likeliest first."""
    if uv_choice := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield folder / uv_choice
    for name in _LOCAL_NAMES:
        if any(os.path.exists(folder / name / marker) for marker in ("pyvenv.cfg", "conda-meta")):
            yield folder / name
    yield from sorted(folder.glob(".pixi/envs/*"))
    yield from _poetry(folder)
    if named := _CONDA_NAME.search(_text(folder / "environment.yml") or _text(folder / "environment.yaml")):
        yield from (prefix for prefix in _conda_environments() if prefix.name == named[1])
    for name in _PYENV_NAME.findall(_text(folder / ".python-version")):
        yield _pyenv_versions() / name
        yield from sorted(_pyenv_versions().glob(f"{name}.*"), key=_version_order, reverse=True)


def shared_environments() -> Iterator[Path]:
    """The prefixes that belong to no one project, for the user to choose from."""
    yield from _conda_environments()
    yield from sorted(_pyenv_versions().glob("*"), key=_version_order, reverse=True)
    yield from sorted(_setting("WORKON_HOME", _home() / ".virtualenvs").glob("*"))


def _home() -> Path:
    return Path(os.path.expanduser("~"))


def _setting(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text("utf-8-sig", "replace")
    return ""


def _version_order(prefix: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", prefix.name)]


def _pyenv_versions() -> Path:
    default = _home() / (".pyenv/pyenv-win" if sys.platform == "win32" else ".pyenv")
    return _setting("PYENV_ROOT", default) / "versions"


def _conda_environments() -> Iterator[Path]:
    yield from map(Path, filter(os.path.isabs, _text(_home() / ".conda/environments.txt").splitlines()))
    homes = [_home() / name for name in _CONDA_HOMES]
    homes.append(_setting("MAMBA_ROOT_PREFIX", _home() / ".local/share/mamba"))
    for home in homes:
        yield from sorted(home.glob("envs/*"))


def _poetry(folder: Path) -> list[Path]:
    """Poetry names an environment after the project, a digest of its folder, and the Python version."""
    project = _PROJECT_NAME.search(_text(folder / "pyproject.toml"))
    if project is None:
        return []
    if sys.platform == "win32":
        default = _setting("LOCALAPPDATA", _home() / "AppData/Local") / "pypoetry/Cache"
    elif sys.platform == "darwin":
        default = _home() / "Library/Caches/pypoetry"
    else:
        default = _setting("XDG_CACHE_HOME", _home() / ".cache") / "pypoetry"
    home = _setting("POETRY_VIRTUALENVS_PATH", _setting("POETRY_CACHE_DIR", default) / "virtualenvs")
    name = re.sub(r"[^a-z0-9]+", "-", project[1].lower())[:_POETRY_NAME_LENGTH]
    digest = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).digest()
    stem = f"{name}-{base64.urlsafe_b64encode(digest).decode()[:8]}"
    found = sorted(home.glob(f"{stem}-py*"), key=_version_order, reverse=True)
    active = re.search(rf'^\[{re.escape(stem)}\]\s*minor = "(.+?)"', _text(home / "envs.toml"), re.MULTILINE)
    return sorted(found, key=lambda prefix: active is None or not prefix.name.endswith(f"-py{active[1]}"))
