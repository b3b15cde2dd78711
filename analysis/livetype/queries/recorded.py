"""Answer from inference first, and from recordings where that leaves a gap. Findings never use them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import gast

from livetype.engine.deadlines import Deadline
from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.live.oracle import Oracle
from livetype.program import keystrokes
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Evaluated
from livetype.program.program import Program
from livetype.program.recorded import RecordedContexts, RecordedProgram
from livetype.program.recorded_gaps import has_gap
from livetype.project.project import Project
from livetype.queries import summaries
from livetype.queries.analysis import Analysis
from livetype.queries.results import Summary
from livetype.recordings.shelf import Shelf
from livetype.syntax.paths import FunctionNode
from livetype.values.facts import MemberKind
from livetype.values.joins import gather
from livetype.values.kinds import Unknown, Value, fact_of, has_unknown, is_none, options, tensor_of, text_of

MAX_LISTED_ENTRIES = 12


class RecordedAnalysis(Analysis):
    def __init__(self, project: Project, oracle: Oracle, program: Program, shelf: Shelf) -> None:
        super().__init__(project, oracle, program)
        self._shelf = shelf
        self._second: tuple[RecordedProgram, Contexts] | None = None
        self._is_begun = self._is_off = False
        self._commands: dict[Value, str] = {}

    def refresh_recordings(self) -> bool:
        """Returns whether any answer may have changed."""
        is_changed = self._shelf.refresh()
        if is_changed:
            self._second = None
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
        return super().pending or bool(self._is_begun and self._second and self._second[0].pending)

    def begin(self, deadline: Deadline) -> None:
        super().begin(deadline)
        self._is_begun, self._commands = False, {}

    def _recorded(self) -> tuple[RecordedProgram, Contexts] | None:
        if self._is_off or not self._shelf.recordings:
            return None
        if self._second is None:
            program = RecordedProgram(self._program, self._shelf)
            self._second, self._is_begun = (program, RecordedContexts(program)), False
        if not self._is_begun:
            self._second[0].begin(self.deadline)
            self._is_begun = True
        return self._second

    def value_of(self, node: gast.AST) -> Value:
        return self._improved(node, super().value_of(node), lambda contexts: contexts.values(node))

    def value_while_typing(self, node: gast.AST) -> Value:
        def find(contexts: Contexts) -> Sequence[Evaluated]:
            return keystrokes.values(contexts, node, partial(contexts.values, node)) or ()

        return self._improved(node, super().value_while_typing(node), find)

    def returned(self, node: FunctionNode) -> Value:
        def find(contexts: Contexts) -> Sequence[Evaluated]:
            first = contexts.of(node)[:1]
            return [Evaluated(gather(call.result for call in each.calls), each.state) for each in first]

        return self._improved(node.args, super().returned(node), find)

    def _improved(
        self, node: gast.AST, plain: Value, find: Callable[[Contexts], Sequence[Evaluated]]
    ) -> Value:
        second = None if isinstance(node, gast.Constant) else self._recorded()
        if second is None:
            return plain
        cx = self.interpreter(plain)
        is_guess = plain in self._guesses
        if not (is_guess or is_none(plain) or has_gap(cx, plain)):
            return plain
        before = _gist(cx, plain)
        saved = self._state, self._declared, dict(self._homes), dict(self._callers)
        found = find(second[1])
        value = self._joined(node, found) if found else plain
        is_worse = has_unknown(value) and (isinstance(value, Unknown) or not has_unknown(plain))
        is_confirmed = is_guess and bool(second[0].seen_at(node)[1])
        if is_worse or (_gist(self.interpreter(value), value) == before and not is_confirmed):
            self._state, self._declared, self._homes, self._callers = saved
            if is_guess:
                self._guesses.add(plain)
            return plain
        self._commands[value] = second[0].command_behind(node)
        return value

    def members(self, value: Value) -> Mapping[str, MemberKind]:
        found, second = super().members(value), self._recorded()
        seen = second[0].classes_like(self.interpreter(value), value) if second else ()
        added = [name for _, each in seen for name in (*each.members, *each.attributes) if name not in found]
        return {**dict.fromkeys(added, "variable"), **found} if added else found

    def summary(self, value: Value) -> Summary:
        found = super().summary(value)
        if not (command := self._commands.get(value)) or found.kind == "unknown":
            return found
        cx = self.interpreter(value)
        found = replace(found, origin="recorded", detail=command, caller="")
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
