"""Whether a constant in a function is a fact, or only what the calls and stores that were seen give."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import gast

from livetype.engine.store import Cells
from livetype.engine.traces import Trace
from livetype.index.facts import AT_IMPORT
from livetype.interp import cells, escapes, heap, stepping
from livetype.program.states import State, noted
from livetype.program.tables.states import place_of
from livetype.project.sources import source_of
from livetype.syntax.paths import NamedFunction, scope_name
from livetype.types.frames import source_of_frame
from livetype.values.joins import presumed
from livetype.values.kinds import Address, Instance, Value, const_of, is_presumed, options

Scopes = set[tuple[Path, str]]


def has_constants(value: Value | None) -> bool:
    choices = options(value) if value else ()
    return any(map(const_of, choices)) and not any(map(is_presumed, choices))


class Doubts:
    """Good for one request."""

    def __init__(self) -> None:
        self._runs: dict[Trace, list[Trace] | None] = {}

    def holds(self, node: gast.AST, state: State, call: Trace, *, is_declared: bool) -> bool:
        """Whether the node has constants whatever the rest of the project passes and stores."""
        if call not in self._runs:
            self._runs[call] = _with_open_inputs(state, call, is_declared)
        runs = self._runs[call]
        return runs is None or has_constants(noted(node, call.subject, runs))


def _with_open_inputs(state: State, call: Trace, is_declared: bool) -> list[Trace] | None:
    """The call once more, presuming what unseen code may give it. None if there is no such code."""
    if not isinstance(call.key, stepping.Call):
        return None
    found: Cells = {key: held for key, held in call.reads.items() if isinstance(key[0], Address) and held}
    cx, ran = state.extended(found).interpreter(), set(_scopes_run(state))
    values = call.key.values
    if not is_declared and _has_other_callers(state, call, ran):
        escapes.doubt_all(cx, values)
        values = tuple(map(presumed, values))
    for (owner, name), held in found.items():
        is_plain = isinstance(held, Value) and (has_constants(held) or heap.current(cx, held) is not held)
        if is_plain and cells.is_variable(name) and _has_other_stores(state, name, ran):
            cx.write((owner, name), presumed(held))
            if not (isinstance(held, Instance) and held.cls.in_workspace):
                escapes.doubt_all(cx, [held])
    if values == call.key.values and not cx.store.since(0):
        return None
    stepping.enter(cx, call.key.function, values)
    return list(cx.recorder.trace.children)


def _scopes_run(state: State | None) -> Iterator[tuple[Path, str]]:
    while state is not None:
        yield source_of_frame(state.run.frame).path, AT_IMPORT
        for root in state.roots:
            functions = (each for each in (root.subject, *root.reached) if isinstance(each, NamedFunction))
            yield from ((source_of(each).path, scope_name(each)) for each in functions)
        state = state.parent


def _has_other_callers(state: State, call: Trace, ran: Scopes) -> bool:
    tables = state.run.program.tables()
    if not scope_name(call.subject):
        return False
    if tables is None:
        return True
    callers = ((Path(path), name) for path, name in tables.distances(place_of(call.subject)))
    return not all(any((path, name[:end]) in ran for end in _ends(name)) for path, name in callers)


def _ends(qualified: str) -> list[int]:
    """An inner function runs with the one around it."""
    return [len(qualified), *(at for at, letter in enumerate(qualified) if letter == ".")]


def _has_other_stores(state: State, name: str, ran: Scopes) -> bool:
    program = state.run.program
    for path in program.index.candidates([name], program.deadline.check):
        for scope, uses in program.index.facts(path).scopes.items():
            owners = {
                each.partition(".")[0] for each in uses.stores | uses.changes if each.endswith(f".{name}")
            }
            if owners - ({"self"} if scope.endswith("init__") else set()) and (path, scope) not in ran:
                return True
    return False
