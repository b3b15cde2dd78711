"""Every place that gives a variable a value, with what hover would say there."""

from __future__ import annotations

from typing import TYPE_CHECKING

import gast

from livetype.ide.display.presentation import headline, note, type_text
from livetype.ide.display.tables import table_line
from livetype.ide.results import VariableType
from livetype.index.bindings import is_parameter
from livetype.syntax.nodes import walk

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def variable_types(analysis: Analysis, source: Source) -> list[VariableType]:
    tree = source.tree
    variables = []
    for chunk in tree.body:
        for node in walk(chunk):
            if name := _variable_name(node):
                summary = analysis.summary(analysis.value_of(node))
                words = (
                    type_text(summary),
                    summary.shapes,
                    headline(name, summary),
                    summary.origin,
                    " · ".join(filter(None, (table_line(summary.table), note(summary)))),
                )
                start, end = tree.name_span(node)
                variables.append(VariableType(name, start, end, *words))
    return sorted(variables, key=lambda variable: variable.start)


def _variable_name(node: gast.AST) -> str:
    match node:
        case gast.Name(id=name) if is_parameter(node):
            return "" if name in ("self", "cls") else name
        case gast.Name(id=name, ctx=gast.Store()) if name != "_" and name.isidentifier():
            return name
        case gast.Attribute(value=gast.Name(id=owner), attr=name, ctx=gast.Store()) if name.isidentifier():
            return f"{owner}.{name}"
    return ""
