"""Follow a program through `sys.settrace`, before Python 3.12. It gives way to a debugger or to coverage."""

from __future__ import annotations

import sys
import threading
from opcode import opmap
from time import process_time
from types import FrameType
from typing import Any

from .plans import SamplePoint
from .sampling import Sampler, Watch

# Single lines cannot be switched off. So a function is left alone after this many that bind nothing new,
_IDLE_LINES = 5000
# unless they took so long, as in a training loop, that tracing them costs nothing to speak of.
_SLOW_LINE_SECONDS = 200e-6
_RETURN, _RESUME = opmap["RETURN_VALUE"], opmap.get("RESUME")
_RESUMABLE = 0x20 | 0x80 | 0x200


class Tracer:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._followers: dict[int, _Follower] = {}
        self._spent: dict[int, object] = {}  # Code objects, held so that their ids stay their own.
        self._shell: Any = None
        foreign, spent, begin = sampler.foreign, self._spent, self._begin

        def on_call(frame: FrameType, event: str, argument: object) -> Any:
            """Runs for every call in the process."""
            code = frame.f_code
            if code.co_filename in foreign or id(code) in spent:
                return None
            try:
                return begin(frame)
            except BaseException as error:
                if not sampler.faults.contain(error):
                    raise
                spent[id(code)] = code
                return None

        self._on_call = on_call

    def start(self) -> None:
        if sys.gettrace() is None:
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def stop(self) -> None:
        if self._shell:
            self._shell.events.unregister("pre_execute", self.start)
        if sys.gettrace() is self._on_call:
            threading.settrace(None)  # type: ignore[arg-type,unused-ignore]
            sys.settrace(None)

    def _begin(self, frame: FrameType) -> Any:
        code = frame.f_code
        follower = self._followers.get(id(code))
        if follower is None:
            watch = self._sampler.watch(frame)
            if watch is None:
                if code.co_filename not in self._sampler.foreign:
                    self._spent[id(code)] = code
                return None
            follower = self._followers[id(code)] = _Follower(self._sampler, watch)
            if watch.source.is_cell and self._shell is None:
                # An interrupt or `%debug` ends tracing, and a kernel outlives both.
                self._shell = frame.f_globals["get_ipython"]()
                self._shell.events.register("pre_execute", self.start)
        is_wanted = _is_resumed(frame) or self._sampler.entered(follower.watch, frame)
        if follower.is_done and not is_wanted:
            self._spent[id(code)] = code
        frame.f_locals  # noqa: B018  # See `_Follower.on_event`.
        return None if follower.is_done else follower.on_event


class _Follower:
    """Traces the frames of one code object."""

    def __init__(self, sampler: Sampler, watch: Watch) -> None:
        self._sampler, self.watch = sampler, watch
        self.is_done = not watch.reads_lines or watch.plan.is_spent()
        self._idle_left = _IDLE_LINES
        self._idle_since = process_time()

    def on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        try:
            watch = self.watch
            if event == "line":
                if self._sampler.reached(watch, frame, frame.f_lineno) is None:
                    self._idle_left -= 1
                    if self._idle_left < 0:
                        self._consider_stopping(frame)
            elif event == "exception":
                # An `await` ends with StopIteration. Python 3.9 reports a line that raised once more.
                if argument[0] is not StopIteration and (site := watch.running.get(id(frame))):
                    failed = watch.running[id(frame)] = SamplePoint(site.node, [])
                    failed.lines, failed.visits_left = site.lines, 0
            elif watch.code.co_code[frame.f_lasti] == _RETURN:
                self._sampler.returned(watch, frame, argument)
                if not frame.f_trace_lines:
                    self._sampler.sweep(watch, frame)
        except BaseException as error:
            if not self._sampler.faults.contain(error):
                raise
        # Python writes its copy of the variables back when this returns. A fresh copy keeps nothing alive,
        # and does not undo what another thread has meanwhile assigned to a shared variable.
        frame.f_locals  # noqa: B018
        return frame.f_trace

    def _consider_stopping(self, frame: FrameType) -> None:
        now = process_time()
        is_cheap = now - self._idle_since > _IDLE_LINES * _SLOW_LINE_SECONDS
        if is_cheap and not self.is_done and not self.watch.plan.is_spent():
            self._idle_left, self._idle_since = _IDLE_LINES, now
        else:
            self.is_done = True
            frame.f_trace_lines = False


def _is_resumed(frame: FrameType) -> bool:
    code = frame.f_code
    if not code.co_flags & _RESUMABLE or frame.f_lasti < 0:
        return False
    return tuple(code.co_code[frame.f_lasti : frame.f_lasti + 2]) != (_RESUME, 0)
