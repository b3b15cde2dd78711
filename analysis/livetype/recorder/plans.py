"""For one function, class body or module: what each line binds, and at which lines that can be read.

Python reports a line before it runs. So a statement's variables are read when the next one is reported.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from .places import (
    DEFINITIONS,
    FUNCTIONS,
    StatementId,
    blocks_of,
    head_of,
    kind_of,
    number_places,
    parameter_name,
    parameters_of,
    signature_place,
    statement_digest,
)
from .schemas import Sketch

# A place is looked at this often, or until so many looks in a row have shown nothing new.
MAX_VISITS = 50
MAX_REPEATS = 16
# So many of a statement's lines may be reported before its variables are read. A loop over nothing
# and a long comprehension would otherwise never be left alone.
MAX_WAITS = 60
EXIT = 0  # Stands among line numbers for the end of the frame.


class SamplePoint:
    """A statement that binds names or returns, or a function's parameters, and what was seen there."""

    def __init__(self, node: Any, names: list[str]) -> None:
        self.node, self.names = node, names
        self.visits_left = MAX_VISITS
        self.waits = 0  # Since it was last read.
        self.repeats = 0  # Looks in a row that showed nothing new.
        self.classes: set[tuple[int, ...]] = set()
        self.written: set[str] = set()
        self.read_at: frozenset[int] = frozenset()
        self.lines = range(0)
        self.receiver = 0  # The id of `self` in the first sample.
        self.records: dict[str, tuple[int, Sketch]] = {}  # By name: the dict last seen, with its id.

    def note_repeat(self) -> None:
        self.repeats += 1
        if self.repeats >= MAX_REPEATS:
            self.visits_left = 0


class Plan:
    def __init__(self, scope: str, node: Any, text_of: Callable[[Any], str]) -> None:
        self.scope, self._node, self._text_of = scope, node, text_of
        self._statements: list[Any] = []
        self._bindings: list[SamplePoint] = []
        self._occupants: Counter[int] = Counter()  # How many statements start or end on each line.
        self.globals: set[str] = set()
        self.parameters: SamplePoint | None = None
        self.binding_at: dict[int, SamplePoint] = {}
        self.loop_at: dict[int, SamplePoint] = {}  # By the first line of its body.
        self.result_at: dict[int, SamplePoint] = {}
        if kind_of(node) in FUNCTIONS and (names := [*map(parameter_name, parameters_of(node))]):
            self.parameters = SamplePoint(node, names)
        self._walk(node.body, frozenset({EXIT}))
        for site in self._bindings:
            self._settle(site)

    def place_of(self, site: SamplePoint) -> StatementId:
        if site is self.parameters:
            return signature_place(self.scope, self._node, self._text_of)
        return self._places[site.node]

    def is_spent(self) -> bool:
        return not any(site.visits_left > 0 for site in (*self._bindings, *self.result_at.values()))

    def mentions(self, names: frozenset[str]) -> bool:
        return any(type(node) is ast.Name and node.id in names for node in ast.walk(self._node))

    def unseen(self) -> Iterator[tuple[SamplePoint, list[str]]]:
        """The sites that were never read, each with those of its names that no other statement binds."""
        for site in self._bindings:
            if site.visits_left == MAX_VISITS and (names := self.bound_once(site.names)):
                yield site, names

    @cached_property
    def _places(self) -> dict[Any, StatementId]:
        digests = [statement_digest(each, self._text_of) for each in self._statements]
        return dict(zip(self._statements, number_places(self.scope, digests)))

    @cached_property
    def _stores(self) -> Counter[str]:
        found = Counter(self.parameters.names if self.parameters else ())
        for node in ast.walk(self._node):
            if type(node) is ast.Name and type(node.ctx) is ast.Store:
                found[node.id] += 1
            elif node is not self._node and type(name := getattr(node, "name", None)) is str:
                found[getattr(node, "asname", None) or name] += 1
        return found

    def bound_once(self, names: list[str]) -> list[str]:
        return [name for name in names if self._stores[name] == 1 and name not in self.globals]

    def _walk(self, block: list[Any], after: frozenset[int]) -> None:
        for index, statement in enumerate(block):
            kind, lines = kind_of(statement), _lines_of(statement)
            self._occupants.update({lines[0], lines[-1]})
            if kind in DEFINITIONS:
                continue
            self._statements.append(statement)
            if kind == "Global":
                self.globals.update(statement.names)
            elif kind == "Return" and statement.value:
                self.result_at.update(dict.fromkeys(lines, SamplePoint(statement, [])))
            following = _entry(block, index + 1, after)
            self._add_binding(statement, lines, following)
            for inner in blocks_of(statement):
                self._walk(inner, _after_block(statement, inner, following))

    def _add_binding(self, statement: Any, lines: range, following: frozenset[int]) -> None:
        names = [name for target in _targets(statement) for name in _names_in(target)]
        read_at = _entry(statement.body, 0, following) if hasattr(statement, "body") else following
        heads = [node for node in head_of(statement) if ":=" in self._text_of(node)]
        if heads:  # It may be skipped, so the name must have no other source.
            inner = [each for node in heads for each in ast.walk(node) if type(each) is ast.NamedExpr]
            names += self.bound_once([each.target.id for each in inner])
        if names:
            site = SamplePoint(statement, [*dict.fromkeys(names)])
            site.lines, site.read_at = lines, read_at
            self._bindings.append(site)

    def _settle(self, site: SamplePoint) -> None:
        first, last = site.lines[0], site.lines[-1]
        is_handler = any(getattr(each, "lineno", 0) == first for each in self._clauses)
        if self._occupants[first] > 1 or self._occupants[last] > 1 or is_handler:
            # As in `if ready: x = 1`. That the line ran does not say that the statement did.
            site.names = self.bound_once(site.names)
            site.read_at = frozenset({EXIT, *self._occupants}).difference(site.lines)
        if site.names and first not in self.binding_at:
            self.binding_at.update(dict.fromkeys(site.lines, site))
            if kind_of(site.node) in ("For", "AsyncFor"):
                self.loop_at.update(dict.fromkeys(site.read_at, site))
        elif not site.names:
            site.visits_left = 0

    @cached_property
    def _clauses(self) -> list[Any]:
        handlers = [clause for each in self._statements for clause in getattr(each, "handlers", ())]
        return handlers + [case.pattern for each in self._statements for case in getattr(each, "cases", ())]


