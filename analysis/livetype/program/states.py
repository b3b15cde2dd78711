"""The program's state after a module has run, or after one more call on top of another state."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import gast

from livetype.engine.store import Cells, Key
from livetype.engine.traces import Trace, descendants, traces_of
from livetype.interp import budgets
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.program.runs.module_runs import ModuleRun
from livetype.syntax.chunks import Chunk
from livetype.syntax.paths import FunctionNode
from livetype.values.joins import gather
from livetype.values.kinds import Address, Frame, Value


class State:
    def __init__(self, run: ModuleRun, parent: State | None = None, roots: Iterable[Trace] = ()) -> None:
        self.run = run
        self.parent = parent
        self.roots = list(roots)
        self._writes: Cells = self.roots[0].writes if parent and self.roots else {}
        self._found: dict[object, list[Trace]] = {}

    @classmethod
    def of_module(cls, run: ModuleRun) -> State:
        """The run must be whole."""
        if None not in run.states:
            run.states[None] = State(run, None, map(run.timeline.traces.__getitem__, run.tree.body))
        return run.states[None]

    @property
    def is_final(self) -> bool:
        """Whether it rests on no answer that is still to come. Its module is known not to."""
        return self.parent is None or (
            self.parent.is_final and all(each.epoch is None for each in self.roots)
        )

    def read(self, key: Key) -> Any:
        if key in self._writes:
            return self._writes[key]
        return self.parent.read(key) if self.parent else self.run.read(key)

    def read_as_left(self, key: Key) -> Any:
        """As `read`, but nothing is run again for an edit since, apart from definitions."""
        if key in self._writes:
            return self._writes[key]
        if self.parent:
            return self.parent.read_as_left(key)
        owner, name = key
        is_definition = isinstance(owner, Frame) and (owner is not self.run.frame or isinstance(name, str))
        if owner.home is self.run.tree and not is_definition:
            return self.run.timeline.final.get(key)
        return self.run.timeline.final.get(key) or self.run.read(key)

    def extended(self, writes: Cells) -> State:
        if not writes:
            return self
        state = State(self.run, self)
        state._writes = writes
        return state

    def interpreter(self) -> Interpreter:
        cx = self.run.program.interpreter(self.run.frame, self.run.memo, self.read)
        budgets.limit(cx, is_entry=True)
        return cx

    def interpreter_before(self, chunk: Chunk) -> Interpreter:
        """In the module as it was ahead of the chunk, or else as it ends: annotations look forward."""
        run = self.run

        def read(key: Key) -> Any:
            earlier = run.timeline.read_before(key, run.timeline.positions[chunk])
            value = run.read(key) if earlier is None else earlier
            return None if earlier is None and isinstance(value, int) else value  # Counters never do.

        return run.program.interpreter(run.frame, run.memo, read)

    def reaching(
        self,
        focus: Sequence[gast.AST],
        make: Callable[[], Interpreter],
        act: Callable[[Interpreter], object],
        *,
        key: object = None,
    ) -> State:
        """The state after `act`, which goes into the branch that holds the focus whatever its test says."""
        run, key = self.run, (key, focus[0])
        if (self, key) not in run.states:
            cx = make()
            cx.target = dict.fromkeys(reversed(focus))
            act(cx)
            run.states[self, key] = State(run, self, cx.recorder.trace.children)
        reached = run.states[self, key]
        run.program.pending |= any(each.pending for each in reached.roots)
        return reached

    def then(self, key: object, subject: gast.AST, act: Callable[[Interpreter], object]) -> State:
        """The state after `act`, which is remembered under `key`."""
        run = self.run
        state = run.states.get((self, key))
        if state is None:
            run.program.deadline.check()
            cx = self.interpreter()
            trace = cx.recorder.run(key, subject, lambda: act(cx))
            state = run.states[self, key] = State(run, self, [trace])
            run.entries.pop(key, None)  # So that the latest come last.
            run.entries[key] = trace
        run.program.pending |= state.roots[0].pending
        return state

    def calls(self, function: FunctionNode) -> list[Trace]:
        found = self._found.get(function)
        if found is None:
            traces = traces_of(function, self.roots)
            found = self._found[function] = [each for each in traces if isinstance(each.key, Call)]
        return found

    @cached_property
    def cut_short(self) -> list[Trace]:
        """The traces in which some call was not followed."""
        return [each for each in descendants(self.roots) if each.skipped]

    def site_leading_to(self, subject: gast.AST) -> gast.AST | None:
        """The last call in this state's own file on the way to a run of `subject`."""
        level: Iterable[tuple[Trace, Any]] = ((each, None) for each in self.roots)
        found = None
        while step := next((pair for pair in level if subject in (pair[0].subject, *pair[0].reached)), None):
            trace, site = step
            found = site if site is not None and site.chunk.tree is self.run.tree else found
            level = trace.children.items() if subject in trace.reached else ()
        return found


class LeftState(State):
    """A state as it was left some edits ago, with the objects as one call found them."""

    def __init__(self, state: State, call: Trace | None) -> None:
        super().__init__(state.run)
        self._left = state
        seen = call.reads.items() if call else ()
        self._writes = {key: held for key, held in seen if held is not None and _is_in_heap(key)}

    def read(self, key: Key) -> Any:
        return self._writes[key] if key in self._writes else self._left.read_as_left(key)


def _is_in_heap(key: Key) -> bool:
    return isinstance(key[0], Address) or key[0].kind == "function"


def noted(node: gast.AST, function: FunctionNode | None, runs: Iterable[Trace]) -> Value | None:
    """What these runs, of the function around the node or else of its top-level chunk, noted for it."""
    holder = function if function is not None and function.chunk is node.chunk else node.chunk
    values = [each.facts[node] for each in traces_of(holder, runs) if node in each.facts]
    return gather(values) if values else None
