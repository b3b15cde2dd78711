"""A long sequence of traces, indexed by cell, so that changing one step costs only what depends on it."""

from __future__ import annotations

import operator
from bisect import bisect_left, bisect_right, insort
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, count
from typing import Any, Generic, TypeVar

from livetype.engine.store import Cells, Key
from livetype.engine.traces import Trace

Step = TypeVar("Step", bound=Hashable)


def _shared_length(first: Iterable[object], second: Iterable[object], limit: int) -> int:
    return min(next(compress(count(), map(operator.is_not, first, second)), limit), limit)


class Timeline(Generic[Step]):
    def __init__(self) -> None:
        self.steps: Sequence[Step] = ()
        self.positions: dict[Step, int] = {}
        self.traces: dict[Step, Trace] = {}
        self.final: Cells = {}
        self.stale: set[Step] = set()  # New, or readers of something that has changed.
        self.changes: Cells = {}  # What `final` held, where it may have changed since `take_changes`.
        # Each list is in the order of the steps.
        self._writers: dict[Key, list[Step]] = {}
        self._readers: dict[Key, list[Step]] = {}

    def reorder(self, steps: Sequence[Step]) -> set[Step]:
        """Take a new sequence. Returns the steps that left it, or that may have moved."""
        old = self.steps
        if steps is old:
            return set()
        shortest = min(len(old), len(steps))
        head = _shared_length(old, steps, shortest)
        tail = _shared_length(reversed(old), reversed(steps), shortest - head)
        gone, added = old[head : len(old) - tail], steps[head : len(steps) - tail]
        self._forget(gone)
        if len(gone) == len(added):
            self.positions.update(zip(added, count(head)))
        else:
            self.positions = dict(zip(steps, count()))
        self.steps = steps
        self.stale.update(added)
        return set(gone)

    def _forget(self, gone: Sequence[Step]) -> None:
        for step in gone:
            if (trace := self.traces.pop(step, None)) is not None:
                self._unlist(step, trace)
                self._spread(step, trace.writes)
        for step in gone:
            del self.positions[step]
        self.stale.difference_update(gone)

    def read_before(self, key: Key, position: int) -> Any:
        """What stale steps wrote is left out."""
        writers = self._writers.get(key, ())
        index = bisect_left(writers, position, key=self.positions.__getitem__) if writers else 0
        while index and writers[index - 1] in self.stale:
            index -= 1
        return self.traces[writers[index - 1]].writes[key] if index else None

    def readers_of(self, key: Key) -> Sequence[Step]:
        return self._readers.get(key, ())

    def writers_of(self, key: Key) -> Sequence[Step]:
        return self._writers.get(key, ())

    def keys_read(self) -> Iterable[Key]:
        return self._readers

    def take_changes(self) -> list[Key]:
        """The cells whose final value has changed since this was last asked."""
        changes, self.changes = self.changes, {}
        return [key for key, before in changes.items() if self.final.get(key) != before]

    def readers_after(self, step: Step, key: Key) -> Sequence[Step]:
        """Those that see what the step leaves in the cell. The next write hides it from all that follow."""
        readers = self._readers.get(key)
        if not readers:
            return ()
        place, position = self.positions.__getitem__, self.positions[step]
        writers = self._writers.get(key, ())
        following = bisect_right(writers, position, key=place)
        end = (
            bisect_right(readers, place(writers[following]), key=place) if following < len(writers) else None
        )
        return readers[bisect_right(readers, position, key=place) : end]

    def record(self, step: Step, trace: Trace) -> list[Step]:
        """Returns the later steps that this has made stale."""
        old = self.traces.get(step)
        changed: Iterable[Key] = trace.writes
        if old is not None:
            self._unlist(step, old)
            changed = {key for key, _ in old.writes.items() ^ trace.writes.items()}
        self.traces[step] = trace
        for table, keys in ((self._readers, trace.reads), (self._writers, trace.writes)):
            for key in keys:
                insort(table.setdefault(key, []), step, key=self.positions.__getitem__)
        return self._spread(step, changed)

    def _unlist(self, step: Step, trace: Trace) -> None:
        position = self.positions[step]
        for table, keys in ((self._readers, trace.reads), (self._writers, trace.writes)):
            for key in keys:
                listed = table[key]
                del listed[bisect_left(listed, position, key=self.positions.__getitem__)]
                if not listed:
                    del table[key]

    def _spread(self, step: Step, changed: Iterable[Key]) -> list[Step]:
        affected: list[Step] = []
        for key in changed:
            self.changes.setdefault(key, self.final.get(key))
            if writers := self._writers.get(key):
                self.final[key] = self.traces[writers[-1]].writes[key]
            else:
                self.final.pop(key, None)
            for reader in self.readers_after(step, key):
                if reader not in self.stale:
                    self.stale.add(reader)
                    affected.append(reader)
        return affected
