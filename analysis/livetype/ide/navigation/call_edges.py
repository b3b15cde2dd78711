"""Find the flow graph's call edges in the text. An edge keeps the line of only one of its calls."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target
from livetype.index.bindings import lookup
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function, qualified_name
from livetype.text.buffer import line_starts

if TYPE_CHECKING:
    from livetype.flow.tables import FlowTables, Place
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def place_of(source: Source, function: gast.AST | None) -> Place:
    return str(source.path), qualified_name(function) if function else ""  # type: ignore[arg-type]


def caller_of(use: Target) -> Place:
    return place_of(use.source, enclosing_function(ancestors(use.node)))


def lines_calling(analysis: Analysis, function: gast.AST) -> Iterator[tuple[Source, list[gast.Call]]]:
    """For each caller, the calls on one line. One of them reaches the function."""
    starts_in = cache(line_starts)
    for path, _, line in analysis.tables().callers(place_of(source_of(function), function)):
        analysis.deadline.check()
        if line and (source := analysis.project.source(Path(path))):
            tree = source.tree
            start, end = [*starts_in(tree.text)[line - 1 : line + 1], len(tree.text), len(tree.text)][:2]
            at = start + len(tree.text[start:end]) - len(tree.text[start:end].lstrip())
            statement = next(
                (each for each in reversed(tree.path_at(at)) if isinstance(each, gast.stmt)), None
            )
            nodes = walk(statement.chunk) if statement else ()
            calls = (each for each in nodes if isinstance(each, gast.Call))
            if found := [each for each in calls if start <= tree.span(each)[0] < end]:
                yield source, sorted(found, key=tree.span)


class MethodCalls:
    """Tells which calls of a name reach one family of methods, without running any body."""

    def __init__(self, tables: FlowTables, name: str, classes: Iterable[Place]) -> None:
        family = {each for each in classes if tables.cls(each)}
        definers = {place: cls for place, cls in tables.classes() if name in cls.names}
        family |= {
            base for each in family & definers.keys() for base in definers[each].mro if base in definers
        }
        self._lines: defaultdict[Place, set[int]] = defaultdict(set)
        self._in_doubt: set[Place] = set()  # The callers that may also reach some other method of the name.
        for (path, cls), table in definers.items():
            for file, caller, line in tables.callers((path, f"{cls}.{name}")):
                if family.isdisjoint(table.mro):
                    self._in_doubt.add((file, caller))
                elif line:
                    self._lines[file, caller].add(line)

    def among(self, uses: Iterable[Target]) -> set[gast.AST]:
        """Of one file's uses. Calls on the same value of a variable stand for each other."""
        by_line: defaultdict[int, set[tuple[Place, object]]] = defaultdict(set)
        calls = {}
        starts: list[int] = []
        for use in uses:
            if isinstance(use.node, gast.Attribute) and use.call:
                starts = starts or list(line_starts(use.source.tree.text))
                calls[use.node] = caller_of(use), _receiver(use)
                by_line[bisect_right(starts, use.source.tree.span(use.call)[0])].add(calls[use.node])
        alone = ((line, call) for line, alike in by_line.items() if len(alike) == 1 for call in alike)
        proven = {call for line, call in alone if line in self._lines.get(call[0], ())}
        return {node for node, call in calls.items() if call in proven and call[0] not in self._in_doubt}


def _receiver(use: Target) -> object:
    """The same for receivers that must be the same object."""
    written = getattr(use.node, "value", None)
    binding = lookup(use.source.tree, use.path, written.id) if isinstance(written, gast.Name) else None
    return binding.nodes[0] if binding and len(binding.nodes) == 1 else written
