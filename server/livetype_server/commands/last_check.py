"""Remember a check, with every path that it looked at, so that the same one need not run again."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from livetype.live import cache
from livetype.project.folders import STAMP_EVENT, STAMP_RESOLUTION_NS, stamp_of
from livetype_server.commands.reports import Note, Outcome, Report, Spot

_LOOKS = frozenset({"open", "os.listdir", "os.scandir", "sqlite3.connect", STAMP_EVENT})
_CLOCK_TICK_NS = 20_000_000  # Of a file system whose times have fractions of a second.
_PRESENTATION = ("format", "warnings")


class Remembered(NamedTuple):
    outcomes: list[Outcome]
    notices: list[str]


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
        self._began = time.time_ns()
        self._cache = cache.default_cache_folder()
        options = {name: value for name, value in vars(arguments).items() if name not in _PRESENTATION}
        self._key = cache.digest(sorted(os.environ.items()))
        self._unit = self._cache / cache.CHECKS / cache.digest(os.getcwd(), options, sys.executable, __file__)

    def if_unchanged(self) -> Remembered | None:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads((self._unit / "check.json").read_bytes())
            if saved["key"] == self._key and all(
                _stamp(path) == old for path, old in saved["stamps"].items()
            ):
                cache.claim(self._unit)
                return Remembered([_outcome(**each) for each in saved["outcomes"]], saved["notices"])
        return None

    def watch(self) -> None:
        watch_inputs(self.inputs)

    def save(self, outcomes: Sequence[Outcome], notices: Iterable[str]) -> None:
        stamps = {path: _stamp(path) for path in self.inputs | loaded_code() if self._is_input(path)}
        if all(each.is_repeatable for each in outcomes) and not any(map(self._is_fresh, stamps.values())):
            saved = {
                "key": self._key,
                "stamps": stamps,
                "outcomes": [*map(asdict, outcomes)],
                "notices": [*notices],
            }
            with contextlib.suppress(OSError):  # A file that is cut short is no JSON, and so is a miss.
                cache.claim(self._unit)
                (self._unit / "check.json").write_text(json.dumps(saved))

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
        changed = stamp[0] if stamp else 0
        return changed > self._began - (_CLOCK_TICK_NS if changed % 10**9 else STAMP_RESOLUTION_NS)


def _stamp(path: str) -> list[int]:
    return list(stamp_of(path) or ())


def _outcome(status: Any, reports: list[dict[str, Any]], is_repeatable: bool) -> Outcome:
    def report(start: Any, end: Any, notes: Any, **plain: Any) -> Report:
        notes = tuple(Note(each["path"], Spot(**each["spot"]), each["message"]) for each in notes)
        return Report(start=Spot(**start), end=Spot(**end), notes=notes, **plain)

    return Outcome(status, tuple(report(**each) for each in reports), is_repeatable)
