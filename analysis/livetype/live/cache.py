"""livetype's folder on disk: where it is, how it is kept small, and how it is emptied."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

# Holds the bytecode and the facts of several environments with every large framework in them.
MAX_CACHE_BYTES = 1 << 30
# Each child of these is one unit: the facts for a key, the bytecode of an environment, and so on.
_SECTIONS = ("facts", "bytecode", "interpreters", "checks", "scratch")
FACTS, BYTECODE, INTERPRETERS, CHECKS, SCRATCH = _SECTIONS
# Measuring the cache reads thousands of entries, and it grows slowly.
_PRUNE_EVERY_SECONDS = 3600
# A worker removes its scratch folder, unless it was killed along with the server.
_ABANDONED_SECONDS = 24 * 3600


def default_cache_folder() -> Path:
    chosen = os.environ.get("XDG_CACHE_HOME")
    if chosen and os.path.isabs(chosen):
        return Path(chosen, "livetype")
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "livetype", "Cache")
    return Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "livetype"


def digest(*parts: object) -> str:
    """A short name for `parts`, fit for a file."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def claim(unit: Path) -> None:
    """Make a unit's folder if need be, and mark it as just used. Raises OSError."""
    unit.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.utime(unit)


def cache_size(folder: Path | None = None) -> int:
    return sum(map(_size, _units(folder or default_cache_folder())))


def clear_cache(folder: Path | None = None) -> int:
    """Delete what has been cached, and return the bytes freed. Running workers keep their scratch."""
    folder = folder or default_cache_folder()
    before = cache_size(folder)
    for section in (FACTS, BYTECODE, INTERPRETERS, CHECKS):
        shutil.rmtree(folder / section, ignore_errors=True)
    return before - cache_size(folder)


def prune(folder: Path, cap: int = MAX_CACHE_BYTES) -> None:
    """Delete abandoned scratch folders, then the units used longest ago, until the rest fit `cap`."""
    total = 0
    for unit in sorted(_units(folder), key=_age):
        is_scratch = unit.parent.name == SCRATCH
        total += 0 if is_scratch else _size(unit)
        if _age(unit) > _ABANDONED_SECONDS if is_scratch else total > cap:
            shutil.rmtree(unit, ignore_errors=True)


def prune_if_due(folder: Path) -> None:
    marker = folder / "pruned"
    if _age(marker) > _PRUNE_EVERY_SECONDS:
        with contextlib.suppress(OSError):
            marker.touch()
            prune(folder)


def _units(folder: Path) -> Iterator[Path]:
    for section in _SECTIONS:
        yield from (folder / section).glob("*")


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return float("inf")


def _size(unit: Path) -> int:
    total = 0
    for parent, _, names in os.walk(unit):
        for name in names:
            with contextlib.suppress(OSError):  # Another server may be pruning too.
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
