"""One of the processes of a parallel check. It takes files, tables and replies from its parent."""

from __future__ import annotations

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from livetype.flow.tables import FlowTables
from livetype.ide.session import Session
from livetype.live.pool import LiveOracle
from livetype.live.sharing import Guest
from livetype_server.cli import CannotRun
from livetype_server.commands import checking
from livetype_server.commands.inputs import loaded_code, watch_inputs
from livetype_server.commands.parallel_checks import received, send
from livetype_server.commands.terminal import Console
from livetype_server.deep_stack import start_deep_thread


class _Relay(Console):
    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__()
        self._pipe = pipe

    def send(self, kind: str, content: object) -> None:
        with self._lock:
            try:
                send(self._pipe, (kind, content))
            except OSError:  # The check is over.
                os._exit(0)

    def notice(self, message: str) -> None:
        self.send("notice", message)


class _PutOff(BaseException):
    """Another process is solving. This is no fault, so it passes the handlers of those."""


def _check_share(
    session: Session, paths: Sequence[Path], relay: _Relay, orders: queue.SimpleQueue[Any]
) -> None:
    flow, place, solves = session.analysis.flow, None, 0

    def ask_for_tables() -> FlowTables | None:
        relay.send("needs tables", place)
        must_wait, tables = orders.get()
        if must_wait:
            raise _PutOff
        return FlowTables.from_bytes(tables) if tables else None

    flow.from_elsewhere = ask_for_tables
    with contextlib.suppress(_PutOff):
        checking.solve_if_it_pays(session, paths)
    while True:
        relay.send("idle", flow.latest.to_bytes() if flow.count > solves and flow.latest else None)
        solves = flow.count
        place, tables = orders.get()
        if place is None:
            return
        if tables:
            flow.adopt(FlowTables.from_bytes(tables))
        with contextlib.suppress(_PutOff):
            relay.send("outcome", {place: checking.outcome(session, paths[place], relay)})


def serve() -> None:
    """The life of one of the processes."""
    relay = _Relay(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    orders: queue.SimpleQueue[Any] = queue.SimpleQueue()
    guest, inputs = Guest(partial(relay.send, "workers")), set[str]()
    watch_inputs(inputs)

    def run() -> None:
        root, paths, arguments = orders.get()
        try:
            with checking.session_for(root, arguments, relay) as session:
                if isinstance(session.oracle, LiveOracle):
                    session.oracle.open_queue = guest.queue
                _check_share(session, paths, relay, orders)
        except CannotRun as refusal:
            relay.send("refusal", str(refusal))
        relay.send("inputs", inputs | loaded_code())

    def listen() -> None:
        try:
            for kind, content in received(sys.stdin.buffer):
                (orders.put if kind == "order" else guest.hear)(content)
        finally:  # Nothing else would end the wait for an answer.
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    start_deep_thread(run).join()
    os._exit(0)  # Freeing the heap, object by object, would take seconds.
