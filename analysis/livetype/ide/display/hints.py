"""Inlay hints: a variable's shape, or else its type, wherever the line does not already say it."""

from __future__ import annotations

import itertools
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import last_name
from livetype.ide.display.presentation import is_news, shapes_text, shorten
from livetype.ide.refactoring.annotations import variable_annotation
from livetype.ide.results import InlayHint
from livetype.queries.results import Summary
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.scopes import parameters
from livetype.syntax.tree import Tree
from livetype.text.buffer import line_start

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# VS Code cuts off the hints of a line once they are this long together.
LONGEST_LINE_OF_HINTS = 43
_LEFT_OUT = "_"  # A size that is known, and too long.
_SAYS_NOTHING = re.compile(r"(Eager)?Tensor|Array|None|Unknown")
_DTYPE = re.compile(r"\b(?:bool|b?float\d+|u?int\d+|complex\d+)(?=\[)")

_LITERALS = (gast.Constant, gast.JoinedStr, gast.Lambda)
_DISPLAYS = (gast.List, gast.Tuple, gast.Set, gast.Dict)
_PLAIN_RESULTS = frozenset({"len", "repr", "isinstance", "range"})

# A target, and the expression that it is given whole, if there is one.
_Site = tuple[gast.AST, gast.AST | None]


def inlay_hints(
    analysis: Analysis,
    source: Source,
    start: int,
    end: int,
    *,
    types: bool = True,
    shapes: bool = True,
    companion: bool = False,
    with_edits: bool = False,
) -> list[InlayHint]:
    tree = source.tree
    hints, briefer = [], {}
    for node in _nodes_between(tree, tree.body, start, end):
        for target, given, wants_type in _sites(node):
            offset = tree.name_span(target)[1]
            wants_type = wants_type and types
            if not start <= offset <= end or _is_literal(given) or not (wants_type or shapes):
                continue
            with analysis.without_guesses():
                summary = analysis.summary(analysis.value_of(target))
            if summary.is_outdated:  # A hint has no room to say so.
                continue
            labels = _shape_labels(summary) if shapes and summary.origin != "guessed" else []
            is_typed = wants_type and _is_worth_saying(summary, given) and (is_news(summary) or not companion)
            if not labels and not is_typed:
                continue
            labels = labels or [_unqualified(summary)]
            written = variable_annotation(analysis, source, target) if with_edits else None
            hints.append(InlayHint(offset, f": {labels[0]}", written.edits if written else ()))
            briefer[offset] = f": {labels[-1]}"
    lines = itertools.groupby(
        sorted(hints, key=lambda hint: hint.offset), lambda hint: line_start(tree.text, hint.offset)
    )
    return [hint for _, line in lines for hint in _fitted(list(line), briefer)]


def _shape_labels(summary: Summary) -> list[str]:
    """All of its shapes, and then what they have in common; whichever of these say something."""
    several = [] if summary.is_in_a_loop or not all(map(_has_sizes, summary.shapes)) else summary.shapes
    return [each for each in (shapes_text(several), summary.common_shape) if _has_sizes(each)]


def _has_sizes(shape: str) -> bool:
    return bool(shape) and not shape.endswith(("[...]", "[…, ?]", "[…]"))


def _fitted(hints: list[InlayHint], briefer: Mapping[int, str]) -> list[InlayHint]:
    """Give up what says least until a line's hints fit: other shapes, dtypes, repeats, whole hints."""

    def merged(hints: list[InlayHint]) -> list[InlayHint]:
        return [each._replace(label=briefer[each.offset]) for each in hints]

    for shorter in (merged, _without_dtypes, _without_repeats, _fewer):
        if sum(len(each.label) for each in hints) > LONGEST_LINE_OF_HINTS:
            hints = shorter(hints)
    return hints


def _without_dtypes(hints: list[InlayHint]) -> list[InlayHint]:
    return [each._replace(label=_DTYPE.sub("", each.label)) for each in hints]


def _without_repeats(hints: list[InlayHint]) -> list[InlayHint]:
    """`q, k, v: [B, T, width]`."""
    following = [*(each.label for each in hints[1:]), ""]
    return [each for each, label in zip(hints, following, strict=True) if each.label != label]


