"""Remember a check, with every path that it looked at, so that the same one need not run again."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from livetype.live import cache
from livetype.project.roots import is_installed
from livetype_server.commands.inputs import WatchedPaths, request_name
from livetype_server.commands.reports import Note, Outcome, Report, Spot

_PRESENTATION = ("format", "warnings")


class Remembered(NamedTuple):
    outcomes: dict[str, Outcome]  # By path.
    notices: list[str]
    edited: list[str]  # Those of the paths that have changed since.


class LastCheck:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._inputs = WatchedPaths()
        self.inputs = self._inputs.paths
        folder = cache.default_cache_folder()
        cache.tidy(folder)
        self._unit = folder / cache.CHECKS / request_name(arguments, *_PRESENTATION)

    def recall(self) -> Remembered | None:
        """None if anything has changed but the text of the files that were checked."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads((self._unit / "check.json").read_bytes())
            outcomes = {path: _outcome(**each) for path, each in saved["outcomes"].items()}
            edited = self._inputs.edited_since(saved)
            if edited is not None and outcomes.keys() >= {*edited}:
                cache.claim(self._unit)
                self._inputs.take_over(saved)
                return Remembered(outcomes, saved["notices"], edited)
        return None

    def code_under(self, roots: Iterable[Path]) -> list[str]:
        """The user's files that the last check read."""
        folders = tuple(os.path.join(each, "") for each in roots)
        named = (each for each in self.inputs if each.endswith((".py", ".pyi")) and each.startswith(folders))
        return [each for each in named if os.path.isfile(each) and not is_installed(Path(each))]

    def watch(self) -> None:
        self._inputs.watch()

    def save(self, outcomes: Mapping[str, Outcome], notices: Iterable[str]) -> None:
        is_repeatable = all(each.is_repeatable for each in outcomes.values())
        if is_repeatable and (saved := self._inputs.snapshot(outcomes)):
            saved["outcomes"] = {path: asdict(_fit_for_disk(each)) for path, each in outcomes.items()}
            saved["notices"] = [*notices]
            with contextlib.suppress(OSError):  # A file that is cut short is no JSON, and so is a miss.
                cache.write(self._unit / "check.json", json.dumps(saved).encode())


def _fit_for_disk(outcome: Outcome) -> Outcome:
    return replace(outcome, reports=()) if outcome.is_private else outcome


def _outcome(status: Any, reports: list[dict[str, Any]], **rest: Any) -> Outcome:
    def report(start: Any, end: Any, notes: Any, **plain: Any) -> Report:
        notes = tuple(Note(each["path"], Spot(**each["spot"]), each["message"]) for each in notes)
        return Report(start=Spot(**start), end=Spot(**end), notes=notes, **plain)

    return Outcome(status, tuple(report(**each) for each in reports), **rest)
