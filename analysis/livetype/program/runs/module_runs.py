"""A workspace module's run. After an edit, only what it touched runs again.

The module that a question is about runs from top to bottom. Of a module that is only imported, a read
runs just the chunks that may write the cell: statements in their order, and each definition by itself.
"""

from __future__ import annotations

import heapq
import itertools
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from livetype.engine.store import Key
from livetype.engine.timeline import Timeline
from livetype.engine.traces import Memo, Trace
from livetype.index.contributors import Contributors, Maker
from livetype.interp import budgets, cells, statements
from livetype.syntax.chunks import Chunk
from livetype.syntax.paths import top_chunk
from livetype.syntax.tree import Tree
from livetype.types.frames import module_frame
from livetype.values.kinds import Address, Frame

if TYPE_CHECKING:
    from livetype.program.program import Program
    from livetype.program.states import State

# Pruning belongs after diagnostics, off a keystroke's path; it is done here only if they never come.
PRUNING_SLACK = 8
MAX_ENTRIES = 500  # The traces of calls on top of a module that are kept, beyond one for each of its chunks.


class ModuleRun:
    def __init__(self, program: Program, tree: Tree) -> None:
        self.program = program
        self.tree = tree
        self.frame = module_frame(tree)
        self.memo = Memo()
        self.timeline: Timeline[Chunk] = Timeline()
        self.revision = 0  # The project's, when this was last needed.
        self.states: dict[object, State] = {}  # What has been run on top of this state.
        self.entries: dict[object, Trace] = {}  # Their traces, which outlive an edit.
        self.awaiting: set[Chunk] = set()  # Those that rest on answers to come.
        # Those checked since the last change. They are not invalidated again, so that cycles come to rest.
        self.recent: set[Chunk] = set()
        self._overlooked: set[Chunk] = set()  # Spared for being recent. A whole run checks them.
        self.has_ended = False
        self._is_whole = False  # Once a question has been about it.
        self._under_way: list[Chunk] = []
        self._contributors: Contributors | None = None
        self._makers: dict[object, Maker] = {}
        self._origins: dict[Chunk, tuple[str, int]] = {}
        self._origins_in_use: set[tuple[str, int]] = set()

    @property
    def is_edited(self) -> bool:
        return self.timeline.steps is not self.tree.body

    @property
    def pending(self) -> bool:
        timeline = self.timeline
        return any(timeline.traces[each].pending for each in self.awaiting - timeline.stale)

    @property
    def contributors(self) -> Contributors:
        if self._contributors is None:
            self._contributors = Contributors(self.timeline.steps)
        return self._contributors

    def take_text(self) -> None:
        if self.is_edited:
            gone = self.timeline.reorder(self.tree.body)
            self._origins_in_use -= {self._origins.pop(each) for each in gone if each in self._origins}
            self.awaiting -= gone
            self._overlooked -= gone
            self._contributors = None

    def complete(self) -> None:
        """Run the whole module, in order."""
        timeline = self.timeline
        if not self._is_whole:
            self._is_whole, self._makers = True, {}
            timeline.stale.update(timeline.readers_of((self.frame, cells.IMPORTED)))
        self.take_text()
        timeline.stale |= self._overlooked
        self._overlooked = set()
        if self.has_ended and not timeline.stale and not timeline.changes:
            return
        try:
            self._run_in_order()
        finally:
            self.program.modules.forget_recent()
            self.program.modules.spread_staleness(self, timeline.stale)
        self._run_in_order()  # Those that the change came back to, by way of other modules.
        self.program.modules.spread_staleness(self, ())
        self.has_ended = True
        self.prune(slack=PRUNING_SLACK)

    def _run_in_order(self) -> None:
        timeline = self.timeline
        queue = sorted(timeline.positions[chunk] for chunk in timeline.stale)
        while queue:
            chunk = timeline.steps[heapq.heappop(queue)]
            if chunk in timeline.stale:
                for affected in self._check(chunk, is_in_turn=True):
                    heapq.heappush(queue, timeline.positions[affected])

    def invalidate(self, chunks: Iterable[Chunk]) -> list[Chunk]:
        """Returns those that have become stale."""
        stale = self.timeline.stale
        invalidated = [each for each in chunks if each not in stale]
        self._overlooked.update(each for each in invalidated if each in self.recent)
        invalidated = [each for each in invalidated if each not in self.recent]
        stale.update(invalidated)
        return invalidated

    def _check(self, chunk: Chunk, *, is_in_turn: bool) -> list[Chunk]:
        """Run it, unless its trace still holds. Returns the chunks that this makes stale."""
        timeline, affected = self.timeline, []
        self.program.deadline.check()
        cx = self.program.interpreter(self.frame, self.memo, partial(self._read_for, chunk, is_in_turn))
        trace = timeline.traces.get(chunk)
        self._under_way.append(chunk)
        try:
            if trace is None or not cx.recorder.is_current(trace):
                budgets.limit(cx)
                trace = statements.run_chunk(cx, chunk)
                trace.drop_idle_writes()
                affected = timeline.record(chunk, trace)
                self._note(chunk, trace)
        finally:
            self._under_way.pop()
        timeline.stale.discard(chunk)
        self.recent.add(chunk)
        return affected

    def _note(self, chunk: Chunk, trace: Trace) -> None:
        (self.awaiting.discard if trace.epoch is None else self.awaiting.add)(chunk)
        if not self._is_whole:
            maker = Maker.of(chunk)
            for owner, _ in trace.writes:
                self._makers.setdefault(owner, maker)

    def origin(self, chunk: Chunk) -> tuple[str, int] | None:
        """Tells what a definition makes from what others do, in whichever order they run."""
        if chunk.defines and chunk not in self._origins:
            origins = zip(itertools.repeat(chunk.defines), itertools.count())
            self._origins[chunk] = next(each for each in origins if each not in self._origins_in_use)
            self._origins_in_use.add(self._origins[chunk])
        return self._origins.get(chunk)

    def _read_for(self, chunk: Chunk, is_in_turn: bool, key: Key) -> Any:
        if key[1] is cells.ORIGIN:
            return self.origin(chunk)
        if key[1] is cells.IMPORTED:
            return None if self._is_whole else cells.SET
        position = self.timeline.positions[chunk]
        value = self.timeline.read_before(key, position) if is_in_turn else self.own_cell(key, position)
        return self.program.read_foreign(key, self.tree) if value is None else value

    def read(self, key: Key) -> Any:
        """For code that runs after the module has."""
        value = self.own_cell(key) if self.timeline.stale else self.timeline.final.get(key)
        return self.program.read_foreign(key, self.tree) if value is None else value

    def own_cell(self, key: Key, position: int | None = None) -> Any:
        """As it is ahead of the position, or else at the end. In a cycle, what is under way is left out."""
        timeline = self.timeline
        end = len(timeline.steps) if position is None else position
        while wanted := self.next_needed(key, end):
            self._settle(wanted)
        return timeline.read_before(key, end)

    def left_in(self, key: Key, ways: set[str]) -> Any:
        """What it puts in another module's cell, by code that uses one of those names."""
        for chunk in self.contributors.using(ways) if self.timeline.stale else ():
            if chunk in self.timeline.stale and self._may_start(chunk):
                self._settle(chunk)
        return self.own_cell(key)

    def next_needed(self, key: Key, end: int) -> Chunk | None:
        """The next chunk that must be checked before the cell can be read."""
        timeline = self.timeline
        if not timeline.stale:
            return None
        for chunk in itertools.chain(self._may_write(key), timeline.writers_of(key)):
            if chunk in timeline.stale and timeline.positions[chunk] < end and self._may_start(chunk):
                return chunk
        return None

    def _may_write(self, key: Key) -> Sequence[Chunk]:
        owner, name = key
        if owner is self.frame:
            if cells.is_variable(name):
                return self.contributors.of_variable(name)
            if name is cells.STARS:
                return self.contributors.star_imports
            return self.timeline.steps if cells.is_registry(name) else ()
        if owner.home is not self.tree:
            return ()
        if (
            owner not in self._makers
        ):  # A context from before an edit may hold a class that has not run since.
            is_class = isinstance(owner, Frame) and owner.kind == "class"
            return self.contributors.of_variable(owner.name.partition(".")[0]) if is_class else ()
        if isinstance(owner, Address):
            return self.contributors.of_object(self._makers[owner])
        return self.contributors.of_part(self._makers[owner], name)

    def _may_start(self, chunk: Chunk) -> bool:
        """A statement waits for those before it."""
        positions = self.timeline.positions
        return chunk not in self._under_way and (
            bool(chunk.defines)
            or all(each.defines or positions[each] > positions[chunk] for each in self._under_way)
        )

    def run_statements(self) -> None:
        if self.timeline.stale and (last := self.contributors.statements[-1:]) and self._may_start(*last):
            self._settle(*last)

    def _settle(self, last: Chunk) -> None:
        timeline = self.timeline
        for chunk in [last] if last.defines else self.contributors.statements:
            if chunk in timeline.stale:
                affected = self._check(chunk, is_in_turn=False)
                timeline.stale.difference_update(affected)
                self.program.modules.spread_staleness(self, self.invalidate(affected))
            if chunk is last:
                break

    def prune(self, slack: int = 1) -> None:
        self.memo.prune(self._roots, slack)

    def _roots(self) -> Iterator[Trace]:
        traces = self.timeline.traces
        latest = list(self.entries.items())[-len(traces) - MAX_ENTRIES :]
        self.entries = {key: each for key, each in latest if _is_in_its_tree(top_chunk(each.subject))}
        yield from traces.values()
        yield from self.entries.values()


def _is_in_its_tree(chunk: Chunk) -> bool:
    body = chunk.tree.body
    index = bisect_left(body, chunk.offset, key=lambda each: each.offset)
    return index < len(body) and body[index] is chunk
