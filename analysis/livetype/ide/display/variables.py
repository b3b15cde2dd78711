"""The places that give a variable a value or return one, with what hover would say there."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import gast

from livetype.ide.display.presentation import headline, note, shorten, type_text
from livetype.ide.display.tables import table_line
from livetype.ide.results import AnswerSource, Location, VariableType
from livetype.index.bindings import is_parameter
from livetype.project.sources import Definition
from livetype.syntax.nodes import MISSING, walk
from livetype.syntax.paths import NamedFunction, ancestors, enclosing_function, qualified_name
from livetype.values.kinds import UNKNOWN

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.queries.results import Summary

_RETURN = "return"


def in_file(source: Source) -> list[gast.AST]:
    return _listed(node for chunk in source.tree.body for node in walk(chunk))


def on_line(source: Source, start: int, end: int) -> list[gast.AST]:
    """If it lists none: those of the statement that it continues, or else the variables that it reads."""
    tree = source.tree
    indent = len(line := tree.text[start:end]) - len(line.lstrip())
    chunks = dict.fromkeys(filter(None, map(tree.chunk_at, (start + indent, end))))
    here = [
        node
        for chunk in chunks
        for node in walk(chunk)
        if isinstance(node, gast.Name | gast.Attribute | gast.Return) and start <= _span(node)[0] < end
    ]
    statements = [each for each in tree.path_at(start + indent) if isinstance(each, gast.stmt)]
    simple = [each for each in statements[-1:] if line.strip() and not {"body", "cases"} & set(each._fields)]
    return (
        _listed(here)
        or _listed(node for each in simple for node in walk(each))
        or list({_text(each): each for each in reversed(here) if _is_read_variable(each)}.values())
    )


def at(source: Source, offset: int) -> list[gast.AST]:
    """The innermost expression, or the `return`. On a bracket, that is the call or the subscript."""
    tree = source.tree
    for node in reversed(tree.path_at(offset)):
        if isinstance(node, gast.expr | gast.Return):
            start, end = tree.span(node)
            if start <= offset < end and getattr(node, "id", "") != MISSING:
                return [node]
    return []


def variable_types(
    analysis: Analysis, source: Source, nodes: Iterable[gast.AST] | None = None, *, with_members: bool = False
) -> list[VariableType]:
    chosen = in_file(source) if nodes is None else nodes
    found = (_described(analysis, source, each, with_members) for each in chosen)
    return sorted(found, key=lambda variable: variable.start)


def _described(analysis: Analysis, source: Source, node: gast.AST, with_members: bool) -> VariableType:
    expression = node.value if isinstance(node, gast.Return) else node
    value = analysis.value_of(expression) if expression else analysis.interpreter(UNKNOWN).none
    summary = analysis.summary(value)
    name = _listed_name(node) or shorten(_text(node))
    function = enclosing_function(ancestors(node))
    members = analysis.members(value) if with_members else None
    return VariableType(
        name,
        *_span(node),
        type=type_text(summary),
        shapes=summary.shapes,
        headline=headline(name, summary),
        origin=summary.origin,
        note=" · ".join(filter(None, (table_line(summary.table), note(summary)))),
        role=_role(node),
        function=qualified_name(function) if function else "",
        numbers=summary.numbers,
        table=summary.table,
        keys=tuple(analysis.keys(value)) if summary.kind == "instance" else (),
        members=members and {each: members[each] for each in sorted(members) if not each.startswith("_")},
        source=_source(summary, Definition(source, node)),
    )


def _source(summary: Summary, own: Definition) -> AnswerSource:
    kind, detail = str(summary.origin), summary.detail
    if kind == "declared":  # A class or a function is that by its `def`.
        kind, detail = ("stated", "annotation") if summary.kind == "instance" else ("inferred", "")
    place = summary.place if summary.place and kind != "recorded" else own
    return AnswerSource(
        kind, detail, Location(place.source.path, *(_span(place.node) if place.node else (0, 0)))
    )


def _span(node: gast.AST) -> tuple[int, int]:
    tree = node.chunk.tree
    if isinstance(node, gast.Return):
        start = tree.span(node)[0]
        return start, start + len(_RETURN)
    return (
        tree.name_span(node)
        if isinstance(node, gast.Name | gast.Attribute | NamedFunction)
        else tree.span(node)
    )


def _text(node: gast.AST) -> str:
    return (
        node.id if isinstance(node, gast.Name) else " ".join(node.chunk.text[node.start : node.end].split())
    )


def _role(node: gast.AST) -> str:
    if isinstance(node, gast.Return):
        return _RETURN
    return "parameter" if is_parameter(node) else "variable" if _listed_name(node) else "expression"


def _listed(nodes: Iterable[gast.AST]) -> list[gast.AST]:
    return [each for each in nodes if _listed_name(each)]


def _listed_name(node: gast.AST) -> str:
    match node:
        case gast.Return():
            return _RETURN
        case gast.Name(id=name) if is_parameter(node):
            return "" if name in ("self", "cls") else name
        case gast.Name(id=name, ctx=gast.Store()) if name != "_" and name.isidentifier():
            return name
        case gast.Attribute(value=gast.Name(id=owner), attr=name, ctx=gast.Store()) if name.isidentifier():
            return f"{owner}.{name}"
    return ""


def _is_read_variable(node: gast.AST) -> bool:
    """A name or a field of `self`, unless it is only called."""
    match node:
        case gast.Name(id=name, ctx=gast.Load()) | gast.Attribute(value=gast.Name(id="self"), attr=name):
            is_called = getattr(ancestors(node)[1], "func", None) is node
            return name.isidentifier() and name not in ("self", "cls") and not is_called
    return False
