"""A queue of questions, and the worker that serves it: started on demand, watched, and replaced.

Whoever finds the worker free writes the next question to it. One thread reads its events, and
another starts it and watches for silence. Neither runs while there is no worker.
"""

from __future__ import annotations

import json
import logging
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from livetype.live.decoding import Answer, Kind
from livetype.live.process import FailedStart, WorkerProcess
from livetype.live.sandbox import Sandbox
from livetype.live.sealing import Seal
from livetype.values.facts import Failed
from livetype.values.recipes import Recipe

_log = logging.getLogger(__name__)

GENERAL, INDEXING = "general", "indexing"
_TICK_SECONDS = 0.05
# The supervisor keeps ticking this long after a reply, so that a burst of questions wakes it once.
_LINGER_SECONDS = 0.5
# A failed optional import is over sooner than this, and should not cost a keystroke its answer.
_BRIEF_LOAD_SECONDS = 0.01
# A load that is over sooner than this would only make the editor's progress item flicker.
_ANNOUNCE_AFTER_SECONDS = 0.2
# The first death may have been somebody else's doing, or an earlier question's.
_MAX_DEATHS = 2
# What kills a starting worker, such as a shortage of memory, often passes. Its questions wait meanwhile.
_PAUSES_AFTER_KILLS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


@dataclass(eq=False, slots=True)
class Inquiry:
    kind: Kind
    recipe: Recipe
    is_urgent: bool = False
    seal: Seal | None = None  # How its reply is stored. None keeps it off the disk.
    is_owed: bool = False  # Somebody was told `Pending`, and must hear when the answer comes.
    deaths: int = 0
    answer: Answer | None = None
    answered: threading.Event = field(default_factory=threading.Event)


class Listener(Protocol):
    """Called from the queue's threads, with no lock held."""

    def replied(self, question: Inquiry, reply: str) -> None: ...

    def failed(self, question: Inquiry, failure: Failed, loading: str) -> None:
        """`loading` is the module whose import was under way, if any."""

    def started(self, guards: dict[str, str]) -> None: ...

    def loading(self, package: str, has_started: bool) -> None: ...


class WorkerQueue(Protocol):
    """What an oracle needs of a queue, which may be in another process."""

    @property
    def pid(self) -> int | None: ...

    @property
    def is_warm(self) -> bool: ...

    def submit(self, question: Inquiry) -> None: ...

    def hurry(self, question: Inquiry) -> None: ...

    def close(self) -> None: ...


@dataclass(slots=True)
class _Shift:
    """The state of one worker process."""

    process: WorkerProcess
    heard_at: float
    is_ready: bool = False
    is_over: bool = False
    is_busy: bool = False  # It may still be at work on a question that has been given up.
    question: Inquiry | None = None
    loading: str | None = None
    loading_since: float = 0.0
    time_loading: float = 0.0  # What it would cost to replace this worker.
    silence: tuple[float, float] = (0.0, 0.0)  # A `heard_at`, and its processor time soon after.
    given_up_at: float | None = None
    failed_start: FailedStart | None = None


