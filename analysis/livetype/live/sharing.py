"""Let the oracles of several processes use the workers of one, so that each library is imported once.

Messages are tuples that can be pickled. How they travel is the caller's business.
"""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from typing import Any

from livetype.live.sandbox import Sandbox
from livetype.live.worker_queue import Inquiry, Listener, LocalQueue
from livetype.values import recipes
from livetype.values.facts import Failed
from livetype.values.recipes import Recipe
from livetype.worker import wire

Message = tuple[Any, ...]
Send = Callable[[Message], None]  # Any thread may call it.

# Both ends remember the nodes sent so far, and start afresh after this many.
_MAX_KNOWN_NODES = 50_000


class Guest:
    """Sends an oracle's questions to a `Host`."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._numbers = itertools.count()
        self._open: dict[int, tuple[Inquiry, Listener]] = {}
        self._known: set[str] = set()

    def queue(self, name: str, sandbox: Sandbox, listener: Listener) -> GuestQueue:
        self._send(("queue", name, sandbox))
        return GuestQueue(lambda question: self._ask(name, question, listener))

    def _ask(self, queue: str, question: Inquiry, listener: Listener) -> None:
        number, spelt = next(self._numbers), list[str]()
        self._open[number] = question, listener
        if len(self._known) > _MAX_KNOWN_NODES:
            self._known.clear()
            self._send(("forget",))
        line = wire.encode(question.recipe, self._known, spelt)
        self._known.update(spelt)
        self._send(("ask", number, queue, question.kind, line))

    def hear(self, message: Message) -> None:
        number, guards, outcome, loading = message
        question, listener = self._open.pop(number)
        for each in guards:
            listener.started(each)
        if isinstance(outcome, str):
            listener.replied(question, outcome)
        else:
            listener.failed(question, outcome, loading)


class GuestQueue:
    """For an oracle that waits for every answer, so no question is more urgent than another."""

    pid = None
    is_warm = False

    def __init__(self, submit: Callable[[Inquiry], None]) -> None:
        self._submit = submit

    def submit(self, question: Inquiry) -> None:
        self._submit(question)

    def hurry(self, question: Inquiry) -> None:
        pass

    def close(self) -> None:
        pass


class Host:
    """Owns the workers, for guests that all have the same settings. One thread calls it."""

    def __init__(self, on_loading: Callable[[str, bool], object]) -> None:
        self._on_loading = on_loading
        self._queues: dict[str, LocalQueue] = {}
        self._known: dict[Send, dict[str, Recipe]] = {}
        self._askers: dict[Inquiry, tuple[Send, int]] = {}
        self._lock = threading.Lock()
        self._starts: list[dict[str, str]] = []  # The guards of the workers that no guest has heard of.

    def hear(self, message: Message, reply: Send) -> None:
        known = self._known.setdefault(reply, {})

        def build(op: str, *parts: Any) -> Recipe:
            recipe = recipes.make(op, *parts)
            return known.setdefault(recipe.key, recipe)

        match message:
            case "queue", name, sandbox if name not in self._queues:
                self._queues[name] = LocalQueue.named(name, sandbox, self)
            case ("forget",):
                known.clear()
            case "ask", number, name, kind, line:
                question = Inquiry(kind, wire.decode(line, known, build))
                self._askers[question] = reply, number
                self._queues[name].submit(question)

    def close(self) -> None:
        for queue in self._queues.values():
            queue.close()

    # What the queues report.

    def replied(self, question: Inquiry, reply: str) -> None:
        self._answer(question, reply, "")

    def failed(self, question: Inquiry, failure: Failed, loading: str) -> None:
        self._answer(question, failure, loading)

    def _answer(self, question: Inquiry, outcome: str | Failed, loading: str) -> None:
        reply, number = self._askers.pop(question)
        with self._lock:
            starts, self._starts = self._starts, []
        reply((number, starts, outcome, loading))

    def started(self, guards: dict[str, str]) -> None:
        with self._lock:
            self._starts.append(guards)

    def loading(self, package: str, has_started: bool) -> None:
        self._on_loading(package, has_started)
