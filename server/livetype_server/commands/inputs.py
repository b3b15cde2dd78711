"""Note every path that a command looks at, and tell later which have changed. It loads no analysis."""

from __future__ import annotations

import argparse
import contextlib
import functools
import os
import sys
import time
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from livetype.live import cache
from livetype.project.folders import STAMP_EVENT, STAMP_RESOLUTION_NS, Stamp, list_entries, stamp_of
from livetype.project.roots import is_installed
from livetype.text.files import MAX_SOURCE_SIZE

_LOOKS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect", STAMP_EVENT})
_CLOCK_TICK_NS = 20_000_000  # Of a file system whose times have fractions of a second.
_HAS_CHANGE_TIMES = sys.platform != "win32"  # There, only its content shows every edit to a file.
_SHELL_STATE = ("_", "OLDPWD", "PWD", "SHLVL")


def watch_inputs(inputs: set[str]) -> None:
    """From now on, add each path that this process looks at."""

    def note(event: str, given: tuple[Any, ...]) -> None:
        if event in _LOOKS and isinstance(given[0], str | os.PathLike):
            inputs.add(os.fspath(given[0]))

    sys.addaudithook(note)


def loaded_code() -> set[str]:
    return {path for each in list(sys.modules.values()) if (path := getattr(each, "__file__", None))}


def request_name(arguments: argparse.Namespace, *ignored: str) -> str:
    """The same for the same options, in the same folder, to the same livetype."""
    options = {name: value for name, value in vars(arguments).items() if name not in ignored}
    return cache.digest(os.getcwd(), options, sys.executable, __file__)


class WatchedPaths:
    def __init__(self) -> None:
        self.paths: set[str] = set()
        self._absent: dict[str, set[str]] = {}  # For each folder, the digests of names that it lacked.
        self._began = time.time_ns()
        self._cache = cache.default_cache_folder()
        self._key = cache.digest(sorted(each for each in os.environ.items() if each[0] not in _SHELL_STATE))

    def watch(self) -> None:
        watch_inputs(self.paths)

    def snapshot(self, files: Iterable[str]) -> dict[str, Any] | None:
        """As JSON. `files` are those that were asked about. None if something may have changed meanwhile."""
        stamps = {path: _stamp(path) for path in self.paths | loaded_code() if self.is_input(path)}
        if any(map(self._is_fresh, stamps.values())):
            return None
        # The name of a file that is not there may have been made from a data file's content.
        for path in [path for path, stamp in stamps.items() if not stamp]:
            folder, name = _first_gap(path)
            if name:
                self._absent.setdefault(folder, set()).add(_disguised(name))
                del stamps[path]
        return {
            "key": self._key,
            "stamps": stamps,
            "absent": {folder: list(names) for folder, names in self._absent.items()},
            "listings": {each: _listing(each) for each in set(map(os.path.dirname, files))},
        }

    def edited_since(self, snapshot: Mapping[str, Any]) -> list[str] | None:
        """The paths that have changed. None if the environment has, or a file has come or gone."""
        changed = [path for path, old in snapshot["stamps"].items() if _stamp(path) != old]
        listings = snapshot["listings"]  # Many editors save by renaming, which stamps the folder.
        if (
            snapshot["key"] != self._key
            or any(listings[each] != _listing(each) for each in changed if each in listings)
            or any(_holds_any(folder, set(names)) for folder, names in snapshot["absent"].items())
        ):
            return None
        return [path for path in changed if path not in listings]

    def take_over(self, snapshot: Mapping[str, Any]) -> None:
        """For a run that keeps some results of that one."""
        self._absent = {folder: set(names) for folder, names in snapshot["absent"].items()}
        self.paths.update(snapshot["stamps"])

    def is_input(self, path: str) -> bool:
        is_own = path.startswith((str(self._cache), "/proc/", "/dev/")) or "__pycache__" in path
        return not is_own and not any(
            self._is_own_folder(path, each) for each in ("livetype", "livetype_server")
        )

    @staticmethod
    def _is_own_folder(path: str, package: str) -> bool:
        """Python may write bytecode there while we run."""
        return path.startswith(tuple(sys.modules[package].__path__)) and os.path.isdir(path)

    def _is_fresh(self, stamp: list[int]) -> bool:
        """Whether it may have changed after it was read."""
        return any(
            changed > self._began - (_CLOCK_TICK_NS if changed % 10**9 else STAMP_RESOLUTION_NS)
            for changed in ((stamp[0], stamp[3]) if stamp else ())
        )


def _stamp(path: str) -> list[int]:
    stamp = list(stamp_of(path) or ())
    if stamp and not _HAS_CHANGE_TIMES and not is_installed(Path(path)):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            stamp.append(zlib.crc32(file.read(MAX_SOURCE_SIZE)))
    return stamp


def _first_gap(path: str) -> tuple[str, str]:
    """The last folder on the way to an absent path, and the name that it lacks; "" if that is unclear."""
    folder, name = os.path.split(os.path.join(os.getcwd(), path))
    while name and not os.path.lexists(folder):
        folder, name = os.path.split(folder)
    is_clear = not os.path.lexists(path) and os.path.isdir(folder) and os.access(folder, os.R_OK)
    return folder, name if is_clear and not _holds_any(folder, {_disguised(name)}) else ""


def _disguised(name: str) -> str:
    return cache.digest(unicodedata.normalize("NFC", name).casefold())  # As some file systems compare them.


def _holds_any(folder: str, disguised: set[str]) -> bool:
    return not disguised.isdisjoint(_disguised_names(folder, stamp_of(folder)))


@functools.lru_cache(256)
def _disguised_names(folder: str, _stamp: Stamp) -> frozenset[str]:
    return frozenset(_disguised(each.name) for each in list_entries(folder))


def _listing(folder: str) -> str:
    with contextlib.suppress(OSError):
        return cache.digest(sorted(set(os.listdir(folder)) - {"__pycache__"}))
    return ""
