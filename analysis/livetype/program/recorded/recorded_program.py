"""The program once more, with its recordings filling the gaps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import gast

from livetype.engine.deadlines import Deadline
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.flow.tables import FlowTables
from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Context
from livetype.program.program import Program
from livetype.program.recorded.recorded_gaps import filled, has_gap, is_vague
from livetype.program.recorded.recorded_values import RecordedValues
from livetype.program.runs.modules import Modules
from livetype.program.semantics import Semantics
from livetype.program.states import State
from livetype.project.sources import source_of
from livetype.recorder.layout import RESULT
from livetype.recorder.places import StatementId
from livetype.recordings.following import place_of_parameters, sightings_in
from livetype.recordings.samples import Seen, SeenClass
from livetype.recordings.spreading import Outdated
from livetype.recordings.store import Recording, RecordingStore, Sighting
from livetype.syntax.chunks import Chunk
from livetype.syntax.paths import FunctionNode, NamedFunction, ancestors, class_around
from livetype.syntax.tree import Tree
from livetype.types.frames import source_of_frame
from livetype.values.joins import gather
from livetype.values.kinds import NEVER, ClassInfo, Frame, Instance, Value, is_none, options

Scope = Tree | gast.ClassDef | NamedFunction


class _RecordedSemantics(Semantics):
    def member(self, owner: Value, name: str, /) -> Value:
        assert isinstance(self.world, RecordedProgram)
        return self.world.as_recorded_member(self, owner, name, super().member(owner, name))


class RecordedProgram(Program):
    """It shares all that does not depend on a run with the plain one. It leaves out what `outdated` gives."""

    def __init__(
        self, plain: Program, store: RecordingStore, outdated: Callable[[Recording], Outdated]
    ) -> None:
        super().__init__(plain.project, plain.oracle)
        self._plain, self._store = plain, store
        self.index, self.flow = plain.index, plain.flow
        self._last_used: Recording | None = None  # The one that last filled a gap.
        self._outdated = outdated
        self.consulted: dict[Recording, Outdated] = {}  # Its runs hold for as long as these do.
        self._outdated_classes: dict[Recording, set[str]] = {}
        self._sightings: dict[Scope, dict[gast.AST, Sighting]] = {}
        self._sighted_revision = -1

    def tables(self, *, current: bool = False) -> FlowTables | None:
        return self._plain.tables(current=current)

    def interpreter(self, home: Frame, memo: Memo, outside: Callable[[Key], Any]) -> Interpreter:
        return _RecordedSemantics(self, home, memo, outside)

    def begin(self, deadline: Deadline) -> None:
        """Call it after the plain one's."""
        if self.library is not self._plain.library:
            self.library, self.modules = self._plain.library, Modules(self)
            self.live_classes.clear()
        if self._sighted_revision != self.project.revision:
            self._sightings, self._sighted_revision = {}, self.project.revision
        super().begin(deadline)

    def as_recorded(self, cx: Interpreter, node: gast.AST, value: Value) -> Value:
        # Inside a function, None alone is mostly the default or first state of what a real run sets.
        is_unset = is_none(value) and cx.frame.kind == "function"
        if cx.frame.in_library or not (is_unset or is_vague(cx, value)):
            return value
        recording, seen = self.seen_at(node)
        return self._fill(cx, value, recording, seen, is_unset)

    def as_recorded_member(self, cx: Interpreter, owner: Value, name: str, value: Value) -> Value:
        is_unset = cx.frame.kind == "function" and (is_none(value) or _is_empty(cx, value))
        if cx.frame.in_library or not (is_unset or has_gap(cx, value)):
            return value
        found = [
            (recording, seen)
            for recording, known in self.classes_like(cx, owner)
            if name in known.attributes and self._is_attribute_current(recording, known, name)
            for seen in known.attributes[name]
        ]
        newest = found[0][0] if found else None
        seen = [each for recording, each in found if recording is newest]
        return self._fill(cx, value, newest, seen, is_unset)

    def _consult(self, recording: Recording) -> Outdated:
        if recording not in self.consulted:
            self.consulted[recording] = self._outdated(recording)
        return self.consulted[recording]

    def _is_current(self, recording: Recording, file: str, place: StatementId) -> bool:
        outdated = self._consult(recording)
        return not (outdated.is_all or (file, *place[:3]) in outdated.statements)

    def _is_attribute_current(self, recording: Recording, known: SeenClass, name: str) -> bool:
        """The table of a class does not say which instance each description came from."""
        outdated = self._consult(recording)
        if recording not in self._outdated_classes:
            self._outdated_classes[recording] = {
                seen.cls
                for file, scope, statement, _ in outdated.statements
                for samples in recording.statements_of(recording.run.root / file)
                .get((scope, statement), {})
                .values()
                for values in samples
                for seen in values.values()
            }
        is_suspect = any(recording.classes.get(each) is known for each in self._outdated_classes[recording])
        return not (outdated.is_all or name in outdated.attributes or is_suspect)

    def _fill(
        self, cx: Interpreter, value: Value, recording: Recording | None, seen: list[Seen], is_unset: bool
    ) -> Value:
        if recording is None or not seen:
            return value
        values = RecordedValues(cx, recording)
        self._last_used = recording
        return gather([values.value_of(seen), value]) if is_unset else filled(values, value, seen)

    def seen_at(self, node: gast.AST) -> tuple[Recording | None, list[Seen]]:
        """`node` is a parameter, the target of an assignment, or a `return`."""
        path = [each for each in ancestors(node) if not isinstance(each, Chunk)]
        index, statement = next(pair for pair in enumerate(path) if isinstance(pair[1], gast.stmt))
        if any(isinstance(each, gast.Lambda | gast.comprehension) for each in path[:index]):
            return None, []
        sighting = self.sightings_around(node).get(statement)
        if sighting is None:
            return None, []
        name = _name_of(node)
        return sighting.recording, [each[name] for each in sighting.samples if name in each]

    def sightings_around(self, node: gast.AST) -> dict[gast.AST, Sighting]:
        """Those of the innermost scope. A function's parameters go under the function itself."""
        holders = [each for each in ancestors(node)[1:] if isinstance(each, gast.ClassDef | NamedFunction)]
        scope: Scope = holders[0] if holders else node.chunk.tree
        if scope not in self._sightings:
            file = self._store.of_file(source_of(node).path).only(self._is_current)
            name = ".".join(each.name for each in reversed(holders))
            found: dict[gast.AST, Sighting] = dict(sightings_in(file, name, scope.body).items())
            if isinstance(scope, NamedFunction) and (given := file.at(place_of_parameters(name, scope))):
                found = {scope: given, **found}
            self._sightings[scope] = found
        return self._sightings[scope]

    def sighting_behind(self, node: gast.AST) -> Sighting | None:
        """That of the run that saw this very name nearby, if one did."""
        name, near = _name_of(node), self.sightings_around(node).values()
        named = [each for each in near if name in each.samples[0]] or list(near)
        if named:
            return named[0]
        return Sighting(self._last_used, (), 0) if self._last_used else None

    def classes_like(self, cx: Interpreter, owner: Value) -> Iterator[tuple[Recording, SeenClass]]:
        """What was seen of the instances of its class, or failing that of its subclasses. Newest first."""
        for each in options(owner):
            if isinstance(each, Instance) and each.cls.module != "builtins":
                for recording in self._store.recordings:
                    name = _recorded_name(each.cls, recording)
                    if name in recording.classes:
                        yield recording, recording.classes[name]
                    elif each.cls.in_workspace:
                        yield from ((recording, known) for known in recording.subclasses.get(name, ()))


