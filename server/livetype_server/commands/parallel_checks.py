"""Share the files of a check among processes, one for each core."""

from __future__ import annotations

import argparse
import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from livetype_server.cli import CannotRun
from livetype_server.commands import checking
from livetype_server.commands.last_check import loaded_code, watch_inputs
from livetype_server.commands.reports import Outcome
from livetype_server.commands.terminal import Console
from livetype_server.deep_stack import start_deep_thread

# Each process reads the stubs again, and has workers of its own that import the libraries again.
LEAST_FILES_FOR_A_PROCESS = 8
MAX_PROCESSES = 8
# Run with `-P`. `multiprocessing` would import the standard library's names from the current folder first.
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as module; module.serve()"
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
        yield from checking.outcomes(root, paths, arguments, console)
        return
    messages: queue.SimpleQueue[tuple[_Process, _Message]] = queue.SimpleQueue()
    places = iter(range(len(paths)))
    done: dict[int, Outcome] = {}
    turn = 0
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(contextlib.closing(_Process(messages))) for _ in range(count)]
        for process in processes:
            process.send((root, paths, arguments))
        while processes:
            process, (kind, content) = messages.get()
            if kind == "refusal" and process in processes:
                raise CannotRun(content)
            if kind == "idle":
                process.send(next(places, None))
            elif kind == "notice":
                console.notice(content)
            elif kind == "loading":
                console.loading(*content)
            elif kind == "inputs":
                inputs |= content
                processes.remove(process)
            elif kind == "outcome":
                done |= content
            while turn in done:
                yield done.pop(turn)
                turn += 1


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

        def listen() -> None:
            assert self._process.stdout is not None
            with self._process.stdout as pipe:
                for message in _received(pipe):
                    messages.put((self, message))
            messages.put((self, ("refusal", "A process of the check ended early.")))

        threading.Thread(target=listen, daemon=True).start()

    def send(self, message: object) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # It has died, and its output is about to end.
            _send(self._process.stdin, message)

    def close(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._process.kill()
        self._process.wait()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Relay(Console):
    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__()
        self._pipe = pipe

    def send(self, kind: str, content: object) -> None:
        with self._lock:
            try:
                _send(self._pipe, (kind, content))
            except OSError:  # The check is over.
                os._exit(0)

    def notice(self, message: str) -> None:
        self.send("notice", message)

    def loading(self, package: str, started: bool) -> None:
        self.send("loading", (package, started))


def serve() -> None:
    """The life of one of the processes."""
    relay = _Relay(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    orders: queue.SimpleQueue[Any] = queue.SimpleQueue()
    inputs, places = set[str](), list[int]()
    watch_inputs(inputs)

    def share(paths: Sequence[Path]) -> Iterator[Path]:
        relay.send("idle", None)
        while (place := orders.get()) is not None:
            places.append(place)
            yield paths[place]
            relay.send("idle", None)

    def run() -> None:
        root, paths, arguments = orders.get()
        try:
            for outcome in checking.outcomes(root, share(paths), arguments, relay):
                relay.send("outcome", {places[-1]: outcome})
        except CannotRun as refusal:
            relay.send("refusal", str(refusal))
        relay.send("inputs", inputs | loaded_code())

    def listen() -> None:
        for order in _received(sys.stdin.buffer):
            orders.put(order)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    start_deep_thread(run).join()
    os._exit(0)  # Freeing the heap, object by object, would take seconds.
