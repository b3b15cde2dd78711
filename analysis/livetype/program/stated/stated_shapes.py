"""The shapes that people write for parameters in docstrings and comments, such as `(B, C, T)`."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import gast

from livetype.algebra.formulas import formula
from livetype.syntax.nodes import docstring, flatten, walk
from livetype.syntax.paths import FunctionNode
from livetype.syntax.shape_uses import shape_use
from livetype.text.buffer import line_end, line_start
from livetype.types import arguments
from livetype.values.recipes import ANY_LEADING_SIZES, Dim

ANY_SIZES = ANY_LEADING_SIZES  # Here it may stand at any place.
_MAX_RANK = 6
_MAX_WORDS_IN_A_NAME = 3  # As in `[Batch, Input length, Channel]`.
_BRACKETS = re.compile(r"\(([^()\[\]]+)\)|\[([^()\[\]]+)\]")
_SEPARATOR = re.compile(r"\s*[,\u00d7]\s*|\s+[xX]\s+")
_TYPE_WORDS = re.compile(
    r"optional|default|\b(int|float|bool|str|tuple|list|dict|none|true|false|callable|or|and|if|of|the|a)\b"
    r"|tensor|array|\be\.g|\bi\.e",
    re.IGNORECASE,
)
_RANGE_WORDS = re.compile(r"\b(in|range|between|interval|values?|to|e\.g\.|i\.e\.)[ :,]*$")
_HOLDS_SEVERAL = re.compile(r"\b(tuple|list|dict|sequence)s?(\[|\)|,|:| of\b| containing\b)", re.IGNORECASE)
_ARRAY_WORDS = re.compile(r"tensor|shape|array", re.IGNORECASE)
_END_OF_PARAMETERS = re.compile(r"^\s*(Returns?|Yields?|Examples?|Outputs?):?\s*$", re.MULTILINE)


class StatedShape(NamedTuple):
    dims: tuple[Dim, ...]
    source: Literal["annotation", "docstring", "comment", "code"]
    is_of_an_array: bool = True  # `size: (H, W)` may just as well be a pair of ints.


def of_parameters(node: FunctionNode) -> dict[str, StatedShape]:
    if isinstance(node, gast.Lambda):
        return {}
    names = [each.name for each in arguments.formals(node) if each.kind not in ("star", "double-star")]
    prose = _END_OF_PARAMETERS.split(inspect.cleandoc(docstring(node.body) or ""))[0]
    found = {}
    for name in names:
        shapes = (
            *(_shape(each, "comment") for each in _comments_on(node, name, names)),
            *(_shape(each, "docstring") for each in _entries(prose, name, names)),
        )
        if shape := next(filter(None, shapes), None):
            found[name] = shape
    return found


def unpacked(node: FunctionNode) -> dict[str, StatedShape]:
    """`B, C, T = x.shape`, before anything may have changed `x` or returned."""
    found: dict[str, StatedShape] = {}
    stored: set[str] = set()
    for statement in flatten(node.body) if isinstance(node.body, list) else ():
        match statement:
            case gast.Assign(targets=[gast.Tuple(elts=targets)], value=value) if use := shape_use(value):
                names = [each.id for each in targets if isinstance(each, gast.Name)]
                if use.kind == "shape" and use.variable not in stored and len(names) == len(targets):
                    dims = tuple(None if each == "_" else each for each in names)
                    found.setdefault(use.variable, StatedShape(dims, "code"))
        if any(isinstance(each, gast.Return) for each in walk(statement)):
            break
        stored.update(each.id for each in walk(statement) if _is_store(each))  # type: ignore[attr-defined]
    return found


def _is_store(node: gast.AST) -> bool:
    return isinstance(node, gast.Name) and isinstance(node.ctx, gast.Store)


def _comments_on(node: FunctionNode, name: str, names: list[str]) -> Iterator[str]:
    """The one beside the parameter, and those that name it before it is given another value."""
    tree = node.chunk.tree
    text, (start, end) = tree.text, tree.span(node)
    if "#" not in text[start : line_end(text, end)]:
        return
    places = {each.name: tree.span(each.node)[0] for each in arguments.formals(node) if each.node}
    lines = {each: line_start(text, place) for each, place in places.items() if each not in ("self", "cls")}
    if [*lines.values()].count(lines.get(name, -1)) == 1:
        yield text[places[name] : line_end(text, places[name])].partition("#")[2]
    stores = [tree.span(each)[0] for each in walk(node) if _is_store(each) and each.id == name]  # type: ignore[attr-defined]
    end = line_start(text, min(stores)) if stores else line_end(text, end)
    for line in text[start:end].splitlines():
        yield from _entries(line.partition("#")[2], name, names)


def _entries(text: str, name: str, names: list[str]) -> Iterator[str]:
    """What follows the name where a line or a clause starts with it, up to the next such entry."""

    def head(pattern: str) -> str:
        return rf"(?:^|[,;] |:param (?:\S+ )?|:type )[ \t]*[-*`]*[ ]*[*`]*(?:{pattern})[*`]*"

    follows = r"(?=[ ]*(?:[:(\[]|->|- |\.shape|shape|is\b))"
    for match in re.finditer(head(re.escape(name)) + follows, text, re.MULTILINE):
        line = text[line_start(text, match.end()) :]
        indent = len(line) - len(line.lstrip(" "))
        ends = rf"\n(?! {{{indent + 1}}})|{head('|'.join(map(re.escape, names)))}[ ]*:"
        yield re.split(ends, text[match.end() :], maxsplit=1)[0]


def _shape(entry: str, source: Literal["docstring", "comment"]) -> StatedShape | None:
    """The one shape in an entry. If it gives several, as in `(T, E) or (B, T, E)`, none is sure."""
    found: list[tuple[Dim, ...]] = []
    for match in _BRACKETS.finditer(entry):
        before = entry[: match.start()]
        is_square = match[2] is not None
        dims = _dims(match[1] or match[2], may_be_single=is_square or before.rstrip(" :").endswith("shape"))
        is_attached = bool(before) and before[-1].isalnum() and not _ARRAY_WORDS.search(before[-6:])
        if dims and not is_attached and not _RANGE_WORDS.search(before):
            if _HOLDS_SEVERAL.search(before):
                return None
            is_alternative = re.search(r"\bor\b", before.rpartition("]" if is_square else ")")[2])
            found += [dims] if not found or is_alternative else []
            is_sure = is_square or len(dims) > 2 or _ARRAY_WORDS.search(entry) is not None
    return StatedShape(found[0], source, is_sure) if len(found) == 1 else None


def _dims(listed: str, *, may_be_single: bool) -> tuple[Dim, ...] | None:
    words = _SEPARATOR.split(listed.strip(" `"))
    if len(words) == 1 and not may_be_single:
        return None
    words = words[:-1] if len(words) > 1 and not words[-1] else words
    dims: list[Dim] = []
    for word in (each.strip(" `") for each in words):
        if word in ("...", "…", "*"):
            dims.append(ANY_SIZES)
        elif word in ("?", "_", "None", "-1") and len(words) > 2:
            dims.append(None)
        elif (dim := _dim(word)) is not None:
            dims.append(dim)
        else:
            return None
    return tuple(dims) if len(dims) <= _MAX_RANK and dims.count(ANY_SIZES) < 2 else None


def _dim(word: str) -> Dim:
    word = word.partition("=")[0].strip().lstrip("#").replace("'", "_")
    if _TYPE_WORDS.search(word):
        return None
    if re.fullmatch(rf"[A-Za-z]\w*( \w+){{1,{_MAX_WORDS_IN_A_NAME - 1}}}", word):
        word = word.replace(" ", "_")
    size = formula(re.sub("/+", "//", word)) if word else formula(0)
    is_plain = all(each.isidentifier() and each.isascii() for each in size.symbols)
    return size.dim if is_plain and (size.symbols or size.constant > 0) else None
