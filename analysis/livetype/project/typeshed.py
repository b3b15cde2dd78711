"""Locate the standard library's stubs, and tell which of them a version of Python has."""

from __future__ import annotations

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_LIFETIME = re.compile(r"^([\w.]+): *(\d+)\.(\d+)-(?:(\d+)\.(\d+))?", re.MULTILINE)


@cache
def stubs_folder() -> Path:
    # Only its files are needed, so the package is found but not imported.
    spec = find_spec("typeshed_client")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("livetype needs the typeshed-client package", name="typeshed_client")
    return Path(spec.origin).parent / "typeshed"


@cache
def absent_modules(version: tuple[int, int]) -> frozenset[str]:
    """Modules that have a stub, but are too new or too old for `version`."""
    lifetimes = _LIFETIME.findall((stubs_folder() / "VERSIONS").read_text(encoding="utf-8"))
    return frozenset(
        name
        for name, major, minor, last_major, last_minor in lifetimes
        if version < (int(major), int(minor)) or (last_major and version > (int(last_major), int(last_minor)))
    )