def _fewer(hints: list[InlayHint]) -> list[InlayHint]:
    room = LONGEST_LINE_OF_HINTS
    kept: list[InlayHint] = []
    for each in hints:
        label = each.label if kept else _within(each.label, room)
        if label and len(label) <= room:
            kept.append(each._replace(label=label))
            room -= len(label)
    return kept


def _within(label: str, room: int) -> str:
    """A shape gives up its longest sizes whole. Hover has them."""
    if not label.startswith(": ["):
        return shorten(label, room)
    sizes = label[3:-1].split(", ") if " or " not in label else []
    while sizes and len(label) > room and len(longest := max(sizes, key=len)) > 1:
        sizes[sizes.index(longest)] = _LEFT_OUT
        label = f": [{', '.join(sizes)}]"
    return label


def _nodes_between(tree: Tree, body: Sequence[gast.AST], start: int, end: int) -> Iterator[gast.AST]:
    """Opens only the chunks that reach into the range."""
    first = max(0, bisect_right(body, start, key=lambda chunk: tree.span(chunk)[0]) - 1)
    stack = list(body[first : bisect_right(body, end, key=lambda chunk: tree.span(chunk)[0])])
    while stack:
        node = stack.pop()
        if isinstance(node, Chunk):
            begins, ends = tree.span(node)
            stack += node.statements if begins <= end and start <= ends else ()
        else:
            yield node
            stack += (child for child in raw_children(node) if not isinstance(child, gast.expr))


def _sites(node: gast.AST) -> Iterator[tuple[gast.AST, gast.AST | None, bool]]:
    """Each target, the expression that it is given, and whether its type may be shown or only a shape."""
    match node:
        case gast.Assign(targets=[target, *_], value=value):
            yield from ((each, given, True) for each, given in _unpack(target, value))
        case gast.For(target=target, iter=source) | gast.AsyncFor(target=target, iter=source):
            if not (isinstance(source, gast.Call) and last_name(source) == "range"):
                yield from ((each, None, True) for each, _ in _unpack(target, None))
        case gast.withitem(optional_vars=gast.AST() as target, context_expr=manager):
            yield from ((each, given, True) for each, given in _unpack(target, manager))
        case gast.AnnAssign(target=gast.Name() as target, value=gast.AST() as value):
            yield target, value, False
        case gast.arguments():
            yield from ((each, None, False) for each in parameters(node) if each.id not in ("self", "cls"))


def _unpack(target: gast.AST, given: gast.AST | None) -> Iterator[_Site]:
    if isinstance(target, gast.Tuple | gast.List):
        items = given.elts if isinstance(given, gast.Tuple | gast.List) else []
        for index, each in enumerate(target.elts):
            yield from _unpack(each, items[index] if len(items) == len(target.elts) else None)
    elif isinstance(target, gast.Starred):
        yield from _unpack(target.value, None)
    elif last_name(target).isidentifier() and last_name(target) != "_":
        yield target, given


def _is_literal(node: gast.AST | None) -> bool:
    if node is None or isinstance(node, _LITERALS):
        return node is not None
    is_arithmetic = isinstance(node, (*_DISPLAYS, gast.UnaryOp, gast.BinOp))
    return is_arithmetic and not any(isinstance(each, gast.Name) for each in walk(node))


def _is_worth_saying(summary: Summary, given: gast.AST | None) -> bool:
    if summary.kind != "instance" or summary.origin == "guessed" or summary.type in ("None", "Never"):
        return False
    if all(map(_SAYS_NOTHING.fullmatch, _unqualified(summary).split(" | "))):
        return False
    if isinstance(given, gast.Compare) and summary.type == "bool":
        return False
    if isinstance(given, gast.Call):
        return last_name(given) not in (*_PLAIN_RESULTS, _unqualified(summary).partition("[")[0])
    return True


def _unqualified(summary: Summary) -> str:
    return re.sub(r"\b(?:[A-Za-z_]\w*\.)+(?=\w)", "", summary.type)
