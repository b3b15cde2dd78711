"""Run jobs on the one analysis thread, by priority. Knows nothing of what they do."""

from __future__ import annotations

import enum
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from livetype.engine.deadlines import Interrupted

logger = logging.getLogger(__name__)


class Priority(enum.IntEnum):
    """Most urgent first. Within a priority, jobs run in the order in which they came."""

    KEYSTROKE = 0  # Edits and the requests that a user waits for. Sharing a priority keeps them in order.
    POINTING = 1  # A hover or a jump that had to step aside for a keystroke.
    SYNTAX = 2  # The diagnostics that need no inference.
    REQUESTED = 3  # Hints, colours, symbols, references.
    FOLLOW_UP = 4  # Fetching what an earlier answer had to go without.
    DIAGNOSTICS = 5
    IDLE = 6  # Brief chores.
    SPARE = 7  # Long work that no one is waiting for.


@dataclass(slots=True)
class _Timer:
    due: float
    priority: Priority
    job: Callable[[], None]


class Scheduler:
    """A job that raises `Interrupted` runs again, once the more urgent queues are empty."""

    def __init__(self) -> None:
        self._queues: list[deque[Callable[[], None]]] = [deque() for _ in Priority]
        self._timers: dict[Hashable, _Timer] = {}
        self._changed = threading.Condition()
        self._running = Priority.KEYSTROKE
        # When a more urgent job is due. Kept ready, since the analysis asks at every step.
        self._overtaken_at = math.inf

    def submit(self, priority: Priority, job: Callable[[], None]) -> None:
        with self._changed:
            self._queues[priority].append(job)
            if priority < self._running:
                self._overtaken_at = 0.0
            self._changed.notify()

    def debounce(self, key: Hashable, delay: float, priority: Priority, job: Callable[[], None]) -> None:
        """Submit `job` after `delay` seconds, unless another with this key takes its place."""
        with self._changed:
            self._timers[key] = _Timer(time.monotonic() + delay, priority, job)
            if priority < self._running:
                self._overtaken_at = min(self._overtaken_at, self._timers[key].due)
            self._changed.notify()

    def is_overtaken(self) -> bool:
        """Whether a job that is more urgent than the running one is waiting."""
        return self._overtaken_at != math.inf and self._overtaken_at <= time.monotonic()

    def has_waiting(self, priority: Priority) -> bool:
        return bool(self._queues[priority])

    def run_forever(self) -> None:
        while True:
            job = self._take()
            try:
                job()
            except Interrupted:
                with self._changed:
                    self._queues[self._running].appendleft(job)
            except Exception:
                logger.exception("A job failed")

    def _take(self) -> Callable[[], None]:
        with self._changed:
            while True:
                now = time.monotonic()
                for priority, jobs in zip(Priority, self._queues, strict=True):
                    job = jobs.popleft() if jobs else self._pop_due(priority, now)
                    if job:
                        self._running = priority
                        urgent = (timer.due for timer in self._timers.values() if timer.priority < priority)
                        self._overtaken_at = min(urgent, default=math.inf)
                        return job
                # With no timer left this sleeps for good, so an idle server uses no CPU.
                self._changed.wait(min((timer.due - now for timer in self._timers.values()), default=None))

    def _pop_due(self, priority: Priority, now: float) -> Callable[[], None] | None:
        for key, timer in self._timers.items():
            if timer.priority is priority and timer.due <= now:
                return self._timers.pop(key).job
        return None
