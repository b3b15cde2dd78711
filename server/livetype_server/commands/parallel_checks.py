"""Share the files of a check among processes, one for each core. They share one solve, and the workers."""

from __future__ import annotations

import argparse
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from livetype.live.sharing import Host
from livetype_server.cli import CannotRun
from livetype_server.commands.reports import Outcome
from livetype_server.commands.terminal import Console

# Each process reads the stubs again.
LEAST_FILES_FOR_A_PROCESS = 8
MAX_PROCESSES = 8
# Run with `-P`. `multiprocessing` would import the standard library's names from the current folder first.
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__package__}.check_process as it; it.serve()"
_Message = tuple[str, Any]


def outcomes(
    root: Path | None,
    paths: Sequence[Path],
    arguments: argparse.Namespace,
    console: Console,
    inputs: set[str],
) -> Iterator[Outcome]:
    """In the order of the paths. What other processes look at is added to `inputs`."""
    count = min(_cores(), MAX_PROCESSES, len(paths) // LEAST_FILES_FOR_A_PROCESS)
    if count < 2:
        from livetype_server.commands import checking  # Other processes need not wait for this to load.

        yield from checking.outcomes(root, paths, arguments, console)
        return
    messages: queue.SimpleQueue[tuple[_Process, _Message]] = queue.SimpleQueue()
    schedule = _Schedule(len(paths))
    done: dict[int, Outcome] = {}
    turn = 0
    with contextlib.ExitStack() as stack:
        workers = stack.enter_context(contextlib.closing(Host(console.loading)))
        processes = [stack.enter_context(contextlib.closing(_Process(messages))) for _ in range(count)]
        for process in processes:
            process.order((root, paths, arguments))
        while processes:
            process, (kind, content) = messages.get()
            if kind == "refusal" and process in processes:
                raise CannotRun(content)
            if kind == "idle":
                schedule.note_idle(process, content)
            elif kind == "needs tables":
                schedule.note_need(process, content)
            elif kind == "workers":
                workers.hear(content, process.reply)
            elif kind == "notice":
                console.notice(content)
            elif kind == "inputs":
                inputs |= content
                processes.remove(process)
            elif kind == "outcome":
                done |= content
            while turn in done:
                yield done.pop(turn)
                turn += 1


class _Schedule:
    """The first process that needs the tables solves. Until it has, the files that need them are put off."""

    def __init__(self, count: int) -> None:
        self._places = deque(range(count))
        self._put_off: list[int] = []
        self._idle: list[_Process] = []
        self._solver: _Process | None = None
        self._tables: bytes | None = None
        self._told: set[_Process] = set()  # Those that have the tables.

    def note_need(self, process: _Process, place: int | None) -> None:
        self._solver = self._solver or process
        must_wait = self._tables is None and process is not self._solver
        if must_wait and place is not None:
            self._put_off.append(place)
        process.order((must_wait, self._tables_for(process)))

    def note_idle(self, process: _Process, tables: bytes | None) -> None:
        """The solver brings the tables, unless it has failed. Then another may try."""
        self._idle.append(process)
        if process is self._solver and self._tables is None:
            self._solver, self._tables = None, tables
            self._told.update([process] if tables else [])
            self._places.extendleft(sorted(self._put_off, reverse=True))
            self._put_off.clear()
        while self._idle and (self._places or not self._put_off):
            each = self._idle.pop()
            each.order((self._places.popleft(), self._tables_for(each)) if self._places else (None, None))

    def _tables_for(self, process: _Process) -> bytes | None:
        if self._tables is None or process in self._told:
            return None
        self._told.add(process)
        return self._tables


class _Process:
    """It ends with its input, and so with this process, however that ends. Ctrl-C reaches only this one."""

    def __init__(self, messages: queue.SimpleQueue[tuple[_Process, _Message]]) -> None:
        flags = ["-P", *["-E"] * sys.flags.ignore_environment, *["-s"] * sys.flags.no_user_site]
        self._process = subprocess.Popen(
            [sys.executable, *flags, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=sys.platform != "win32",
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

        self._lock = threading.Lock()

        def listen() -> None:
            assert self._process.stdout is not None
            with self._process.stdout as pipe:
                for message in received(pipe):
                    messages.put((self, message))
            messages.put((self, ("refusal", "A process of the check ended early.")))

        threading.Thread(target=listen, daemon=True).start()

    def order(self, content: object) -> None:
        self._send(("order", content))

    def reply(self, content: object) -> None:
        self._send(("workers", content))

    def _send(self, message: _Message) -> None:
        assert self._process.stdin is not None
        # It may have died, or been closed. Then its output is about to end.
        with self._lock, contextlib.suppress(OSError, ValueError):
            send(self._process.stdin, message)

    def close(self) -> None:
        assert self._process.stdin is not None
        self._process.kill()
        with self._lock, contextlib.suppress(OSError):
            self._process.stdin.close()
        self._process.wait()


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def received(pipe: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
