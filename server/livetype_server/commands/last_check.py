"""Remember a check, with every path that it looked at, so that the same one need not run again."""

from __future__ import annotations

import argparse
import contextlib
import functools
import json
import os
import sys
import time
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from livetype.live import cache
from livetype.project.folders import STAMP_EVENT, STAMP_RESOLUTION_NS, Stamp, list_entries, stamp_of
from livetype.project.roots import is_installed
from livetype.text.files import MAX_SOURCE_SIZE
from livetype_server.commands.reports import Note, Outcome, Report, Spot

_LOOKS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect", STAMP_EVENT})
_CLOCK_TICK_NS = 20_000_000  # Of a file system whose times have fractions of a second.
_HAS_CHANGE_TIMES = sys.platform != "win32"  # There, only its content shows every edit to a file.
_SHELL_STATE = ("_", "OLDPWD", "PWD", "SHLVL")
_PRESENTATION = ("format", "warnings")


class Remembered(NamedTuple):
    outcomes: dict[str, Outcome]  # By path.
    notices: list[str]
    edited: list[str]  # Those of the paths that have changed since.


def watch_inputs(inputs: set[str]) -> None:
    """From now on, add each path that this process looks at."""

    def note(event: str, given: tuple[Any, ...]) -> None:
        if event in _LOOKS and isinstance(given[0], str | os.PathLike):
            inputs.add(os.fspath(given[0]))

    sys.addaudithook(note)


def loaded_code() -> set[str]:
    return {path for each in list(sys.modules.values()) if (path := getattr(each, "__file__", None))}


class LastCheck:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.inputs: set[str] = set()
        self._absent: dict[str, set[str]] = {}  # For each folder, the digests of names that it lacked.
        self._began = time.time_ns()
        self._cache = cache.default_cache_folder()
        cache.tidy(self._cache)
        options = {name: value for name, value in vars(arguments).items() if name not in _PRESENTATION}
        self._key = cache.digest(sorted(each for each in os.environ.items() if each[0] not in _SHELL_STATE))
        self._unit = self._cache / cache.CHECKS / cache.digest(os.getcwd(), options, sys.executable, __file__)

    def recall(self) -> Remembered | None:
        """None if anything has changed but the text of the files that were checked."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads((self._unit / "check.json").read_bytes())
            outcomes = {path: _outcome(**each) for path, each in saved["outcomes"].items()}
            changed = [path for path, old in saved["stamps"].items() if _stamp(path) != old]
            edited = [path for path in changed if path not in saved["listings"]]
            # Many editors save by renaming, which stamps the folder.
            folders = {*changed} - {*edited}
            is_laid_out_alike = all(saved["listings"][each] == _listing(each) for each in folders)
            if saved["key"] == self._key and is_laid_out_alike and outcomes.keys() >= {*edited}:
                if any(_holds_any(folder, set(names)) for folder, names in saved["absent"].items()):
                    return None
                self._absent = {folder: set(names) for folder, names in saved["absent"].items()}
                cache.claim(self._unit)
                self.inputs.update(saved["stamps"])
                return Remembered(outcomes, saved["notices"], edited)
        return None

    def code_under(self, roots: Iterable[Path]) -> list[str]:
        """The user's files that the last check read."""
        folders = tuple(os.path.join(each, "") for each in roots)
        named = (each for each in self.inputs if each.endswith((".py", ".pyi")) and each.startswith(folders))
        return [each for each in named if os.path.isfile(each) and not is_installed(Path(each))]

    def watch(self) -> None:
        watch_inputs(self.inputs)

    def save(self, outcomes: Mapping[str, Outcome], notices: Iterable[str]) -> None:
        stamps = {path: _stamp(path) for path in self.inputs | loaded_code() if self._is_input(path)}
        is_repeatable = all(each.is_repeatable for each in outcomes.values())
        if is_repeatable and not any(map(self._is_fresh, stamps.values())):
            # The name of a file that is not there may have been made from a data file's content.
            for path in [path for path, stamp in stamps.items() if not stamp]:
                folder, name = _first_gap(path)
                if name:
                    self._absent.setdefault(folder, set()).add(_disguised(name))
                    del stamps[path]
            saved = {
                "key": self._key,
                "stamps": stamps,
                "absent": {folder: list(names) for folder, names in self._absent.items()},
                "listings": {each: _listing(each) for each in set(map(os.path.dirname, outcomes))},
                "outcomes": {path: asdict(_fit_for_disk(each)) for path, each in outcomes.items()},
                "notices": [*notices],
            }
            with contextlib.suppress(OSError):  # A file that is cut short is no JSON, and so is a miss.
                cache.write(self._unit / "check.json", json.dumps(saved).encode())

    def _is_input(self, path: str) -> bool:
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


def _fit_for_disk(outcome: Outcome) -> Outcome:
    return replace(outcome, reports=()) if outcome.is_private else outcome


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


def _outcome(status: Any, reports: list[dict[str, Any]], **rest: Any) -> Outcome:
    def report(start: Any, end: Any, notes: Any, **plain: Any) -> Report:
        notes = tuple(Note(each["path"], Spot(**each["spot"]), each["message"]) for each in notes)
        return Report(start=Spot(**start), end=Spot(**end), notes=notes, **plain)

    return Outcome(status, tuple(report(**each) for each in reports), **rest)
