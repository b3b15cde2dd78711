"""Walk gast nodes, looking through chunks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import gast

from livetype.syntax.chunks import Chunk
from livetype.syntax.parsing import MISSING

__all__ = ["MISSING", "children", "docstring", "flatten", "own_docstring", "raw_children", "walk"]

_NEVER_CHILDREN = frozenset({"ctx", "op", "ops", "id", "attr", "type_comment", "kind"})


class _ChildFields(dict[type[gast.AST], tuple[str, ...]]):
    def __missing__(self, kind: type[gast.AST]) -> tuple[str, ...]:
        self[kind] = tuple(name for name in kind._fields if name not in _NEVER_CHILDREN)
        return self[kind]


_CHILD_FIELDS = _ChildFields({gast.Constant: ()})


def flatten(body: Iterable[gast.stmt]) -> Iterator[gast.stmt]:
    """The statements of a body, with its chunks opened."""
    for statement in body:
        if isinstance(statement, Chunk):
            yield from flatten(statement.statements)
        else:
            yield statement


def raw_children(node: gast.AST) -> list[gast.AST]:
    """As `children`, but a chunk in a body is left closed."""
    if isinstance(node, Chunk):
        return list(node.statements)
    found: list[gast.AST] = []
    for name in _CHILD_FIELDS[type(node)]:
        value = getattr(node, name, None)
        if type(value) is list:
            found += [each for each in value if isinstance(each, gast.AST)]
        elif isinstance(value, gast.AST):
            found.append(value)
    return found


def children(node: gast.AST) -> Iterator[gast.AST]:
    """The nodes directly under `node`, in field order, apart from contexts and operators."""
    for child in raw_children(node):
        if isinstance(child, Chunk):
            yield from flatten(child.statements)
        else:
            yield child


def walk(node: gast.AST) -> Iterator[gast.AST]:
    """`node` and all under it, parents first and in field order. It yields no chunk, and does not recurse."""
    stack = [node]
    while stack:
        node = stack.pop()
        if not isinstance(node, Chunk):
            yield node
        stack += reversed(raw_children(node))


def docstring(body: Iterable[gast.stmt]) -> str | None:
    """The docstring as written, with its indentation."""
    first = next(iter(body), None)
    if isinstance(first, Chunk):
        is_string = first.text[first.start : first.start + 2].lstrip("rRuU").startswith(("'", '"', "("))
        first = next(flatten([first]), None) if is_string else None
    match first:
        case gast.Expr(value=gast.Constant(value=str(text))):
            return text
    return None


def own_docstring(node: gast.AST | None) -> str:
    """That of a def or a class; empty if it has none, and for anything else."""
    body = getattr(node, "body", None)
    return (docstring(body) or "") if isinstance(body, list) else ""
