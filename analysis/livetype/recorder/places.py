"""Name a statement in a way that outlasts edits around it. Serves Python's own trees and gast's alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .layout import digest

FUNCTIONS = ("FunctionDef", "AsyncFunctionDef")
DEFINITIONS = (*FUNCTIONS, "ClassDef")


class StatementId(NamedTuple):
    scope: str  # The names of the definitions around it, joined by dots.
    statement: str  # A digest of its text.
    twin: int  # How many statements with that text come before it in its scope,
    twins: int  # and how many there are in all.
    previous: str  # The digest of the statement before it.


def kind_of(node: object) -> str:
    return type(node).__name__


def blocks_of(statement: Any) -> list[list[Any]]:
    """The lists of statements directly inside it, in the order of the text."""
    clauses = getattr(statement, "handlers", None) or getattr(statement, "cases", ())
    blocks = [getattr(statement, "body", None), *(clause.body for clause in clauses)]
    blocks += (getattr(statement, "orelse", None), getattr(statement, "finalbody", None))
    return [block for block in blocks if block]


def head_of(statement: Any) -> list[Any]:
    """The nodes that a statement evaluates itself: for a compound one, those before its colon."""
    kind = kind_of(statement)
    if kind in ("For", "AsyncFor"):
        return [statement.target, statement.iter]
    if kind in ("With", "AsyncWith"):
        return [part for item in statement.items for part in (item.context_expr, item.optional_vars) if part]
    if kind in ("If", "While"):
        return [statement.test]
    if kind == "Match":
        return [statement.subject]
    return [] if kind in ("Try", "TryStar", *DEFINITIONS) else [statement]


def parameters_of(function: Any) -> list[Any]:
    given = function.args
    return [*filter(None, (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg))]


def parameter_name(parameter: Any) -> str:
    name: str = getattr(parameter, "arg", None) or parameter.id
    return name


def statement_digest(statement: Any, text_of: Callable[[Any], str]) -> str:
    return _digest([text_of(node) for node in head_of(statement)])


def signature_place(scope: str, function: Any, text_of: Callable[[Any], str]) -> StatementId:
    """The place of a function's parameters, which is in its own scope."""
    parameters = parameters_of(function)
    nodes = [*(each.annotation for each in parameters), *function.args.defaults, *function.args.kw_defaults]
    parts = ["def", *map(parameter_name, parameters), *(text_of(node) for node in nodes if node)]
    return StatementId(scope, _digest(parts), 0, 1, "")


def number_places(scope: str, digests: Sequence[str]) -> list[StatementId]:
    """The places of all of a scope's statements but its definitions, given in the order of the text."""
    totals = Counter(digests)
    seen: dict[str, int] = {}
    places, previous = [], ""
    for each in digests:
        seen[each] = twin = seen.get(each, -1) + 1
        places.append(StatementId(scope, each, twin, totals[each], previous))
        previous = each
    return places


def _digest(parts: list[str]) -> str:
    return digest("".join(",".join(parts).split()))