class RecordedContexts(Contexts):
    """A recorded function needs no run of its callers, unless its layers' sizes come from them."""

    program: RecordedProgram

    def _find(self, node: FunctionNode, module: State) -> tuple[list[Context], bool]:
        is_recorded = isinstance(node, NamedFunction) and node in self.program.sightings_around(node.args)
        if not is_recorded or (class_around(node) and self.program.plugins.computes(node.chunk.tree)):
            return super()._find(node, module)
        calls = module.calls(node)
        return [Context(module, calls)] if calls else self.declared(node, [module], assumes=False), True


def _is_empty(cx: Interpreter, value: Value) -> bool:
    state = heap.current(cx, value)
    return isinstance(state, Instance) and state.cls.module == "builtins" and NEVER in state.args


def _name_of(node: gast.AST) -> str:
    if isinstance(node, gast.Attribute):
        return f"{_name_of(node.value)}.{node.attr}"
    return RESULT if isinstance(node, gast.Return) else getattr(node, "id", "")


def _recorded_name(cls: ClassInfo, recording: Recording) -> str:
    if cls.frame is None:
        return f"{cls.live.module}:{cls.live.qualname}" if cls.live else cls.module
    source = source_of_frame(cls.frame)
    if not cls.in_workspace or source.is_notebook:
        return f"{'__main__' if source.is_notebook else cls.module}:{cls.frame.name}"
    return f"{recording.file_of(source.path)}:{cls.frame.name}"
