"""Find the calls that reach a function, by running the entry points that the index says may lead to it.

A run has only so many steps. A call that it had to leave out is run later by itself, the nearest to the
function first, so depth costs nothing extra. Steps bound the search; the clock can only interrupt it.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import gast

from livetype.engine.traces import Trace
from livetype.index.callers import Caller, Callers
from livetype.index.facts import AT_IMPORT
from livetype.interp import stepping
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.program.states import State
from livetype.project.sources import source_of
from livetype.syntax.paths import FunctionNode, scope_name
from livetype.types.arguments import Arguments
from livetype.values.kinds import Function, Value, has_unknown

MAX_STEPS = 60_000  # For each kind of caller. It is about a second's worth.
LEAST_STEPS_FOR_A_RUN = 1_500  # What is charged even for a short one, which may have had to be parsed.
# Scripts come first, then tests and other functions that nothing calls, then the callers between.
SCRIPTS, ENTRY_POINTS, ALL_CALLERS = range(3)


class Reached(NamedTuple):
    state: State
    site: gast.AST | None  # The call in the entry point's file that led there.


class CallSearch:
    def __init__(
        self, node: FunctionNode, callers: Callers, start: Callable[[Caller], Iterable[State]]
    ) -> None:
        self.found: list[Reached] = []
        self.states: list[State] = []  # All that were run.
        self._node = node
        self._callers = callers
        self._start = start
        self._steps = 0
        self._enough_within: int | None = None  # The distance of the first entry to leave nothing unknown.
        self._resumed: set[object] = set()

    def run(self, last_kind: int = ALL_CALLERS) -> None:
        distances, roots = self._callers

        def kind(caller: Caller) -> int:
            return (
                ALL_CALLERS if caller not in roots else SCRIPTS if caller.scope == AT_IMPORT else ENTRY_POINTS
            )

        for wanted in range(last_kind + 1):
            if self._enough_within is None:
                self._run_all([each for each in distances if distances[each] and kind(each) == wanted])

    def run_nearest(self) -> None:
        """Whatever their kind, and for a fraction of the steps."""
        self._run_all([each for each, far in self._callers.distances.items() if far], MAX_STEPS // 3)

    def run_every_entry_point(self) -> bool:
        """Also those that a nearer one makes needless for a hover. False if the steps ran out."""
        distances, roots = self._callers
        for caller in distances:
            if self._steps >= MAX_STEPS:
                return False
            for state in self._start(caller) if caller in roots and distances[caller] else ():
                self._follow(state)
        return True

    def _run_all(self, callers: Iterable[Caller], steps: int = MAX_STEPS) -> None:
        self._steps = MAX_STEPS - steps
        for caller in callers:
            distance = self._callers.distances[caller]
            if self._steps >= MAX_STEPS:
                return
            if self._enough_within is not None and distance > self._enough_within:
                continue
            for state in self._start(caller):
                if self._follow(state) and self._enough_within is None:
                    self._enough_within = distance

    def _follow(self, entry: State) -> bool:
        """Whether it leads to a call that leaves no argument unknown."""
        queue: list[tuple[tuple[bool, int], int, State, gast.AST | None, Trace, Function, Any]] = []
        order = itertools.count()
        state, site = entry, None
        while True:
            self.states.append(state)
            self._steps += max(LEAST_STEPS_FOR_A_RUN, steps_of(state))
            if calls := state.calls(self._node):
                self.found.append(Reached(state, site or state.site_leading_to(self._node)))
                if any(is_complete(each) for each in calls):
                    return True
            # A resumed call has lost the guards around it, so it shows values and proves no mistake.
            for trace in () if state.run.program.deadline.only_mistakes else state.cut_short:
                for function, given in _unfinished(trace):
                    if (rank := self._rank(function, given)) is not None:
                        heapq.heappush(queue, (rank, next(order), state, site, trace, function, given))
            while queue and self._steps < MAX_STEPS:
                rank, _, parent, site, trace, function, given = heapq.heappop(queue)
                if (kind := (function.node, rank, _class_of_first(given))) not in self._resumed:
                    self._resumed.add(kind)
                    site = site or parent.site_leading_to(trace.subject)
                    state = resume(parent, function, given)
                    break
            else:
                return False

    def _rank(self, function: Function, given: Arguments | tuple[Value, ...]) -> tuple[bool, int] | None:
        caller = Caller(source_of(function.node).path, scope_name(function.node))
        distance = self._callers.distances.get(caller)
        values = given.values() if isinstance(given, Arguments) else given
        return None if distance is None else (any(map(has_unknown, values)), distance)


def steps_of(state: State) -> int:
    return sum(each.cost for each in state.roots if each.reached)


def resume(state: State, function: Function, given: Arguments | tuple[Value, ...]) -> State:
    """Make the call by itself, with all the steps that a module's own call has."""

    def call(cx: Interpreter) -> Value:
        values = stepping.parameter_values(cx, function, given) if isinstance(given, Arguments) else given
        return stepping.enter(cx, function, values)

    return state.then(("resumed", function, given), function.node, call)


def is_complete(call: Trace) -> bool:
    assert isinstance(call.key, Call)
    return not any(map(has_unknown, call.key.values))


def _unfinished(trace: Trace) -> Iterator[tuple[Function, Arguments | tuple[Value, ...]]]:
    """The calls that it left out, and itself, since their arguments may have come from each other."""
    yield from trace.skipped
    if isinstance(trace.key, Call) and not trace.has_own_budget:
        yield trace.key.function, trace.key.values


def _class_of_first(given: Arguments | tuple[Value, ...]) -> object:
    values = given.positional if isinstance(given, Arguments) else given
    return getattr(values[0], "cls", None) if values else None
