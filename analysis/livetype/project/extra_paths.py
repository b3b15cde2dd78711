"""The folders that a project adds to Python's path from outside its environment."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from livetype.project.config_files import config_value

# Where pytest looks for its settings, in its order.
_PYTEST_TABLES = (
    *((name, ("pytest",)) for name in ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")),
    ("pyproject.toml", ("tool", "pytest", "ini_options")),
    ("pyproject.toml", ("tool", "pytest")),
    ("tox.ini", ("pytest",)),
    ("setup.cfg", ("tool:pytest",)),
)


def extra_paths(root: Path | None, configured: Iterable[str]) -> tuple[Path, ...]:
    """Those of the `extraPaths` setting, then pytest's, then those of PYTHONPATH."""
    paths = [os.path.join(root or "", os.path.expanduser(each)) for each in configured]
    paths += _pytest_paths(root) if root else ()
    paths += filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return tuple(dict.fromkeys(Path(os.path.abspath(each)) for each in paths if "\0" not in each))


def _pytest_paths(root: Path) -> list[str]:
    for folder in (root, *root.parents):
        for name, table in _PYTEST_TABLES:
            listed = config_value(folder / name, *table, "pythonpath")
            if listed is not None:
                return [os.path.join(folder, each) for each in _words(listed)]
        if os.path.exists(folder / ".git"):
            break
    return []


def _words(listed: object) -> list[str]:
    try:
        words = shlex.split(listed) if isinstance(listed, str) else listed
    except ValueError:
        return []
    return [each for each in words if isinstance(each, str)] if isinstance(words, list) else []
