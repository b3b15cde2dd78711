"""livetype's folder on disk: where it is, and how it is kept private, kept small and emptied."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import stat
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
# Each unit holds this file. One without it is another release's, and may hold something from a data file.
_FORMAT_MARK = "format-2"
NOT_FOR_OTHERS = 0o077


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
    make_folder(unit)
    touch(unit / _FORMAT_MARK)
    os.utime(unit)


def make_folder(folder: Path) -> None:
    """With those above it, for its owner only. Raises OSError."""
    if not folder.parent.exists() and folder != folder.parent:
        make_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def touch(file: Path) -> None:
    """Make a file for its owner only, unless it is there. Raises OSError."""
    if not file.exists():  # Closing it would release SQLite's locks on it.
        file.touch(mode=0o600)


def write(file: Path, content: bytes) -> None:
    """A file of a unit. Raises OSError."""
    claim(file.parent)
    touch(file)
    file.write_bytes(content)


def hold(scratch: Path) -> contextlib.ExitStack:
    """Keep `tidy` from a scratch folder until the result is closed, or this process ends. Raises OSError."""
    held = contextlib.ExitStack()
    if sys.platform != "win32":
        import fcntl

        with held:
            descriptor = os.open(scratch, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return held.pop_all()
    return held


def tidy(folder: Path) -> None:
    """Delete what other releases and killed workers have left, and close the rest to other users."""
    folder = Path(os.path.realpath(folder))
    shallow = [folder, *_entries(folder)]
    for unit in _units(folder):
        entries = _entries(unit)  # While it is empty, another process may be making it.
        if entries and unit.parent.name != SCRATCH and unit / _FORMAT_MARK not in entries:
            shutil.rmtree(unit, ignore_errors=True)
        elif entries and unit.parent.name == SCRATCH and sys.platform != "win32":
            with contextlib.suppress(OSError), hold(unit):
                shutil.rmtree(unit, ignore_errors=True)
        shallow += [unit, *entries]
    if sys.platform != "win32" and any(_mode(each) & NOT_FOR_OTHERS for each in shallow):
        for path in (folder, *_all_under(folder)):
            if (mode := _mode(path)) & NOT_FOR_OTHERS:
                with contextlib.suppress(OSError):
                    path.chmod(mode & ~NOT_FOR_OTHERS)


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
            marker.touch(mode=0o600)
            prune(folder)


def _units(folder: Path) -> Iterator[Path]:
    for section in _SECTIONS:
        yield from _entries(folder / section)


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _all_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in (*folders, *files))


def _mode(path: Path) -> int:
    """Nothing for a link, since what it leads to is not ours."""
    try:
        mode = path.lstat().st_mode
    except OSError:
        return 0
    return 0 if stat.S_ISLNK(mode) else stat.S_IMODE(mode)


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
