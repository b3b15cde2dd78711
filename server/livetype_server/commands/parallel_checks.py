"""Share the files of a check among processes, one for each core."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from livetype_server.cli import CannotRun
from livetype_server.commands import checking
from livetype_server.commands.last_check import loaded_code, watch_inputs
from livetype_server.commands.reports import Outcome
from livetype_server.commands.terminal import Console
from livetype_server.deep_stack import start_deep_thread

# Each process reads the stubs again, and has workers of its own that import the libraries again.
LEAST_FILES_FOR_A_PROCESS = 8
MAX_PROCESSES = 8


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
    context = multiprocessing.get_context("spawn")
    taken = context.Value("i", 0)
    pipes: list[Any] = []
    for _ in range(count):
        ours, theirs = context.Pipe(duplex=False)
        context.Process(target=_serve, args=(root, paths, arguments, taken, theirs), daemon=True).start()
        theirs.close()
        pipes.append(ours)
    done: dict[int, Outcome] = {}
    turn = 0
    while pipes:
        pipe: Any = wait(pipes)[0]
        try:
            kind, content = pipe.recv()
        except EOFError:
            raise CannotRun("A process of the check ended early.") from None
        if kind == "refusal":
            raise CannotRun(content)
        if kind == "notice":
            console.notice(content)
        elif kind == "loading":
            console.loading(*content)
        elif kind == "inputs":
            inputs |= content
            pipes.remove(pipe)
        else:
            done |= content
        while turn in done:
            yield done.pop(turn)
            turn += 1


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Relay(Console):
    def __init__(self, pipe: Any) -> None:
        super().__init__()
        self._pipe = pipe

    def send(self, kind: str, content: object) -> None:
        with self._lock:
            self._pipe.send((kind, content))

    def notice(self, message: str) -> None:
        self.send("notice", message)

    def loading(self, package: str, started: bool) -> None:
        self.send("loading", (package, started))


def _serve(
    root: Path | None, paths: Sequence[Path], arguments: argparse.Namespace, taken: Any, pipe: Any
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    relay, inputs, places = _Relay(pipe), set[str](), list[int]()
    watch_inputs(inputs)

    def share() -> Iterator[Path]:
        while True:
            with taken.get_lock():
                places.append(taken.value)
                taken.value += 1
            if places[-1] >= len(paths):
                return
            yield paths[places[-1]]

    def run() -> None:
        try:
            for outcome in checking.outcomes(root, share(), arguments, relay):
                relay.send("outcome", {places[-1]: outcome})
        except CannotRun as refusal:
            relay.send("refusal", str(refusal))
        relay.send("inputs", inputs | loaded_code())

    start_deep_thread(run).join()
    os._exit(0)  # Freeing the heap, object by object, would take seconds.