def _lines_of(statement: Any) -> range:
    """For a compound statement, the lines of its head."""
    if kind_of(statement) in DEFINITIONS:
        first = min(each.lineno for each in (statement, *statement.decorator_list))
        return range(first, max(statement.lineno + 1, statement.body[0].lineno))
    heads = head_of(statement)
    return range(statement.lineno, (heads[-1].end_lineno if heads else statement.lineno) + 1)


def _entry(block: list[Any], start: int, after: frozenset[int]) -> frozenset[int]:
    """The lines of which one is reported first, when a block runs from `start`."""
    if start == len(block):
        return after
    statement = block[start]
    kind, lines = kind_of(statement), frozenset(_lines_of(statement))
    if kind in ("Try", "TryStar", "While"):  # `try:` and `while True:` may have no code.
        return lines | _entry(statement.body, 0, frozenset())
    is_idle = kind in ("Expr", "AnnAssign") and kind_of(statement.value) in ("Constant", "NoneType")
    if kind in ("Global", "Nonlocal", "Pass") or (is_idle and not _targets(statement)):
        return lines | _entry(block, start + 1, after)
    return lines


def _after_block(statement: Any, block: list[Any], following: frozenset[int]) -> frozenset[int]:
    kind = kind_of(statement)
    if kind in ("For", "AsyncFor", "While") and block is statement.body:
        return _entry([statement], 0, following)
    if kind in ("With", "AsyncWith"):
        return following.union(_lines_of(statement))
    if kind in ("Try", "TryStar") and block is not statement.finalbody:
        following = _entry(statement.finalbody, 0, following)
        return _entry(statement.orelse, 0, following) if block is statement.body else following
    return following


def _targets(statement: Any) -> list[Any]:
    kind = kind_of(statement)
    if kind == "Assign":
        return list(statement.targets)
    if kind in ("AugAssign", "For", "AsyncFor") or (kind == "AnnAssign" and statement.value):
        return [statement.target]
    return [item.optional_vars for item in statement.items] if kind in ("With", "AsyncWith") else []


def _names_in(target: Any) -> Iterator[str]:
    """Such as `x`, or `self.x`."""
    if type(target) is ast.Name:
        yield target.id
    elif type(target) is ast.Attribute and type(target.value) is ast.Name:
        yield f"{target.value.id}.{target.attr}"
    elif type(target) is ast.Starred:
        yield from _names_in(target.value)
    elif type(target) in (ast.Tuple, ast.List):
        for each in target.elts:
            yield from _names_in(each)
