"""The time cap on a library call. Until `start` is called, as in `livetype.resolve`, it does nothing.

It counts processor time, so a busy machine does not change answers. A call that waits instead of
computing is noticed by the processor time that it does not use.
"""

from __future__ import annotations

import _thread
import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

# How late an overrun may be noticed.
_TICK_SECONDS = 0.05
# The watcher outlasts a request by this many ticks, so that a burst of requests wakes it once.
_LINGER_TICKS = 10
# Any thread that wants the processor gets more than this of it, even on an overloaded machine.
_SIGN_OF_LIFE_SECONDS = 0.01
_INTERRUPT = getattr(signal, "SIGUSR1", signal.SIGINT)


class Overrun(BaseException):
    """The call has had its time. Not an `Exception`, so that libraries let it through."""


class Watcher:
    """Interrupts the main thread when it overruns, and tells `report` what that thread is doing.

    The events are `loading` (with what is loaded), `loaded`, `alive` and `overrun`.
    """

    def __init__(
        self,
        call_seconds: float,
        load_seconds: float,
        stall_seconds: float,
        report: Callable[[str, str], None],
    ) -> None:
        self._call_caps = (call_seconds, call_seconds)
        self._load_caps = (load_seconds, stall_seconds)
        self._report = report
        self._main = threading.get_ident()
        self._awake = threading.Event()
        self._checking = threading.Lock()
        self._armed = False
        self._is_exempt = False
        self._began = 0.0  # Processor time at the start of the present call or load.
        self._progress = (0.0, 0.0)  # Processor and wall time when the former last moved.
        self.overran = False
        self.time_exempt = 0.0  # All the processor time that loading has taken.

    def begin(self) -> None:
        """Start timing a request."""
        self.overran = self._is_exempt = False
        self.restart()
        self._armed = True
        if not self._awake.is_set():
            self._awake.set()

    def end(self) -> None:
        self._armed = False
        with self._checking:  # A verdict on this request must not land on the next.
            pass

    def restart(self) -> None:
        if self._is_exempt:
            return
        if self.overran:  # Something swallowed the interruption.
            raise Overrun
        self._measure_from(0.0)

    @contextlib.contextmanager
    def exempt(self, what: str) -> Iterator[None]:
        if not self._armed or self._is_exempt or threading.get_ident() != self._main:
            yield
            return
        spent = time.process_time() - self._began
        self._is_exempt = True
        self._measure_from(0.0)
        self._report("loading", what)
        try:
            yield
        finally:
            self.time_exempt += time.process_time() - self._began
            self._measure_from(spent)
            self._is_exempt = False
            self._report("loaded", "")

    def _measure_from(self, spent: float) -> None:
        now = time.process_time()
        self._began, self._progress = now - spent, (now, time.monotonic())

    def interrupted(self, *_: object) -> None:
        if self._armed and self.overran:
            raise Overrun

    def watch(self) -> None:
        idle_ticks = 0
        while self._awake.wait():
            time.sleep(_TICK_SECONDS)
            idle_ticks = 0 if self._armed else idle_ticks + 1
            with self._checking:
                if self._armed:
                    self._check()
            if idle_ticks > _LINGER_TICKS:
                self._awake.clear()
                if self._armed:
                    self._awake.set()

    def _check(self) -> None:
        if not self.overran and not self._is_overdue():
            self._report("alive", "")
            return
        self.overran = True
        self._report("overrun", "")
        if hasattr(signal, "pthread_kill"):  # A real signal also ends a sleep or a wait for a lock.
            signal.pthread_kill(self._main, _INTERRUPT)
        else:
            _thread.interrupt_main()

    def _is_overdue(self) -> bool:
        processor_cap, stall_cap = self._load_caps if self._is_exempt else self._call_caps
        processor, wall = time.process_time(), time.monotonic()
        last_processor, last_wall = self._progress
        # The watcher's own ticks use a little, which must not pass for progress in a long stall.
        if processor - last_processor > _SIGN_OF_LIFE_SECONDS * max(1.0, wall - last_wall):
            self._progress = (processor, wall)
        return processor - self._began > processor_cap or wall - self._progress[1] > stall_cap


_watcher: Watcher | None = None


def start(watcher: Watcher) -> None:
    """Put `watcher` in charge of this process. Call it from the main thread."""
    global _watcher
    _watcher = watcher
    signal.signal(_INTERRUPT, watcher.interrupted)
    threading.Thread(target=watcher.watch, name="livetype-clock", daemon=True).start()


def restart() -> None:
    """Give the next library call the whole allowance."""
    if _watcher is not None:
        _watcher.restart()


def time_in_calls() -> float:
    """The processor time that this process has used, less that of all exempt work."""
    return time.process_time() - (0.0 if _watcher is None else _watcher.time_exempt)


@contextlib.contextmanager
def exempt(what: str = "") -> Iterator[None]:
    """Work done once, such as an import or a warm-up, which has its own, far longer allowance."""
    with contextlib.nullcontext() if _watcher is None else _watcher.exempt(what):
        yield
