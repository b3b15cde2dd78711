"""Stand-ins for data frames and series. A library supplies its own through `Tables`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.outline import outline
from livetype.worker.rehearsal.scenarios import SECOND, Scenario
from livetype.worker.rehearsal.support import support_for, supports_for
from livetype.worker.wire import Node, make

# Every made-up name and string contains this, so that none is ever offered to the user. It is one word
# in lower case, which survives most cleaning of names, and is part of no word that a real name may have.
MARK = "livetype"


@dataclass(frozen=True)
class Tables:
    classes: dict[str, str]  # `frame` or `series`, by the name of the class.
    kind: Callable[[Any], str]  # `frame`, `series`, or nothing.
    # For a kind of table, the kind of a series' contents, and whether the rows are numbered.
    candidates: Callable[[str, str, bool], list[tuple[str, ...]]]
    build: Callable[[tuple[str, ...], tuple[tuple[str, str], ...], Scenario], Any]  # With the known columns.
    column_clues: Callable[[Node], tuple[str, ...]]  # The strings in a question that may name columns.
    contents: Callable[[Any], dict[str, str]]  # The kind of data in each named column.
    has_made_up_columns: Callable[[Any], bool]


def tables_among(packages: frozenset[str]) -> Tables | None:
    return next((each.tables for each in supports_for(packages) if each.tables), None)


def tables_of(value: Any) -> Tables | None:
    """The hooks of its library, if it is a frame or a series."""
    found = support_for(module_of(type(value)).partition(".")[0]).tables
    return found if found is not None and found.kind(value) else None


def table_kind(value: Any) -> str:
    found = tables_of(value)
    return "" if found is None else found.kind(value)


def column_clues(question: Node) -> tuple[str, ...]:
    found = tables_among(outline(question).packages)
    return () if found is None else found.column_clues(question)


def word(scenario: Scenario) -> str:
    return MARK + "_too" * (scenario.index == SECOND)


def known_columns(question: Node) -> set[str]:
    """The columns that the source has put in the open frames at hand."""
    found: set[str] = set()
    seen, stack = set(), [question]
    while stack:
        node = stack.pop()
        if node.op == "frame":
            found.update(name for name, _ in node.parts[1])
        elif node not in seen:
            seen.add(node)
            stack += [each for each in node.inputs() if "frame" in outline(each).traits]
    return found


def recipe(library: str, kind: str, columns: dict[str, str], is_numbered: bool = False) -> Node:
    details = columns.get("", "") if kind == "series" else tuple(columns.items())
    return make(kind, make("import", library), details, is_numbered)
