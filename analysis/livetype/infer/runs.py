"""A workspace module, run from top to bottom. After an edit, only what it touched runs again."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from livetype.engine.store import Key
from livetype.engine.timeline import Timeline
from livetype.engine.traces import Memo, Trace
from livetype.infer import cells, effort, statements
from livetype.infer.interpreter import Interpreter, module_frame
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree

if TYPE_CHECKING:
    from livetype.infer.stages import Stage
    from livetype.infer.world import World

# Pruning belongs after diagnostics, off a keystroke's path; it is done here only if they never come.
PRUNING_SLACK = 8


class ModuleRun:
    def __init__(self, world: World, tree: Tree) -> None:
        self.world = world
        self.tree = tree
        self.frame = module_frame(tree)
        self.memo = Memo()
        self.timeline: Timeline[Chunk] = Timeline()
        self.pending = False
        self.revision = 0  # The project's, when this was last needed.
        self.stages: dict[object, Stage] = {}  # What has been run on top of this state.
        self.entries: dict[object, Trace] = {}  # Their traces, which outlive an edit.
        self._is_imported = True  # Until a question is asked about it.
        self._has_changed_role = False
        self._valid_for: object = None
        self._importer: ModuleRun | None = None  # Set if this saw that module half run.
        self._volatile: set[Chunk] = set()  # Those that rest on other modules, or on answers to come.
        self._position: int | None = None  # Of the chunk that is running.

    def is_fresh(self) -> bool:
        world = self.world
        if self._importer and world.running and world.running[0] is not self._importer:
            return False
        return self._valid_for == (world.project.revision, world.moment)

    def is_affected(self, stamp: object, *, by_moment: bool) -> bool:
        """Whether its own text has changed, it was left unfinished, or it awaits an answer."""
        if self._valid_for != stamp or self.timeline.steps is not self.tree.body or self._has_changed_role:
            return True
        return by_moment and any(self.timeline.traces[chunk].moment is not None for chunk in self._volatile)

    def carry_over(self, *, is_valid: bool) -> None:
        """Into a new revision or moment."""
        self._valid_for = (self.world.project.revision, self.world.moment) if is_valid else None
        self.stages, self._has_changed_role = {}, False

    def refresh(self) -> None:
        world = self.world
        running = world.running
        if self in running:
            for run in running[running.index(self) + 1 :]:
                run._importer = running[0]
            return
        if not self.is_fresh():
            self._valid_for = self._importer = None
            self.stages = {}
            running.append(self)
            try:
                self._run()
            finally:
                running.pop()
                self._position = None
            self.revision = world.project.revision
            self._valid_for = (self.revision, world.moment)
            self.prune(slack=PRUNING_SLACK)
        world.pending |= self.pending

    def refresh_as_root(self) -> None:
        """A module in an import cycle is seen as it would be if it were imported first."""
        if self._is_imported and "__main__" in self.tree.text:
            self._is_imported, self._importer, self._has_changed_role = False, self, True
            self.timeline.suspects.update(self.timeline.steps)
        if self._importer is not None:
            self._valid_for, self._has_changed_role = None, True
            self.refresh()

    def own_cell(self, key: Key) -> Any:
        """As the module ends; while it is running, as far as it has got."""
        if self._position is None:
            return self.timeline.final.get(key)
        return self.timeline.read_before(key, self._position)

    def read(self, key: Key) -> Any:
        if key[1] is cells.IMPORTED:
            return self._is_imported or None
        value = self.own_cell(key)
        return self.world.read_foreign(key, self.tree) if value is None else value

    def prune(self, slack: int = 1) -> None:
        self.memo.prune(self._roots, slack)

    def _run(self) -> None:
        timeline, body = self.timeline, self.tree.body
        self._volatile -= timeline.reorder(body)
        timeline.suspects |= self._volatile
        queue = sorted(timeline.positions[chunk] for chunk in timeline.suspects)
        while queue:
            self._position = heapq.heappop(queue)
            chunk = body[self._position]
            self.world.patience.check()
            cx = Interpreter(self.world, self.frame, self.memo, self.read)
            trace = timeline.traces.get(chunk)
            if trace is None or not cx.recorder.is_current(trace):
                effort.limit(cx)
                trace = statements.run_chunk(cx, chunk)
                for affected in timeline.record(chunk, trace):
                    heapq.heappush(queue, timeline.positions[affected])
                if trace.moment is not None or any(key[0].home is not self.tree for key in trace.reads):
                    self._volatile.add(chunk)
                else:
                    self._volatile.discard(chunk)
            timeline.suspects.discard(chunk)
        self.pending = any(timeline.traces[chunk].pending for chunk in self._volatile)

    def _roots(self) -> Iterator[Trace]:
        traces = self.timeline.traces
        self.entries = {key: each for key, each in self.entries.items() if top_chunk(each.subject) in traces}
        yield from traces.values()
        yield from self.entries.values()


def top_chunk(node: Any) -> Chunk:
    chunk: Chunk = node if isinstance(node, Chunk) else node.chunk
    while chunk.parent is not None:
        chunk = chunk.parent
    return chunk
