"""Collect garbage between keystrokes. A full collection takes 100 ms or more, so none may land on one."""

from __future__ import annotations

import gc
import sys

from livetype_server.lsp.scheduler import Priority, Scheduler

# Young collections stay automatic, to bound memory within a long job, and take a millisecond or two.
# The last figure is never reached, which leaves full collections to us.
_THRESHOLDS = (20_000, 1, 2**30)
# Long enough for the request that follows an edit to have come; shorter than any gap between keys.
_BREATH_SECONDS = 0.015
# After this long the user has stopped typing.
_PAUSE_SECONDS = 3.0
# A full collection is worth its time once the heap has grown by this factor.
_GROWTH = 1.05
# A script may edit without ever pausing. People pause long before this many jobs.
_MOST_JOBS_WITHOUT_PAUSE = 1000


class Collector:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._jobs = 0
        self._blocks = 0

    def start(self) -> None:
        """Call once the modules are loaded. They live for good, so no collection need look at them."""
        gc.freeze()
        gc.set_threshold(*_THRESHOLDS)
        gc.enable()
        self._blocks = sys.getallocatedblocks()

    def after_job(self) -> None:
        self._jobs += 1
        if self._jobs >= _MOST_JOBS_WITHOUT_PAUSE:
            self._collect_all()
        self._scheduler.debounce("young garbage", _BREATH_SECONDS, Priority.IDLE, self._collect_young)
        self._scheduler.debounce("all garbage", _PAUSE_SECONDS, Priority.IDLE, self._collect_all)

    def _collect_young(self) -> None:
        gc.collect(1)

    def _collect_all(self) -> None:
        self._jobs = 0
        if sys.getallocatedblocks() > self._blocks * _GROWTH:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
