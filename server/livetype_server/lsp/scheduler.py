"""Run jobs on the one analysis thread, by priority. Knows nothing of what they do."""

from __future__ import annotations

import enum
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from livetype.engine.deadlines import Interrupted

logger = logging.getLogger(__name__)


class Priority(enum.IntEnum):
    """Most urgent first. Within a lane, jobs run in the order in which they came."""

    KEYSTROKE = 0  # Edits and the requests that a user waits for. Sharing a lane keeps them in order.
    REQUESTED = 1  # Hints, symbols, references.
    FOLLOW_UP = 2  # Fetching what an earlier answer had to go without.
    DIAGNOSTICS = 3
    IDLE = 4  # Brief chores.
    SPARE = 5  # Long work that no one is waiting for.


@dataclass(slots=True)
class _Timer:
    due: float
    lane: Priority
    job: Callable[[], None]


class Scheduler:
    """A job that raises `Interrupted` runs again, once the more urgent lanes are empty."""

    def __init__(self) -> None:
        self._lanes: list[deque[Callable[[], None]]] = [deque() for _ in Priority]
        self._timers: dict[Hashable, _Timer] = {}
        self._changed = threading.Condition()
        self._running = Priority.KEYSTROKE
        # A more urgent job is waiting. A plain attribute, since the analysis reads it at every step.
        self.overtaken = False

    def submit(self, lane: Priority, job: Callable[[], None]) -> None:
        with self._changed:
            self._lanes[lane].append(job)
            self.overtaken |= lane < self._running
            self._changed.notify()

    def debounce(self, key: Hashable, delay: float, lane: Priority, job: Callable[[], None]) -> None:
        """Submit `job` after `delay` seconds, unless another with this key takes its place."""
        with self._changed:
            self._timers[key] = _Timer(time.monotonic() + delay, lane, job)
            self._changed.notify()

    def has_other_work(self) -> bool:
        """Like `overtaken`, but a timer that is due counts too."""
        with self._changed:
            now = time.monotonic()
            return self.overtaken or any(timer.due <= now for timer in self._timers.values())

    def run_forever(self) -> None:
        while True:
            job = self._take()
            try:
                job()
            except Interrupted:
                with self._changed:
                    self._lanes[self._running].appendleft(job)
            except Exception:
                logger.exception("A job failed")

    def _take(self) -> Callable[[], None]:
        with self._changed:
            while True:
                now = time.monotonic()
                for lane, jobs in zip(Priority, self._lanes, strict=True):
                    job = jobs.popleft() if jobs else self._pop_due(lane, now)
                    if job:
                        self._running, self.overtaken = lane, False
                        return job
                # With no timer left this sleeps for good, so an idle server uses no CPU.
                self._changed.wait(min((timer.due - now for timer in self._timers.values()), default=None))

    def _pop_due(self, lane: Priority, now: float) -> Callable[[], None] | None:
        for key, timer in self._timers.items():
            if timer.lane is lane and timer.due <= now:
                return self._timers.pop(key).job
        return None
