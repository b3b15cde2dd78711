"""Find the flow graph's edges in the text. A call edge keeps the line of only one of its calls."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function, qualified_name
from livetype.text.buffer import line_starts

if TYPE_CHECKING:
    from livetype.flow.tables import FlowTables, Place, Receiver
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


def receivers_in(tables: FlowTables, source: Source, name: str) -> Callable[[Target], Receiver | None]:
    """What the tables say of the receiver of each use of the attribute."""
    text, known = source.tree.text, tables.receivers(str(source.path), name)
    starts = line_starts(text) if known else [0]

    def receiver(use: Target) -> Receiver | None:
        line = bisect_right(starts, use.start)
        column = len(text[starts[line - 1] : use.end].encode("utf-8", "surrogatepass")) if known else 0
        return known.get((line, column)) if isinstance(use.node, gast.Attribute) else None

    return receiver
