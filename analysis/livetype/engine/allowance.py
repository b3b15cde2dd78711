"""The time that a hurried request gives to work in other files. What is left undone counts as pending."""

from __future__ import annotations

import time

from livetype.engine.patience import Patience

# Enough for the imports of an ordinary project. Once it has run out, the project is a large one: requests
# then get only a share of the time that they would wait, and the rest is done along with the diagnostics.
USUAL_SECONDS = 0.8
SHARE_WHEN_BEHIND = 1 / 3


class Allowance:
    def __init__(self) -> None:
        self.shortfalls = 0  # Requests in which it ran out.
        self._is_spent = False
        self._seconds = USUAL_SECONDS

    def renew(self, patience: Patience) -> None:
        self.shortfalls += self._is_spent
        self._seconds = USUAL_SECONDS
        if self._is_spent and patience.deadline is not None:
            self._seconds = (patience.deadline - time.monotonic()) * SHARE_WHEN_BEHIND
        self._is_spent = False

    def limited(self, patience: Patience) -> tuple[Patience, float]:
        """A patience that also stops when the allowance is spent, and the time to pass to `charge`."""
        began, stops = time.thread_time(), patience.should_stop
        end = began + self._seconds
        return Patience(patience.deadline, lambda: stops() or time.thread_time() >= end), began

    def charge(self, began: float, *, finished: bool) -> None:
        self._seconds -= time.thread_time() - began
        self._is_spent |= not finished
