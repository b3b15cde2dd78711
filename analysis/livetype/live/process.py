"""One worker process: start it, write to it, read its events, end it."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from livetype.live import cache
from livetype.live.sandbox import WORKER_FOLDER, Sandbox
from livetype.values.recipes import Recipe
from livetype.worker import wire

# Both ends remember the nodes sent so far, so that a question spells out only what is new. They
# start afresh after this many, which is more than a large program needs at once.
_MAX_KNOWN_NODES = 50_000
# A process that has closed its pipe is gone within this time, unless some thread keeps it.
_EXIT_SECONDS = 1.0
_LAST_WORDS_BYTES = 4096  # Holds a traceback.
# How a process ends when something else kills it, as the system does when it lacks memory.
_KILLED = (1,) if sys.platform == "win32" else (-signal.SIGKILL, -signal.SIGTERM)


class FailedStart(NamedTuple):
    reason: str  # Its last line is fit for the user.
    was_killed: bool = False  # Then the interpreter is not at fault.


class WorkerProcess:
    """Raises OSError if the interpreter cannot be started.

    On Linux the worker dies with the thread that made it, so that thread must outlive it.
    """

    def __init__(self, sandbox: Sandbox, *, is_background: bool = False) -> None:
        self._known: set[str] = set()
        unit = sandbox.cache_folder / cache.BYTECODE / cache.digest(str(sandbox.interpreter.prefix))
        bytecode = _made(unit, cache.claim)
        settings = {**sandbox.settings(bytecode), "is_background": is_background}
        parent = _made(sandbox.cache_folder / cache.SCRATCH, cache.make_folder)
        self._scratch = Path(tempfile.mkdtemp(prefix="livetype-", dir=parent))
        self._held = contextlib.ExitStack()
        with contextlib.suppress(OSError):  # A file system with no locks, where none is tidied away either.
            self._held = cache.hold(self._scratch)
        try:
            self._errors = tempfile.TemporaryFile(dir=parent)  # noqa: SIM115
            # `-S` keeps `.pth` files from running until the guards are up.
            self._process = subprocess.Popen(
                [sandbox.interpreter.program, "-S", "-s", "-B", WORKER_FOLDER / "__main__.py"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                cwd=self._scratch,
                env=sandbox.environment(self._scratch),
                start_new_session=sys.platform != "win32",  # No terminal to read, and no Ctrl-C.
                umask=-1 if sys.platform == "win32" else cache.NOT_FOR_OTHERS,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._held.close()
            raise
        self.pid = self._process.pid
        self._write(json.dumps(settings))

    def ask(self, kind: str, recipe: Recipe) -> None:
        should_forget = len(self._known) > _MAX_KNOWN_NODES
        spelt: list[str] = []
        self._write(wire.encode([kind, recipe, should_forget], self._known, spelt))
        self._known.update(spelt)
        if should_forget:
            self._known.clear()

    def _write(self, line: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # It has died, and `events` is about to end.
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()

    def events(self) -> Iterator[tuple[str, str]]:
        """Each event and its text, until the process ends."""
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    event, _, text = line[:-1].decode("latin-1").partition(" ")
                    yield event, text

    def processor_seconds(self) -> float | None:
        """The processor time used so far, where the system tells it cheaply."""
        if sys.platform != "linux":
            return None
        try:
            fields = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b")")[2].split()
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        except (OSError, IndexError):
            return None

    def failed_start(self) -> FailedStart:
        """Why its events ended before it was ready."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
        said, status = self._errors.read().decode(errors="replace").strip(), self._process.returncode
        if status in _KILLED and (status < 0 or not said):
            return FailedStart("Something killed it as it started. The system may lack memory.", True)
        if status is not None and status < 0:
            return FailedStart(f"{said}\nIt crashed as it started: {signal.strsignal(-status)}.".strip())
        return FailedStart(said or f"It ended as it started, with status {status}.")

    def kill(self) -> None:
        self._process.kill()

    def end(self) -> None:
        """Kill it, and release all that it held."""
        self.kill()
        self._process.wait()
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._errors.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._held.close()


def _made(folder: Path, make: Callable[[Path], None]) -> Path | None:
    try:
        make(folder)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