class LocalQueue:
    def __init__(self, sandbox: Sandbox, listener: Listener, *, is_disposable: bool = False) -> None:
        """A disposable queue uses a new worker, at low priority, for each question."""
        self._sandbox = sandbox
        self._limits = sandbox.limits
        self._listener = listener
        self._is_disposable = is_disposable
        self._changed = threading.Condition()
        self._urgent: deque[Inquiry] = deque()
        self._background: deque[Inquiry] = deque()
        self._supervisor: threading.Thread | None = None
        self._shift: _Shift | None = None
        self._is_parked = False
        self._is_closed = False
        self._announced: str | None = None

    @classmethod
    def named(cls, name: str, sandbox: Sandbox, listener: Listener) -> LocalQueue:
        return cls(sandbox, listener, is_disposable=name == INDEXING)

    @property
    def pid(self) -> int | None:
        shift = self._shift
        return None if shift is None else shift.process.pid

    @property
    def is_warm(self) -> bool:
        """Whether an answer can be expected within a keystroke."""
        shift = self._shift
        if shift is None or not shift.is_ready or shift.is_over or shift.given_up_at is not None:
            return False
        is_loading = (
            shift.loading is not None and time.monotonic() - shift.loading_since > _BRIEF_LOAD_SECONDS
        )
        return not is_loading and not self._is_disposable

    def submit(self, question: Inquiry) -> None:
        with self._changed:
            (self._urgent if question.is_urgent else self._background).append(question)
            if self._supervisor is None:
                self._supervisor = threading.Thread(
                    target=self._supervise, name="livetype-queue", daemon=True
                )
                self._supervisor.start()
            self._dispatch()

    def hurry(self, question: Inquiry) -> None:
        """Move a queued question ahead of the background ones."""
        with self._changed:
            question.is_urgent = True
            if question in self._background:
                self._background.remove(question)
                self._urgent.append(question)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            supervisor = self._supervisor
            self._changed.notify()
        if supervisor is not None:
            supervisor.join()

    def _dispatch(self) -> None:
        shift, queue = self._shift, self._urgent or self._background
        if shift is None or not queue or not shift.is_ready or shift.is_busy or shift.is_over:
            return
        shift.question, shift.is_busy, shift.heard_at = queue.popleft(), True, time.monotonic()
        try:
            shift.process.ask(shift.question.kind, shift.question.recipe)
        except Exception:  # It counts as the worker's death.
            _log.exception("Could not write a question")
            shift.is_over = True
        if self._is_parked:
            self._changed.notify()

    def _supervise(self) -> None:
        failures: list[FailedStart] = []  # Since a worker last started.
        while True:
            kills = sum(each.was_killed for each in failures)
            is_hopeless = len(failures) - kills >= _MAX_DEATHS or kills > len(_PAUSES_AFTER_KILLS)
            with self._changed:
                if kills and not is_hopeless:
                    self._changed.wait_for(lambda: self._is_closed, _PAUSES_AFTER_KILLS[kills - 1])
                if self._is_closed or is_hopeless or not (self._urgent or self._background):
                    abandoned = [*self._urgent, *self._background]
                    self._urgent.clear()
                    self._background.clear()
                    self._supervisor = None
                    break
            try:
                failure = self._run_worker()
            except OSError as error:
                failure = FailedStart(str(error))
            except Exception as error:  # Whoever asked would otherwise wait for ever.
                _log.exception("Could not supervise a worker")
                failure = FailedStart(f"livetype itself failed, with {error!r}.")
            failures = [*failures, failure] if failure else []
        for question in abandoned:
            self._fail(question, Failed("unavailable", failures[-1].reason if failures else ""))

    def _run_worker(self) -> FailedStart | None:
        process = WorkerProcess(self._sandbox, is_background=self._is_disposable)
        shift = self._shift = _Shift(process, time.monotonic())
        reader = threading.Thread(target=self._read, args=(shift,), name="livetype-reader", daemon=True)
        try:
            reader.start()
            while self._keep_watch(shift):
                self._announce(shift)
                self._judge_silence(shift)
            return None if shift.is_ready or self._is_closed else shift.failed_start or process.failed_start()
        finally:
            self._end_shift(shift)
            if reader.is_alive():
                reader.join(_LINGER_SECONDS)
            self._announce(shift)

    def _end_shift(self, shift: _Shift) -> None:
        with self._changed:
            shift.is_over = True
            question, shift.question = shift.question, None
            if question is not None:
                question.deaths += 1
                if question.deaths < _MAX_DEATHS:
                    self._urgent.appendleft(question)
        try:
            shift.process.end()
        finally:
            self._shift = None
            if question is not None and question.deaths >= _MAX_DEATHS:
                self._fail(question, Failed("crashed", "The worker died"), shift.loading or "")

    def _keep_watch(self, shift: _Shift) -> bool:
        """Wait for the next tick. False when this worker should go."""
        with self._changed:
            if not shift.is_over and not self._is_closed:
                quiet = time.monotonic() - shift.heard_at
                is_idle = shift.is_ready and not shift.is_busy
                stay = max(self._limits.idle_seconds, self._limits.idle_loads * shift.time_loading)
                if is_idle and quiet >= stay:
                    shift.is_over = True
                    return False
                self._is_parked = is_idle and quiet > _LINGER_SECONDS
                self._changed.wait(stay - quiet if self._is_parked else _TICK_SECONDS)
                self._is_parked = False
            return not shift.is_over and not self._is_closed

    def _announce(self, shift: _Shift) -> None:
        question, module = shift.question, shift.loading
        if question is None or module is None or self._is_disposable:
            if self._announced is not None:
                self._listener.loading(self._announced, False)
                self._announced = None
        elif self._announced is None and time.monotonic() - shift.loading_since > _ANNOUNCE_AFTER_SECONDS:
            # A warm-up names no module.
            self._announced = module.partition(".")[0] or max(question.recipe.packages, default="Python")
            self._listener.loading(self._announced, True)

    def _judge_silence(self, shift: _Shift) -> None:
        """A busy worker reports many times a second, unless compiled code is holding its interpreter."""
        now, heard_at, limits = time.monotonic(), shift.heard_at, self._limits
        given_up_at = shift.given_up_at
        if given_up_at is not None:
            # It may yet come back, which is worth as long a wait as loading a new one would be.
            if now - given_up_at > max(shift.time_loading, _LINGER_SECONDS):
                shift.process.kill()
        elif not shift.is_ready:
            if now - heard_at > limits.load_seconds:
                shift.failed_start = FailedStart("It hangs as it starts.")
                shift.process.kill()
        elif shift.is_busy and now - heard_at > _TICK_SECONDS:
            used = shift.process.processor_seconds()
            if used is not None and shift.silence[0] != heard_at:
                shift.silence = (heard_at, used)
            spent = now - heard_at if used is None else used - shift.silence[1]
            processor_cap, wall_cap = limits.call_seconds, limits.stall_seconds
            if shift.loading is not None:
                processor_cap = wall_cap = limits.load_seconds
            if spent > processor_cap or now - heard_at > wall_cap:
                self._give_up(shift, heard_at)

    def _give_up(self, shift: _Shift, heard_at: float) -> None:
        with self._changed:
            if shift.question is None or shift.heard_at != heard_at:
                return
            question, shift.question, shift.given_up_at = shift.question, None, time.monotonic()
            loading = shift.loading or ""
        self._fail(question, Failed("timeout", "It took too long"), loading)

    def _fail(self, question: Inquiry, failure: Failed, loading: str = "") -> None:
        try:
            self._listener.failed(question, failure, loading)
        except Exception:  # Other questions still depend on this thread.
            _log.exception("Could not report a failure")

    def _read(self, shift: _Shift) -> None:
        try:
            for event, text in shift.process.events():
                self._hear(shift, event, text)
        except Exception:  # It counts as the worker's death.
            _log.exception("Could not read a worker's events")
        finally:
            with self._changed:
                shift.is_over = True
                self._changed.notify()

    def _hear(self, shift: _Shift, event: str, text: str) -> None:
        now = shift.heard_at = time.monotonic()
        if event in ("reply", "last-reply"):
            self._take_reply(shift, text, is_last=event == "last-reply" or self._is_disposable)
        elif event == "loading":
            shift.loading_since, shift.loading = now, text
        elif event == "loaded":
            shift.time_loading, shift.loading = shift.time_loading + now - shift.loading_since, None
        elif event == "overrun":
            self._give_up(shift, now)
        elif event == "ready":
            self._listener.started(json.loads(text))
            with self._changed:
                shift.is_ready = True
                self._dispatch()

    def _take_reply(self, shift: _Shift, reply: str, *, is_last: bool) -> None:
        with self._changed:
            question, shift.question = shift.question, None
            shift.is_busy, shift.loading, shift.given_up_at = False, None, None
            if is_last:
                shift.is_over = True
                self._changed.notify()
            self._dispatch()
        if question is not None:
            try:
                self._listener.replied(question, reply)
            except Exception as error:
                _log.exception("Could not take a worker's reply")
                self._fail(question, Failed("crashed", repr(error)))
