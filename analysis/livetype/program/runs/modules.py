"""The runs of all workspace modules: reads between them, and how a change in one reaches the others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from livetype.engine.store import Key
from livetype.interp import cells, tabled
from livetype.program.footprints import Trail
from livetype.program.runs import patches, registries
from livetype.program.runs.module_runs import ModuleRun
from livetype.program.tables.shared_fields import SharedFields
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree
from livetype.types.frames import source_of_frame
from livetype.values.joins import join
from livetype.values.kinds import Instance, Value

if TYPE_CHECKING:
    from livetype.program.program import Program

# Beyond this many modules, those that no recent question needed are forgotten.
MAX_RUNS = 600
# Enough to index a small project, or to look into a large one that is indexed already.
SECONDS_FOR_FILLERS = 0.25


class Modules:
    """If a chunk is stale, so is each chunk of any module that has read what it wrote."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.generation = 0  # Grows whenever what was run on top of any module may have to be run again.
        self._runs: dict[Tree, ModuleRun] = {}
        self._importers: dict[Tree, set[ModuleRun]] = {}
        self._fillers: dict[tuple[Key, ModuleRun], tuple[list[Tree] | None, set[str]]] = {}
        self._fills: dict[Tree, set[Key]] = {}  # The containers of other modules that each may add to.
        self._ways_to_fill: dict[Key, set[str]] = {}
        self._unsought: set[tuple[Key, ModuleRun]] = set()  # Their fillers wait for a patient question.
        self._imported: dict[ModuleRun, list[Tree]] = {}
        self._may_patch: dict[Tree, dict[Key, set[str]]] = {}  # The cells that its importers have read.
        self._edited: list[ModuleRun] = []  # Their importers do not know yet.
        self._shared = SharedFields(program)
        self.trail = Trail()

    def move_on(self, *, is_edited: bool, is_new_epoch: bool) -> None:
        """Into a new revision of the project, or a new epoch."""
        may_differ = is_edited or any(run.awaiting for run in self._runs.values())
        self.generation += 1
        self.forget_recent()
        if len(self._runs) > MAX_RUNS:
            self._forget_oldest()
        self._edited = [run for run in self._runs.values() if run.is_edited]
        if is_edited:
            self._fillers, self._ways_to_fill, self._imported = {}, {}, {}
        for key in (
            key for run in self._edited for key in (*self._fills.get(run.tree, ()), *self._newly_patched(run))
        ):
            self._spread(self._invalidate_importers(key))
        for run in self._runs.values():
            run.states = (
                {} if may_differ else {key: each for key, each in run.states.items() if each.is_final}
            )
            if is_new_epoch and run.awaiting:
                self.spread_staleness(run, run.invalidate(run.awaiting))

    def _forget_oldest(self) -> None:
        latest = sorted(self._runs.items(), key=lambda pair: pair[1].revision)
        self._runs, self._importers = dict(latest[-MAX_RUNS // 2 :]), {}
        self.invalidate_all()

    def invalidate_all(self) -> None:
        for run in self._runs.values():
            run.invalidate(run.timeline.traces)
            run.states = {}

    def invalidate_readers(self, names: Iterable[object]) -> None:
        """Of cells that each module has, and that no code writes."""
        for name in names:
            for run in self._runs.values():
                readers = run.invalidate(run.timeline.readers_of((run.frame, name)))
                self._spread([(run, each) for each in readers])

    def forget_recent(self) -> None:
        for run in self._runs.values():
            run.recent.clear()

    def run_of(self, tree: Tree) -> ModuleRun:
        run = self._runs.get(tree)
        if run is None:
            run = self._runs[tree] = ModuleRun(self._program, tree)
            run.take_text()
        run.revision = self._program.project.revision
        return run

    def whole(self, tree: Tree) -> ModuleRun:
        """The module that a question is about, run to its end."""
        run = self.run_of(tree)
        self.trail.runs.add(run)
        edited, self._edited = self._edited, []
        for other in edited:
            if other is not run:
                self._invalidate_dependents(other)
        self._follow_changes()
        if None not in run.states or run.timeline.stale:
            run.states = {}
            run.complete()
        is_awaited = any(each.pending for each in self._runs.values() if each.awaiting)
        self._program.pending |= is_awaited or bool(self._unsought)
        return run

    def _follow_changes(self) -> None:
        changed = [*self._shared.take_changes()]
        while self._unsought and self._program.deadline.until is None:
            self._fillers.pop(asked := self._unsought.pop(), None)
            changed.append(asked[0])
        if changed:
            self.generation += 1
            self.forget_recent()
            self._spread([each for key in changed for each in self._invalidate_importers(key)])
            for run in self._runs.values():
                run.states = {}

    def variables(self, tree: Tree) -> dict[str, Value | Chunk]:
        """What each name ends up as. For a definition that is its chunk, which need not run."""
        run = self.run_of(tree)
        run.run_statements()
        timeline = run.timeline
        found: dict[object, Any] = {}
        for chunk in timeline.steps:
            if chunk.defines:
                found[chunk.defines] = chunk
            elif chunk not in timeline.stale:
                writes = timeline.traces[chunk].writes.items()
                found.update({name: value for (owner, name), value in writes if owner is run.frame})
        return {name: held for name, held in found.items() if cells.is_variable(name) and held is not None}

    def read(self, key: Key, reader: Tree | None) -> Any:
        """A cell that belongs to another module, as that ends."""
        tree, name = key[0].home, key[1]
        program = self._program
        self.trail.keys.add(key)
        if isinstance(name, tuple) and name[0] == cells.MAY_DEFINE:
            return cells.SET if program.exports.may_define(source_of_frame(key[0]), name[1]) else None
        if reader in self._runs:
            self._importers.setdefault(tree, set()).add(self._runs[reader])
        if isinstance(name, tuple) and name[0] is tabled.SHARED:
            return self._shared.read(key)
        run = self.run_of(tree)
        value = run.own_cell(key)
        if name is cells.STATE and reader in self._runs and value is not None:
            value = self._filled(run, key, value, self._runs[reader])
        elif reader in self._runs and patches.is_patchable(key, value):
            value = join(self._left_by_others(run, key, self._runs[reader]) or [value])
        if run.awaiting:
            program.pending |= run.pending
        return value

    def _filled(self, home: ModuleRun, key: Key, state: Value, reader: ModuleRun) -> Value:
        found = self._left_by_others(home, key, reader)
        state = registries.merged(found) if found else state
        trees, ways = self._fillers[key, reader]
        if not ways or not isinstance(state, Instance):
            return state
        is_open = trees is None or patches.is_filled_elsewhere(home, ways, trees, reader)
        return patches.with_further_entries(state) if is_open else state

    def _left_by_others(self, home: ModuleRun, key: Key, reader: ModuleRun) -> list[Any]:
        if (key, reader) not in self._fillers:
            ways = registries.ways_to_fill(home, key) if key[1] is cells.STATE else set()
            self._fillers[key, reader] = (
                (self._fillers_in_time(home, key, ways, reader), ways)
                if ways
                else self._patchers(home, key, reader)
            )
        trees, ways = self._fillers[key, reader]
        states = []
        if ways:
            self._ways_to_fill.setdefault(key, set()).update(ways)
        for run in map(self.run_of, trees or ()):
            self._fills.setdefault(run.tree, set()).add(key)
            states.append(run.left_in(key, ways))
        return [each for each in dict.fromkeys(states) if each is not None]

    def _fillers_in_time(
        self, home: ModuleRun, key: Key, ways: set[str], reader: ModuleRun
    ) -> list[Tree] | None:
        """With an empty cache this reads the project, which a question in a hurry must not wait for."""
        program, found = self._program, list[list[Tree] | None]()

        def seek() -> None:
            found.append(registries.fillers_of(home, ways, reader))

        if program.deadline.until is None:
            seek()
        elif self._unsought or not program.within(SECONDS_FOR_FILLERS, seek):
            self._unsought.add((key, reader))
            program.pending = True
            return None
        return found[0]

    def _patchers(self, home: ModuleRun, key: Key, reader: ModuleRun) -> tuple[list[Tree], set[str]]:
        if reader not in self._imported:
            self._imported[reader] = patches.imported_by(reader)
        names = patches.names_of(home, key)
        for tree in self._imported[reader]:
            self.run_of(tree)  # So that an edit to it is noticed.
            self._may_patch.setdefault(tree, {})[key] = names
        return patches.patchers_of(home, key, self._imported[reader])

    def _newly_patched(self, edited: ModuleRun) -> list[Key]:
        watched = self._may_patch.get(edited.tree, {})
        added = set(edited.tree.body).difference(edited.timeline.steps) if watched else ()
        return [key for key, names in watched.items() if patches.places(added, names)]

    def ways_to_fill(self, key: Key) -> set[str]:
        """The names by which other modules may add to a registry."""
        return self._ways_to_fill.get(key, set())

    def runs_writing(self, key: Key) -> list[ModuleRun]:
        fills = self._fills.items() if key in self._ways_to_fill else ()
        trees = [key[0].home, *(tree for tree, keys in fills if key in keys)]
        return [self._runs[each] for each in trees if each in self._runs]

    def spread_staleness(self, run: ModuleRun, stale: Iterable[Chunk]) -> None:
        """From these stale chunks, and from the run's cells that have changed."""
        changed = [key for key in run.timeline.take_changes() if key[0].home is run.tree]
        importers = changed if run.tree in self._importers else ()
        invalidated = [found for key in importers for found in self._invalidate_importers(key)]
        self._spread([*invalidated, *((run, each) for each in stale)])

    def _invalidate_dependents(self, run: ModuleRun) -> None:
        """Finding what the edit really changed would mean running a module that may not be needed."""
        run.take_text()
        run.invalidate(run.timeline.traces)
        run.timeline.take_changes()
        for importer in list(self._importers.get(run.tree, ())):
            timeline = importer.timeline
            keys = [key for key in timeline.keys_read() if key[0].home is run.tree]
            invalidated = importer.invalidate({each for key in keys for each in timeline.readers_of(key)})
            self._spread([(importer, each) for each in invalidated])

    def _invalidate_importers(self, key: Key) -> list[tuple[ModuleRun, Chunk]]:
        return [
            (importer, each)
            for importer in self._importers.get(key[0].home, ())
            if (readers := importer.timeline.readers_of(key))
            for each in importer.invalidate(readers)
        ]

    def _spread(self, stale: list[tuple[ModuleRun, Chunk]]) -> None:
        while stale:
            run, chunk = stale.pop()
            trace = run.timeline.traces.get(chunk)
            for key in trace.writes if trace else ():
                if readers := run.timeline.readers_after(chunk, key):
                    stale += [(run, each) for each in run.invalidate(readers)]
                if key[0].home is run.tree:
                    stale += self._invalidate_importers(key)
