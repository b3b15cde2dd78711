"""A workspace module, run from top to bottom. After an edit, only what it touched runs again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from livetype.engine.store import Cells, Key
from livetype.engine.traces import Memo, Trace
from livetype.infer import statements
from livetype.infer.interpreter import Interpreter, module_frame
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree

if TYPE_CHECKING:
    from livetype.infer.stages import Stage
    from livetype.infer.world import World


class ModuleRun:
    def __init__(self, world: World, tree: Tree) -> None:
        self.world = world
        self.tree = tree
        self.frame = module_frame(tree)
        self.memo = Memo()
        self.cells: Cells = {}
        self.traces: dict[Chunk, Trace] = {}
        self.pending = False
        self.stages: dict[object, Stage] = {}  # What has been run on top of this state.
        self.entries: dict[object, list[Trace]] = {}  # Their traces, which outlive an edit.
        self._valid_for: object = None
        self._importer: ModuleRun | None = None  # Set if this saw that module half run.
        self._foreign: set[Trace] = set()  # Those that read cells of other modules.

    def refresh(self) -> None:
        world = self.world
        running = world.running
        if self in running:
            for run in running[running.index(self) + 1 :]:
                run._importer = running[0]
            return
        stamp = (world.project.revision, world.moment)
        if self._valid_for != stamp or (self._importer and running and running[0] is not self._importer):
            self._valid_for = self._importer = None
            self.stages = {}
            running.append(self)
            try:
                self._run()
            finally:
                running.pop()
            self._valid_for = stamp
            self.memo.prune(self._roots)
        world.pending |= self.pending

    def refresh_as_root(self) -> None:
        """A module in an import cycle is seen as it would be if it were imported first."""
        if self._importer is not None:
            self._valid_for = None
            self.refresh()

    def read(self, key: Key) -> Any:
        value = self.cells.get(key)
        return self.world.read_foreign(key, self.tree) if value is None else value

    def _run(self) -> None:
        previous, moment = self.traces, self.world.moment
        traces: dict[Chunk, Trace] = {}
        state: Cells = {}
        self.cells, held = state, state.get
        foreign = set()
        for chunk in self.tree.body:
            trace = previous.get(chunk)
            # This is `Recorder.is_current` inlined: a long file passes here on every keystroke.
            if trace is not None and (trace.moment is None or trace.moment == moment):
                reads = trace.reads
                if trace in self._foreign:
                    foreign.add(trace)
                    held = self.read
                if list(map(held, reads)) != list(reads.values()):
                    trace = None
                held = state.get
            else:
                trace = None
            if trace is None:
                trace = self._execute(chunk)
                if any(key[0].home is not self.tree for key in trace.reads):
                    foreign.add(trace)
            traces[chunk] = trace
            state.update(trace.writes)
        self.traces, self._foreign = traces, foreign
        self.pending = any(trace.pending for trace in traces.values())

    def _execute(self, chunk: Chunk) -> Trace:
        self.world.patience.check()
        cx = Interpreter(self.world, self.frame, self.memo, self.read)
        return statements.run_chunk(cx, chunk)

    def _roots(self) -> Iterator[Trace]:
        self.entries = {key: traces for key, traces in self.entries.items() if self._is_alive(traces)}
        yield from self.traces.values()
        for traces in self.entries.values():
            yield from traces

    def _is_alive(self, traces: list[Trace]) -> bool:
        return all(top_chunk(trace.subject) in self.traces for trace in traces)


def top_chunk(node: Any) -> Chunk:
    chunk: Chunk = node if isinstance(node, Chunk) else node.chunk
    while chunk.parent is not None:
        chunk = chunk.parent
    return chunk
