"""Remember what a command printed, so that the same question needs no analysis while nothing changes.

An answer may quote a data file or a recording. So it is the last of a chain of rows, each of which names one
such file and is sealed with the content of those before it: without them all, it cannot be read.
"""

from __future__ import annotations

import argparse
import contextlib
import hashlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from livetype.live import cache
from livetype.live.sealing import Seal
from livetype.project.folders import EXCERPT_EVENT
from livetype.project.roots import is_installed
from livetype.text.files import MAX_SOURCE_SIZE
from livetype_server.commands.inputs import WatchedPaths, request_name
from livetype_server.commands.terminal import Console, is_terminal

# For each folder that commands are run in. Every start looks at each file of the cache's units.
MAX_ANSWERS = 64
_CODE = (".py", ".pyi", ".pyc", ".ipynb")
_WHOLE = ""  # The form of a file that was read other than as an excerpt.


class Printed(NamedTuple):
    text: str  # For standard output.
    status: int = 0
    files: Sequence[str] = ()  # Those that were asked about.
    is_repeatable: bool = False  # The same files would give it again.


def answer(arguments: argparse.Namespace, work: Callable[[argparse.Namespace, Console], Printed]) -> int:
    """Print what `work` gives, or gave last time. Returns the exit status."""
    console, last = Console(), _LastAnswer(arguments)
    if (printed := last.recall(console)) is None:
        last.watch()
        try:
            printed = work(arguments, console)
        finally:
            console.working_on("")
        if printed.is_repeatable:
            last.save(printed, console.notices)
    sys.stdout.write(printed.text)
    return printed.status


class _LastAnswer:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._inputs = WatchedPaths()
        self._read: dict[tuple[str, str], None] = {}  # Paths and forms. In order, as one may name the next.
        unit = cache.default_cache_folder() / cache.CHECKS / cache.digest("answers", os.getcwd())
        self._file = unit / f"{cache.digest(request_name(arguments), is_terminal(sys.stdout))}.answer"

    def recall(self, console: Console) -> Printed | None:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            salt, *rows, last = self._file.read_text("ascii").split()
            seal = _first_seal(salt)
            for row in rows:
                seal = _after(seal, *json.loads(seal.opened(row)))
            saved = json.loads(seal.opened(last))
            if self._inputs.edited_since(saved) == []:
                printed = Printed(saved["text"], saved["status"])
                with contextlib.suppress(OSError):
                    os.utime(self._file)
                    cache.claim(self._file.parent)
                for notice in saved["notices"]:
                    console.notice(notice)
                return printed
        return None

    def watch(self) -> None:
        def note(event: str, given: tuple[Any, ...]) -> None:
            if event == EXCERPT_EVENT:
                self._read[os.fspath(given[0]), given[1]] = None
            elif event == "open" and isinstance(given[0], str | os.PathLike):
                self._read[os.fspath(given[0]), _WHOLE] = None

        self._inputs.watch()
        sys.addaudithook(note)

    def save(self, printed: Printed, notices: Sequence[str]) -> None:
        rows = [os.urandom(16).hex()]
        seal = _first_seal(rows[0])
        for path, form in self._possible_data():
            rows.append(seal.closed(json.dumps([path, form])))
            seal = _after(seal, path, form)
        if saved := self._inputs.snapshot(printed.files):
            saved |= {"text": printed.text, "status": printed.status, "notices": [*notices]}
            with contextlib.suppress(OSError):  # A file that is cut short is a miss.
                cache.write(self._file, "\n".join([*rows, seal.closed(json.dumps(saved))]).encode())
                kept = sorted(self._file.parent.glob("*.answer"), key=lambda each: each.stat().st_mtime_ns)
                for each in kept[:-MAX_ANSWERS]:
                    each.unlink()

    def _possible_data(self) -> list[tuple[str, str]]:
        read = list(self._read)
        excerpted = {path for path, form in read if form != _WHOLE}

        def counts(path: str) -> bool:
            is_other = isinstance(path, str) and not path.endswith(_CODE) and path not in excerpted
            return is_other and self._inputs.is_input(path) and not is_installed(Path(path))

        return [(path, form) for path, form in read if form != _WHOLE or counts(path)]


def _first_seal(salt: str) -> Seal:
    return Seal("answer", bytes.fromhex(salt))


def _after(seal: Seal, path: str, form: str) -> Seal:
    return seal._replace(secret=hashlib.sha256(seal.secret + _content(path, form)).digest())


def _content(path: str, form: str) -> bytes:
    if form == _WHOLE:
        if os.path.isfile(path):
            with contextlib.suppress(OSError), open(path, "rb") as file:
                return file.read(MAX_SOURCE_SIZE)
        return b""
    from livetype.project import excerpts  # Slow to load, and most answers rest on no data.

    if form == excerpts.LISTING:
        return json.dumps(excerpts.entries(Path(path))).encode()
    with contextlib.suppress(excerpts.Unreadable):
        return excerpts.read(Path(path), form).data
    return b""
