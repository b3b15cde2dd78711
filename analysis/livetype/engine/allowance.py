"""The time that a hurried request gives to running imported files. What is left undone counts as pending."""

from __future__ import annotations

import time
from collections.abc import Callable

from livetype.engine.deadlines import Deadline

# Enough for the imports of an ordinary project. Once it has run out, the project is a large one: requests
# then get only a share of the time that they would wait, and the rest is done along with the diagnostics.
USUAL_SECONDS = 0.8
SHARE_WHEN_BEHIND = 1 / 3


class Allowance:
    def __init__(self) -> None:
        self.shortfalls = 0  # Requests in which it ran out.
        self._is_spent = False
        self._seconds = USUAL_SECONDS

    def renew(self, deadline: Deadline) -> None:
        self.shortfalls += self._is_spent
        self._seconds = USUAL_SECONDS
        if self._is_spent and deadline.until is not None:
            self._seconds = (deadline.until - time.monotonic()) * SHARE_WHEN_BEHIND
        self._is_spent = False

    def spend(self, work: Callable[[float], bool]) -> bool:
        """`work` is given the seconds that are left, and says whether it finished."""
        began = time.thread_time()
        finished = work(self._seconds)
        self._seconds -= time.thread_time() - began
        self._is_spent |= not finished
        return finished
