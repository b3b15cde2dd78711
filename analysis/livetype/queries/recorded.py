"""Answer from inference first, and from recordings where that leaves a gap."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import gast

from livetype.engine.deadlines import Deadline
from livetype.interp import heap
from livetype.interp.findings import Finding
from livetype.interp.interpreter import Interpreter
from livetype.live.oracle import Oracle
from livetype.program import keystrokes
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Evaluated
from livetype.program.program import Program
from livetype.program.recorded.recorded_gaps import contradicts, has_gap
from livetype.program.recorded.recorded_program import RecordedContexts, RecordedProgram
from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.queries import listing, summaries
from livetype.queries.analysis import Analysis
from livetype.queries.results import Summary
from livetype.recordings.outdating import Outdating
from livetype.recordings.spreading import Outdated
from livetype.recordings.store import Recording, RecordingStore, Sighting
from livetype.syntax.paths import FunctionNode
from livetype.values.facts import MemberKind
from livetype.values.joins import gather
from livetype.values.kinds import Unknown, Value, fact_of, has_unknown, is_none, options, tensor_of, text_of

MAX_LISTED_ENTRIES = 12
_LONGEST_RUN = 10**9  # Seconds. A damaged number must not overflow.
_Finder = Callable[[Contexts], Sequence[Evaluated]]


class _RecordedView:
    """One more program, which is begun only by a question that needs it."""

    def __init__(self, program: RecordedProgram) -> None:
        self.program, self.contexts = program, RecordedContexts(program)
        self.is_begun = False


class RecordedAnalysis(Analysis):
    def __init__(self, project: Project, oracle: Oracle, program: Program, store: RecordingStore) -> None:
        super().__init__(project, oracle, program)
        self._store = store
        # By whether it leaves out the outdated samples. The one that keeps them outlasts every edit.
        self._views: dict[bool, _RecordedView] = {}
        self._outdatings: dict[Recording, Outdating] = {}
        self._outdated: dict[Recording, Outdated] = {}  # For this question.
        self._is_off = False
        self.recordings_revision = 0
        self._sightings: dict[Value, tuple[Sighting, bool]] = {}  # With whether it is outdated.

    def refresh_recordings(self) -> bool:
        """Returns whether any answer may have changed."""
        is_changed = self._store.refresh()
        if is_changed:
            self.recordings_revision += 1
            self._views = {}
            self._outdatings = {
                each: known for each, known in self._outdatings.items() if each in self._store.recordings
            }
        return is_changed

    @contextmanager
    def without_recordings(self) -> Iterator[None]:
        self._is_off = True
        try:
            yield
        finally:
            self._is_off = False

    @property
    def pending(self) -> bool:
        return super().pending or any(each.is_begun and each.program.pending for each in self._views.values())

    def begin(self, deadline: Deadline) -> None:
        super().begin(deadline)
        self._sightings, self._outdated = {}, {}
        for each in self._views.values():
            each.is_begun = False

    def _outdated_in(self, recording: Recording) -> Outdated:
        if recording not in self._outdated:
            if recording not in self._outdatings:
                self._outdatings[recording] = Outdating(self.project, recording)
            self._outdated[recording] = self._outdatings[recording].now(self.deadline.check)
        return self._outdated[recording]

    def _view(self, *, is_current: bool) -> _RecordedView:
        view = self._views.get(is_current)
        if view and is_current and not view.is_begun:
            is_valid = all(self._outdated_in(each) == was for each, was in view.program.consulted.items())
            view = view if is_valid else None
        if view is None:
            outdated = self._outdated_in if is_current else lambda _: Outdated()
            view = self._views[is_current] = _RecordedView(
                RecordedProgram(self._program, self._store, outdated)
            )
        if not view.is_begun:
            view.program.begin(self.deadline)
            view.is_begun = True
        return view

    @property
    def has_recordings(self) -> bool:
        return not self._is_off and bool(self._store.recordings)

    def value_of(self, node: gast.AST) -> Value:
        return self._improved(node, super().value_of(node), lambda contexts: contexts.values(node))

    def value_while_typing(self, node: gast.AST) -> Value:
        def find(contexts: Contexts) -> Sequence[Evaluated]:
            return keystrokes.values(contexts, node, partial(contexts.values, node)) or ()

        return self._improved(node, super().value_while_typing(node), find, is_typing=True)

    def returned(self, node: FunctionNode) -> Value:
        def find(contexts: Contexts) -> Sequence[Evaluated]:
            first = contexts.of(node)[:1]
            return [Evaluated(gather(call.result for call in each.calls), each.state) for each in first]

        return self._improved(node.args, super().returned(node), find)

    def findings(self, source: Source) -> Sequence[Finding]:
        from livetype.checks import recorded_mistakes

        found = super().findings(source)
        if not self.has_recordings or not self._store.of_file(source.path).scopes:
            return found
        return [*found, *recorded_mistakes.find(self._view(is_current=True).contexts, source, found)]

    def _improved(self, node: gast.AST, plain: Value, find: _Finder, *, is_typing: bool = False) -> Value:
        """Inference comes first, then current samples, then outdated ones that contradict neither."""
        if isinstance(node, gast.Constant) or not self.has_recordings:
            return plain
        self._sightings.pop(plain, None)
        with_all, plain_cx = self._view(is_current=False), self.interpreter(plain)
        is_guess = self._is_guess(plain)
        restore = self._checkpoint()
        value = self._filled(node, plain, find, with_all)
        if value is None:
            return plain
        # A recording without outlines cannot show every edit, so a contradiction is taken for one.
        is_unproven = any(not each.code.texts for each in with_all.program.consulted) and not is_guess
        if is_unproven and contradicts(plain_cx, plain, self.interpreter(value), value):
            restore()
            return plain
        # A keystroke is an edit too, and the members of a class are seldom what it changes.
        is_for_members = is_typing and not listing.keys_of(self.interpreter(value), value)
        if is_for_members or not any(map(self._outdated_in, list(with_all.program.consulted))):
            return self._credited(node, value, with_all)
        old_cx, restore_old = self.interpreter(value), self._checkpoint()
        restore()
        without_outdated = self._view(is_current=True)
        current = self._filled(node, plain, find, without_outdated)
        known = plain if current is None else current
        cx = self.interpreter(known)
        is_news = not is_typing and _gist(cx, known) != _gist(old_cx, value)
        if is_news and (
            self._is_guess(known)
            or is_none(known)
            or (has_gap(cx, known) and not contradicts(cx, known, old_cx, value))
        ):
            restore_old()
            return self._credited(node, value, with_all, is_outdated=True)
        return plain if current is None else self._credited(node, current, without_outdated)

    def _filled(self, node: gast.AST, plain: Value, find: _Finder, view: _RecordedView) -> Value | None:
        """None if the recordings add nothing."""
        cx = self.interpreter(plain)
        is_guess = self._is_guess(plain)
        if not (is_guess or is_none(plain) or has_gap(cx, plain)):
            return None
        before, restore = _gist(cx, plain), self._checkpoint()
        found = find(view.contexts)
        value = self._joined(node, found) if found else plain
        is_worse = has_unknown(value) and (isinstance(value, Unknown) or not has_unknown(plain))
        is_confirmed = is_guess and bool(view.program.seen_at(node)[1])
        if is_worse or (_gist(self.interpreter(value), value) == before and not is_confirmed):
            restore()
            return None
        return value

    def _checkpoint(self) -> Callable[[], None]:
        """Returns what makes the present answer the last one again."""
        state, declared, homes, places = self._state, self._declared, dict(self._homes), dict(self._places)

        def restore() -> None:
            self._state, self._declared = state, declared
            self._homes, self._places = dict(homes), dict(places)

        return restore

    def _credited(
        self, node: gast.AST, value: Value, view: _RecordedView, *, is_outdated: bool = False
    ) -> Value:
        if sighting := view.program.sighting_behind(node):
            self._sightings[value] = sighting, is_outdated
        return value

    def members(self, value: Value) -> Mapping[str, MemberKind]:
        found = super().members(value)
        if not self.has_recordings:
            return found
        seen = self._view(is_current=False).program.classes_like(self.interpreter(value), value)
        added = [name for _, each in seen for name in (*each.members, *each.attributes) if name not in found]
        return {**dict.fromkeys(added, "variable"), **found} if added else found

    def summary(self, value: Value) -> Summary:
        found = super().summary(value)
        if value not in self._sightings or found.kind == "unknown":
            return found
        cx, (sighting, is_outdated) = self.interpreter(value), self._sightings[value]
        run = sighting.recording.run
        age = time.time() - run.started.timestamp() - min(sighting.elapsed, _LONGEST_RUN)
        found = replace(
            found, origin="recorded", detail=run.command, caller="", age=age, is_outdated=is_outdated
        )
        if entries := _entries(cx, value):
            count = summaries.leaf_count(cx, value)
            leaves = "" if count is None else f" · {count} {'leaf' if count == 1 else 'leaves'}"
            more = [f"# and {len(entries) - MAX_LISTED_ENTRIES} more"] * (len(entries) > MAX_LISTED_ENTRIES)
            nest = found.type.partition("[")[0] + leaves
            found = replace(found, nest=nest, entries=(*entries[:MAX_LISTED_ENTRIES], *more))
        return found


def _entries(cx: Interpreter, value: Value) -> list[str]:
    """Such as `image: float32[32, 3, 224, 224]`."""
    entries = heap.entries_of(cx, value)
    return [
        f"{name if name.isidentifier() else repr(name)}: {_brief(cx, held)}"
        for key, held in (entries.pairs if entries else ())
        if (name := text_of(key)) is not None
    ]


def _brief(cx: Interpreter, value: Value) -> str:
    tensors = [tensor_of(each) for each in options(value)]
    return " or ".join(map(str, tensors)) if all(tensors) else summaries.render(cx, value)


def _gist(cx: Interpreter, value: Value) -> object:
    """All that a user would see of it."""
    summary = summaries.summarise(cx, value)
    facts = [fact.keys for each in options(heap.current(cx, value)) if (fact := fact_of(each))]
    return summary.type, summary.shapes, summary.origin == "guessed", _entries(cx, value), facts
