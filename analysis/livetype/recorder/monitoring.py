"""Follow a program through `sys.monitoring`, from Python 3.12. Each event is switched off once spent."""

from __future__ import annotations

import sys
from types import CodeType, FrameType
from typing import Any

from .plans import EXIT, MAX_WAITS, SamplePoint
from .sampling import Sampler, Watch

# The others are reserved for debuggers, coverage, profilers and optimisers.
_TOOL_IDS = (4, 3)
# A line stays on for so many passes after its site has run, since switching it on again costs as much.
_IDLE_PASSES = 30


class _Switches:
    """Which of a code object's events are off. A return counts as `EXIT`."""

    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self.off: set[int] = set()
        self.passes_left: dict[int, int] = {}  # For each line at which a site that is not spent is read.

    def turn_off(self, line: int) -> bool:
        if self.passes_left.get(line):
            self.passes_left[line] -= 1
            return False
        for site in list(self.watch.running.values()):
            # Another call of this code is about to need it, unless that has ended unseen.
            if line in site.read_at and site.visits_left > 0 and site.waits < MAX_WAITS:
                site.waits += 1
                return False
        self.off.add(line)
        return True


class Monitor:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self._api: Any = vars(sys)["monitoring"]
        self._tool = next(each for each in _TOOL_IDS if self._api.get_tool(each) is None)
        self._local_events = self._api.events.LINE | self._api.events.PY_RETURN
        self._switches: dict[int, _Switches] = {}

    def start(self) -> None:
        api, events = self._api, self._api.events
        api.use_tool_id(self._tool, "livetype")
        for event, callback in self._callbacks().items():
            api.register_callback(self._tool, event, callback)
        api.set_events(self._tool, events.PY_START | events.RAISE)

    def stop(self) -> None:
        self._api.set_events(self._tool, 0)
        for switches in self._switches.values():
            self._api.set_local_events(self._tool, switches.watch.code, 0)
        for event in self._callbacks():
            self._api.register_callback(self._tool, event, None)
        self._api.free_tool_id(self._tool)

    def _callbacks(self) -> dict[int, object]:
        events = self._api.events
        return {
            events.PY_START: self._on_start,
            events.LINE: self._on_line,
            events.PY_RETURN: self._on_return,
            events.RAISE: self._on_raise,
        }

    def _on_start(self, code: CodeType, offset: int) -> object:
        try:
            if code.co_filename not in self._sampler.foreign:
                frame = sys._getframe(1)
                switches = self._switches.get(id(code)) or self._watch(frame)
                if switches and self._sampler.entered(switches.watch, frame):
                    return None
        except BaseException as error:
            if not self._sampler.faults.contain(error):
                raise
        return self._api.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        try:
            switches = self._switches[id(code)]
            if site := self._sampler.reached(switches.watch, sys._getframe(1), line):
                self._start_site(switches, site)
                return None
            if not switches.turn_off(line):
                return None
        except BaseException as error:
            if not self._sampler.faults.contain(error):
                raise
            return None  # The site that failed has used up a visit.
        return self._api.DISABLE

    def _on_return(self, code: CodeType, offset: int, value: object) -> object:
        try:
            switches = self._switches[id(code)]
            if self._sampler.returned(switches.watch, sys._getframe(1), value) or not switches.turn_off(EXIT):
                return None
        except BaseException as error:
            if not self._sampler.faults.contain(error):
                raise
        return self._api.DISABLE

    def _on_raise(self, code: CodeType, offset: int, error: BaseException) -> None:
        if (switches := self._switches.get(id(code))) and switches.watch.running:
            switches.watch.running.pop(id(sys._getframe(1)), None)

    def _watch(self, frame: FrameType) -> _Switches | None:
        watch = self._sampler.watch(frame)
        if watch is None:
            return None
        switches = self._switches[id(watch.code)] = _Switches(watch)
        if watch.reads_lines:
            self._api.set_local_events(self._tool, watch.code, self._local_events)
        return switches

    def _start_site(self, switches: _Switches, site: SamplePoint) -> None:
        """In a branch that is seldom taken, the line after it may be off already."""
        switches.passes_left.update(dict.fromkeys(site.read_at, _IDLE_PASSES if site.visits_left > 1 else 0))
        if not switches.off.isdisjoint(site.read_at):
            switches.off.clear()
            self._api.set_local_events(self._tool, switches.watch.code, 0)
            self._api.set_local_events(self._tool, switches.watch.code, self._local_events)
