"""How long one request may wait, and how it is told to stop. What the clock cuts short is pending."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace


class Interrupted(BaseException):
    """The request was cancelled or must give way. Finished work stays memoised, so a retry is cheap."""


@dataclass(frozen=True, slots=True)
class Deadline:
    # The `time.monotonic()` until which a warm worker is awaited. None waits for every answer,
    # imports included, which is what settles a document.
    until: float | None = None
    should_stop: Callable[[], bool] = lambda: False
    # No hover will follow, so slow guesses are left out. It must be the same for all requests to an analysis.
    only_mistakes: bool = False
    needs_sizes: bool = True  # If classes will do, no entry point is run.

    def for_classes(self) -> Deadline:
        return replace(self, needs_sizes=False)

    def for_at_most(self, seconds: float) -> Deadline:
        """One that also stops after so much computing."""
        stops, end = self.should_stop, time.thread_time() + seconds
        return replace(self, should_stop=lambda: stops() or time.thread_time() >= end)

    def check(self) -> None:
        if self.should_stop():
            raise Interrupted
