"""Uses of what is marked `@deprecated`, which editors strike through."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.written_names import written_names
from livetype.ide.results import Diagnostic
from livetype.index.bindings import DEFINITIONS, module_bindings
from livetype.queries.declarations import deprecated_members, deprecation, member_deprecation
from livetype.syntax.scopes import definition
from livetype.values.kinds import Class, Module, Value

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def deprecated_uses(analysis: Analysis, source: Source) -> Iterator[Diagnostic]:
    """A receiver is inferred only for a name that is deprecated in some class that the file names."""
    tree, check = source.tree, analysis.deadline.check
    suspects: set[str] = set()
    analysis.begin(analysis.deadline.for_classes())

    @cache
    def judged(value: Value) -> tuple[Value, str | None]:
        cx = analysis.interpreter(value)
        suspects.update(deprecated_members(cx, value) if isinstance(value, Class) else ())
        return value, deprecation(cx, value)

    @cache
    def of_global(name: str) -> tuple[Value | None, str | None]:
        binders = [definition(each) for each in module_bindings(tree, name)]
        is_fixed = binders and all(isinstance(each, (gast.alias, *DEFINITIONS)) for each in binders)
        return judged(analysis.name_value(source, [], name)) if is_fixed else (None, None)

    @cache
    def of_member(owner: Value, name: str) -> tuple[Value | None, str | None]:
        if isinstance(owner, Class):
            return None, member_deprecation(analysis.interpreter(owner), owner, name)
        return judged(analysis.attribute(owner, name))

    fixed: dict[gast.AST, Value | None] = {}
    reasons: dict[gast.AST, str | None] = {}
    others: list[gast.Attribute] = []
    for chunk in tree.body:
        for node, name, _, binding in reversed(written_names(chunk, check)):
            check()
            if isinstance(node, gast.Attribute) and isinstance(
                owner := fixed.get(node.value), Module | Class
            ):
                fixed[node], reasons[node] = of_member(owner, name)
            elif isinstance(node, gast.Attribute):
                others.append(node)
            elif isinstance(node, gast.Name | gast.alias) and binding is None:
                fixed[node], reasons[node] = of_global(name)
    for node in others:
        if node.attr in suspects:
            with analysis.without_guesses():
                receiver = analysis.receiver_value(node.value)
            reasons[node] = member_deprecation(analysis.interpreter(receiver), receiver, node.attr)
    for node, reason in reasons.items():
        if reason is not None:
            start, end = tree.name_span(node)
            message = f"'{tree.text[start:end]}' is deprecated" + (f": {reason}" if reason else "")
            yield Diagnostic("deprecated", message, start, end, tag="deprecated")
