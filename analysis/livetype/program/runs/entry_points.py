"""Run the entry points that the call graph says lead to a file's tensors and frames.

A run has only so many steps. A call that it had to leave out is run later by itself, the nearest to the
function first, so depth costs nothing extra. Steps bound the work; the clock can only interrupt it.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gast

from livetype.engine.traces import Trace
from livetype.flow.tables import FlowTables, Place
from livetype.interp import stepping
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.program.runs import siblings, untaken_calls
from livetype.program.states import State
from livetype.program.tables.states import place_of
from livetype.syntax.paths import FunctionNode
from livetype.types.arguments import Arguments
from livetype.values.kinds import Function, Value, has_unknown

MAX_STEPS = 60_000  # On the way to one function. It is about a second's worth.
MAX_ENTRY_POINTS = 6  # For one file, of scripts and again of tests. Each run serves all of its functions.
MAX_FURTHER_RUNS = 2  # Of each kind. Each is much of a script, and may lead elsewhere.


class Reached(NamedTuple):
    state: State
    site: gast.AST | None  # The call in the entry point's file that led there.


def of_file(tables: FlowTables, path: str) -> list[Place]:
    """Scripts, and then the functions that nothing calls: those that come nearest to most of the file."""
    file = tables.files.get(path)
    nearness: dict[Place, dict[str, int]] = {}
    for name in sorted(file.callers if file else ()):
        for place, distance in tables.distances((path, name)).items():
            if distance and not tables.callers(place):
                nearness.setdefault(place, {})[name] = distance
    chosen: list[Place] = []
    for is_script in (True, False):
        left = {place: each for place, each in nearness.items() if (not place[1]) is is_script}
        served: dict[str, int] = {}

        def gain(place: Place) -> float:
            return sum(0.5 ** served.get(name, 0) / far for name, far in left[place].items())  # noqa: B023

        for _ in range(min(MAX_ENTRY_POINTS, len(left))):
            chosen.append(best := max(left, key=gain))
            served |= {name: served.get(name, 0) + 2 for name in left.pop(best)}
    # The file's diagnostics run its own functions anyway.
    return list(dict.fromkeys([*chosen, *(each for each in nearness if each[0] == path)]))


def _loading_by_name(tables: FlowTables) -> list[Place]:
    """The scripts that may import a model by its name, which leaves no edge in the call graph."""
    importers: dict[str, list[str]] = {}
    for path, file in tables.files.items():
        for imported in file.imported:
            importers.setdefault(imported, []).append(path)
    found = {
        path: None
        for path, file in tables.files.items()
        if "importlib" in file.standard_modules and file.computing
    }
    for path in (queue := list(found)):
        queue += (more := [each for each in importers.get(path, ()) if each not in found])
        found |= dict.fromkeys(more)
    scripts = (each for each in found if each not in importers)
    return [(each, "") for each in sorted(scripts, key=lambda each: (len(Path(each).parts), each))]


class Runs:
    """Those that reach one function. They end with the first that leaves no argument unknown."""

    def __init__(
        self, node: FunctionNode, tables: FlowTables, start: Callable[[Place], Iterable[State]]
    ) -> None:
        self.found: list[Reached] = []
        self.states: list[State] = []  # All that were run.
        self.distances = tables.distances(place := place_of(node))
        if (key := (of_file, place[0])) not in tables.memo:
            tables.memo[key] = of_file(tables, place[0])
        self._entry_points: list[Place] = [each for each in tables.memo[key] if self.distances.get(each)]
        # The scripts that import its file themselves. Others use it as a library, from afar.
        self.importers = [
            each for each in self._entry_points if not each[1] and place[0] in tables.files[each[0]].imported
        ]
        self._node, self._start, self._tables = node, start, tables
        self._is_in_a_script = False
        self._steps = 0
        self._resumed: set[object] = set()

    def run(self, *, importers_only: bool = False) -> None:
        enough: tuple[bool, int] | None = None
        for place in sorted(self.importers if importers_only else self._entry_points, key=self._turn):
            # Those that are equally near all count: each may give other sizes.
            is_wanted = self._steps < MAX_STEPS and enough in (None, self._turn(place))
            for state in self._start(place) if is_wanted else ():
                if self._follow(state):
                    enough = self._turn(place)

    def run_loaders(self) -> None:
        """For a model that no script has reached: those that may import it by name."""
        for place in self._loaders():
            for state in self._start(place) if self._is_wanting() and place not in self._entry_points else ():
                self._follow(state)

    def run_variants(self) -> None:
        """What the scripts would do with other options. These runs show values, and prove no mistake."""
        scripts = [each for each in self.states if each.parent is None]
        states = (each for script in scripts for each in untaken_calls.forced(script, self.distances))
        for _ in range(MAX_FURTHER_RUNS):
            if self._is_wanting() and (state := next(states, None)):
                self._follow(state)
        for place in self._loaders():
            for script in self._start(place) if self._is_wanting() else ():
                if other := next(siblings.in_its_place(script, self._tables, self.distances), None):
                    self._follow(*other)

    def _loaders(self) -> list[Place]:
        memo = self._tables.memo
        if _loading_by_name not in memo:
            memo[_loading_by_name] = _loading_by_name(self._tables)
        found: list[Place] = memo[_loading_by_name]
        folders = Path(place_of(self._node)[0]).parents  # A repository may hold many programs.
        near = [each for each in found if {*Path(each[0]).parents[:2]}.intersection(folders)]
        return near[:MAX_FURTHER_RUNS]

    def _is_wanting(self) -> bool:
        calls = (call for state, _ in self.found for call in state.calls(self._node))
        return self._steps < MAX_STEPS and not self._is_in_a_script and not any(map(is_complete, calls))

    def _turn(self, place: Place) -> tuple[bool, int]:
        return bool(place[1]), self.distances[place]

    def _follow(self, entry: State, site: gast.AST | None = None) -> bool:
        """Whether it leads to a call that leaves no argument unknown."""
        queue: list[tuple[tuple[bool, int], int, State, gast.AST | None, Trace, Function, Any]] = []
        order = itertools.count()
        state, is_a_script = entry, entry.parent is None or site is not None
        while True:
            self.states.append(state)
            self._steps += sum(each.cost for each in state.roots if each.reached)
            if calls := state.calls(self._node):
                self._is_in_a_script |= is_a_script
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
        distance = self.distances.get(place_of(function.node))
        values = given.values() if isinstance(given, Arguments) else given
        return None if distance is None else (any(map(has_unknown, values)), distance)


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
