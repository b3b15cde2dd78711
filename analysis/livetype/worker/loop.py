"""The worker's main loop: one question at a time, each under the caps on time and memory.

Each line that it writes is an event, a space and a text: `ready`, `reply`, and those of the clock.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import shutil
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from livetype.worker import clock, confinement, wire
from livetype.worker.guards.resources import MemoryCap

# After an import of this many modules, the collector is told to leave what exists alone. A full
# pass over a framework would take most of a call's allowance.
_LARGE_IMPORT = 20
# Gives way to the editor and the other workers, yet still finishes on a busy machine.
_BACKGROUND_NICENESS = 5


def serve(settings: Mapping[str, Any]) -> None:
    """Answer questions until the server closes the pipe."""
    _Worker(settings).run()


class _Worker:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        # Libraries print from C and read from the terminal, so the protocol leaves descriptors 0 to 2.
        self._requests, self._events = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        _silence(0, 1)
        self._settings = settings
        self._scratch = os.getcwd()
        self._writing = threading.RLock()
        self._nodes: dict[str, wire.Node] = {}
        limits = settings["limits"]
        self._memory = MemoryCap(limits["call_bytes"], limits["total_bytes"])
        self._watcher = clock.Watcher(
            limits["call_seconds"], limits["load_seconds"], limits["stall_seconds"], self._report
        )

    def run(self) -> None:
        warnings.simplefilter("ignore")
        if self._settings["is_background"] and hasattr(os, "nice"):
            os.nice(_BACKGROUND_NICENESS)
        guards = confinement.confine(self._settings)
        handlers = self._load_handlers()
        confinement.open_environment(self._settings)
        _exempt_imports()
        clock.start(self._watcher)
        _silence(2)  # Until now, it would have told the server why we did not start.
        self._send("ready", json.dumps(guards))
        for line in self._requests:
            self._answer(line.decode(), handlers)
        self._leave()

    def _load_handlers(self) -> dict[str, Callable[[wire.Node], wire.Reply]]:
        from livetype.worker.index import index
        from livetype.worker.rehearsal.service import Rehearser

        rehearser = Rehearser(self._settings["policy"])
        return {
            "value": rehearser.value,
            "members": rehearser.members,
            "documentation": rehearser.documentation,
            "index": lambda node: index(node.parts[0]),
        }

    def _answer(self, line: str, handlers: Mapping[str, Callable[[wire.Node], wire.Reply]]) -> None:
        kind, node, may_forget = wire.decode(line, self._nodes, self._make)
        self._memory.allow_one_call()
        try:
            try:
                self._watcher.begin()
                reply = handlers[kind](node)
            finally:
                self._watcher.end()
            text = wire.encode(reply, wire.nearby(node))
        except (SystemExit, KeyboardInterrupt) as error:
            text = wire.encode(wire.failure("raised", type(error).__name__))
        except BaseException:  # Library calls are caught where they are made, so this fault is ours.
            self._watcher.end()
            text = wire.encode(wire.failure("crashed", traceback.format_exc()))
        if self._watcher.overran:  # Even if a library caught the interruption, and returned something.
            text = wire.encode(wire.failure("timeout", "The call took too long"))
        if may_forget:
            self._nodes.clear()
        is_spent = self._memory.is_nearly_spent()
        self._send("last-reply" if is_spent else "reply", text)

    def _make(self, op: str, *parts: Any) -> wire.Node:
        node = wire.make(op, *parts)
        self._nodes[node.key] = node
        return node

    def _report(self, event: str, text: str) -> None:
        if event == "loading":
            self._memory.allow_loading()
        elif event == "loaded":
            self._memory.allow_one_call()
        elif self._memory.is_exceeded():
            self._leave()
        self._send(event, text)

    def _send(self, event: str, text: str) -> None:
        try:
            with self._writing:
                self._events.write(f"{event} {text}\n".encode("ascii", "backslashreplace"))
                self._events.flush()
        except OSError:  # The server has gone.
            self._leave()

    def _leave(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        os._exit(0)  # A library's threads and exit handlers must not keep us.


def _silence(*descriptors: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nothing, descriptor)
    os.close(nothing)


def _exempt_imports() -> None:
    """Every import, wherever it happens, is loading rather than part of a call."""
    bootstrap: Any = importlib._bootstrap
    find_and_load = bootstrap._find_and_load
    is_importing = False

    def exempt_find_and_load(name: str, *rest: Any, **keywords: Any) -> Any:
        nonlocal is_importing
        if is_importing or name in sys.modules:
            return find_and_load(name, *rest, **keywords)
        before = len(sys.modules)
        with clock.exempt(name):
            try:
                is_importing = True
                gc.disable()  # An import makes little garbage, and a great deal to search for it in.
                return find_and_load(name, *rest, **keywords)
            finally:
                is_importing = False
                if len(sys.modules) - before >= _LARGE_IMPORT:
                    gc.freeze()
                gc.enable()

    bootstrap._find_and_load = exempt_find_and_load
