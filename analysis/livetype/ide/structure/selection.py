"""The ever larger stretches of code around a place, for an editor's "expand selection"."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.ide.cursor.lexing import word_end, word_start
from livetype.syntax.strings import opening_of
from livetype.syntax.tree import Tree


def selections(tree: Tree, offset: int) -> list[tuple[int, int]]:
    """Innermost first. Each holds the one before it."""
    spans = {(word_start(tree.text, offset), word_end(tree.text, offset)), (0, len(tree.text))}
    spans.update(span for node in tree.path_at(offset) for span in _spans_of(tree, node))
    nested = [(offset, offset)]
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        if start <= nested[-1][0] and nested[-1][1] <= end and start < end:
            nested.append((start, end))
    return nested[1:] or nested


def _spans_of(tree: Tree, node: gast.AST) -> Iterator[tuple[int, int]]:
    start, end = tree.span(node)
    yield start, end
    if decorators := getattr(node, "decorator_list", None):
        yield tree.text.rfind("@", 0, tree.span(decorators[0])[0]), end
    if (
        isinstance(node, gast.Constant)
        and isinstance(node.value, str | bytes)
        and tree.text[end - 1] in "'\""
    ):
        written = tree.text[start:end]
        if written.lstrip("rRbBuU").startswith(("'", '"')):
            prefix, quote = opening_of(written)
            yield start + len(prefix) + len(quote), end - len(quote)
    lists = [getattr(node, name, None) for name in ("body", "orelse", "finalbody", "elts")]
    for items in [[*node.args, *node.keywords]] if isinstance(node, gast.Call) else lists:
        if isinstance(items, list) and items:
            spans = [tree.span(each) for each in items]
            first, last = min(spans)[0], max(spans)[1]
            yield first, min(last, end)
