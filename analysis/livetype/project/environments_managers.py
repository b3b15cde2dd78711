"""Where each environment manager keeps a project's environment. Reads their files; runs none of them."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from livetype.project.poetry import poetry_environments, version_order

_LOCAL_NAMES = (".venv", "venv", ".env", "env", ".conda", ".pixi/envs/default", ".")
_CONDA_HOMES = (".conda", "miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba")
_CONDA_NAME = re.compile(r"""^name:\s*["']?(\w[\w.+-]*)""", re.MULTILINE)
# A plain name only: a path in a file from the workspace could point at any program.
_PYENV_NAME = re.compile(r"^\w[\w.+-]*$", re.MULTILINE)
# As in `python3.8`, `python38.dll` and `version = 3.8.18`.
_VERSION = re.compile(r"(?:python|version(?:_info)? *= *)(\d)\.?(\d+)")
_PYTHON_NAME = re.compile(r"(?:python|pypy|py)[\d.]*[dt]?(?:\.exe)?")


def prefix_of(executable: Path) -> Path:
    folder = executable.parent
    return folder.parent if folder.name in ("bin", "Scripts") else folder


def executable_in(prefix: Path) -> Path | None:
    """The interpreter of the environment at `prefix`."""
    names = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python", "bin/python3")
    return next((prefix / name for name in names if os.path.isfile(prefix / name)), None)


def base_interpreter(executable: Path) -> Path | None:
    """The real path of the Python that a venv was made from. None if it is no venv."""
    settings = prefix_of(executable) / "pyvenv.cfg"
    if not os.path.isfile(settings):
        return None
    lines = (line.partition("=") for line in _text(settings).splitlines())
    stated = {key.strip().lower(): value.strip() for key, _, value in lines}
    home, linked = stated.get("home", ""), Path(os.path.realpath(executable))
    version = ".".join((stated.get("version") or stated.get("version_info", "")).split(".")[:2])
    # One folder may hold several versions, and CPython beside PyPy.
    names = sorted(
        (linked.name, f"python{version}", "python3", "python"), key=lambda name: version not in name
    )
    is_local = os.path.isabs(home) and not home.startswith(("//", "\\\\"))
    places = [Path(home, name) for name in (["python.exe"] if sys.platform == "win32" else names) if is_local]
    found = (each for each in (*places, linked) if is_python_name(each.name) and os.path.isfile(each))
    return next((Path(os.path.realpath(each)) for each in found), None)


def is_python_name(name: str) -> bool:
    return _PYTHON_NAME.fullmatch(name) is not None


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
    yield from poetry_environments(folder)
    if named := _CONDA_NAME.search(_text(folder / "environment.yml") or _text(folder / "environment.yaml")):
        yield from (prefix for prefix in _conda_environments() if prefix.name == named[1])
    for name in _PYENV_NAME.findall(_text(folder / ".python-version")):
        yield _pyenv_versions() / name
        yield from sorted(_pyenv_versions().glob(f"{name}.*"), key=version_order, reverse=True)


def shared_environments() -> Iterator[Path]:
    """The prefixes that belong to no one project, for the user to choose from."""
    yield from _conda_environments()
    yield from sorted(_pyenv_versions().glob("*"), key=version_order, reverse=True)
    yield from sorted(_setting("WORKON_HOME", _home() / ".virtualenvs").glob("*"))


def _home() -> Path:
    return Path(os.path.expanduser("~"))


def _setting(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text("utf-8-sig", "replace")
    return ""


def _pyenv_versions() -> Path:
    default = _home() / (".pyenv/pyenv-win" if sys.platform == "win32" else ".pyenv")
    return _setting("PYENV_ROOT", default) / "versions"


def _conda_environments() -> Iterator[Path]:
    yield from map(Path, filter(os.path.isabs, _text(_home() / ".conda/environments.txt").splitlines()))
    homes = [_home() / name for name in _CONDA_HOMES]
    homes.append(_setting("MAMBA_ROOT_PREFIX", _home() / ".local/share/mamba"))
    for home in homes:
        yield from sorted(home.glob("envs/*"))
