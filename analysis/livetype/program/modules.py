"""The runs of all workspace modules: reads between them, and how a change in one reaches the others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from livetype.engine.store import Key
from livetype.interp import cells
from livetype.interp.interpreter import source_of_frame
from livetype.program.runs import ModuleRun
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree
from livetype.values.kinds import Unknown, Value, Why

if TYPE_CHECKING:
    from livetype.program.world import World

# Beyond this many modules, those that no recent question needed are forgotten.
MAX_RUNS = 600


class Modules:
    """If a chunk is a suspect, so is each chunk of any module that has read what it wrote."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._runs: dict[Tree, ModuleRun] = {}
        self._importers: dict[Tree, set[ModuleRun]] = {}
        self._edited: list[ModuleRun] = []  # Their importers do not know yet.
        self._unanswered: set[Key] = set()  # For lack of time.

    def move_on(self, *, is_edited: bool, is_new_epoch: bool) -> None:
        """Into a new revision of the project, or a new moment."""
        may_differ = is_edited or bool(self._unanswered) or any(run.awaiting for run in self._runs.values())
        self.forget_recent()
        if len(self._runs) > MAX_RUNS:
            self._forget_oldest()
        self._edited = [run for run in self._runs.values() if run.is_edited]
        for run in self._runs.values():
            run.stages = (
                {} if may_differ else {key: each for key, each in run.stages.items() if each.is_final}
            )
            if is_new_epoch and run.awaiting:
                self.spread_doubt(run, run.doubt(run.awaiting))
        unanswered, self._unanswered = self._unanswered, set()
        self._spread([found for key in unanswered for found in self._doubt_importers(key)])

    def _forget_oldest(self) -> None:
        latest = sorted(self._runs.items(), key=lambda pair: pair[1].revision)
        self._runs, self._importers = dict(latest[-MAX_RUNS // 2 :]), {}
        self.doubt_all()

    def doubt_all(self) -> None:
        for run in self._runs.values():
            run.doubt(run.timeline.traces)
            run.stages = {}

    def forget_recent(self) -> None:
        for run in self._runs.values():
            run.recent.clear()

    def run_of(self, tree: Tree) -> ModuleRun:
        run = self._runs.get(tree)
        if run is None:
            run = self._runs[tree] = ModuleRun(self._world, tree)
            run.take_text()
        run.revision = self._world.project.revision
        return run

    def whole(self, tree: Tree) -> ModuleRun:
        """The module that a question is about, run to its end."""
        run = self.run_of(tree)
        edited, self._edited = self._edited, []
        for other in edited:
            if other is not run:
                self._doubt_all_that_rests_on(other)
        if None not in run.stages or run.timeline.suspects:
            run.stages = {}
            run.complete()
        self._world.pending |= any(each.pending for each in self._runs.values() if each.awaiting)
        return run

    def has_run(self, tree: Tree) -> bool:
        """Whether some text of the module has been run to its end."""
        return tree in self._runs and self._runs[tree].has_ended

    def variables(self, tree: Tree) -> dict[str, Value | Chunk]:
        """What each name ends up as. For a definition that is its chunk, which need not run."""
        run = self.run_of(tree)
        self._world.if_time_allows(run.run_statements)
        timeline = run.timeline
        found: dict[object, Any] = {}
        for chunk in timeline.steps:
            if chunk.defines:
                found[chunk.defines] = chunk
            elif chunk not in timeline.suspects:
                writes = timeline.traces[chunk].writes.items()
                found.update({name: value for (owner, name), value in writes if owner is run.frame})
        return {name: held for name, held in found.items() if cells.is_variable(name) and held is not None}

    def read(self, key: Key, reader: Tree | None) -> Any:
        """A cell that belongs to another module, as that ends."""
        tree, name = key[0].home, key[1]
        world = self._world
        if isinstance(name, tuple) and name[0] == cells.SPELLS:
            return cells.SET if world.searches.may_define(source_of_frame(key[0]), name[1]) else None
        if reader in self._runs:
            self._importers.setdefault(tree, set()).add(self._runs[reader])
        run = self.run_of(tree)
        is_ready = run.next_needed(key, len(run.timeline.steps)) is None
        if not is_ready and not world.if_time_allows(lambda: run.own_cell(key)):
            self._unanswered.add(key)
            return Unknown(Why.PENDING) if cells.is_variable(name) else None
        if run.awaiting:
            world.pending |= run.pending
        return run.timeline.read_before(key, len(run.timeline.steps))

    def spread_doubt(self, run: ModuleRun, suspects: Iterable[Chunk]) -> None:
        """From these suspects, and from the run's cells that have changed."""
        changed = [key for key in run.timeline.take_changes() if key[0].home is run.tree]
        importers = changed if run.tree in self._importers else ()
        doubted = [found for key in importers for found in self._doubt_importers(key)]
        self._spread([*doubted, *((run, each) for each in suspects)])

    def _doubt_all_that_rests_on(self, run: ModuleRun) -> None:
        """Finding what the edit really changed would mean running a module that may not be needed."""
        run.take_text()
        run.doubt(run.timeline.traces)
        run.timeline.take_changes()
        for importer in list(self._importers.get(run.tree, ())):
            timeline = importer.timeline
            keys = [key for key in timeline.keys_read() if key[0].home is run.tree]
            doubted = importer.doubt({each for key in keys for each in timeline.readers_of(key)})
            self._spread([(importer, each) for each in doubted])

    def _doubt_importers(self, key: Key) -> list[tuple[ModuleRun, Chunk]]:
        return [
            (importer, each)
            for importer in self._importers.get(key[0].home, ())
            if (readers := importer.timeline.readers_of(key))
            for each in importer.doubt(readers)
        ]

    def _spread(self, suspects: list[tuple[ModuleRun, Chunk]]) -> None:
        while suspects:
            run, chunk = suspects.pop()
            trace = run.timeline.traces.get(chunk)
            for key in trace.writes if trace else ():
                if readers := run.timeline.readers_after(chunk, key):
                    suspects += [(run, each) for each in run.doubt(readers)]
                if key[0].home is run.tree:
                    suspects += self._doubt_importers(key)
