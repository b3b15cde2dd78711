"""Write the comment in which the user states the shape of a parameter that has none."""

from __future__ import annotations

from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import target_at
from livetype.ide.results import Edit, Refactoring
from livetype.program.stated import stated_shapes
from livetype.syntax.nodes import docstring, flatten
from livetype.syntax.paths import NamedFunction, ancestors, enclosing_function
from livetype.text.buffer import line_end, line_start

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def shape_comment_at(analysis: Analysis, source: Source, offset: int) -> Refactoring | None:
    target = target_at(source, offset)
    if target is None or not analysis.lacks_a_shape(target.node):
        return None
    function = enclosing_function(ancestors(target.node))
    if not isinstance(function, NamedFunction) or target.name in stated_shapes.of_parameters(function):
        return None
    tree, first = source.tree, next(iter(flatten(function.body)))
    start, end = tree.span(first)
    indent = tree.text[line_start(tree.text, start) : start]
    if indent.strip():  # The body is on the header's line.
        return None
    comment = f"# {target.name}: [batch, ...]"
    ending = "\r\n" if "\r\n" in tree.text else "\n"
    if isinstance(first, gast.Expr) and docstring(function.body):
        place, text = line_end(tree.text, end), f"{ending}{indent}{comment}"
    else:
        place, text = line_start(tree.text, start), f"{indent}{comment}{ending}"
    return Refactoring(f"State the shape of '{target.name}'", (Edit(place, place, text),))
