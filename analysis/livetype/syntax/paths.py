"""What lies around a node: its ancestors, its function, its class and its top-level chunk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import gast

from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import raw_children
from livetype.syntax.scopes import definition, scope_of_body

NamedFunction = gast.FunctionDef | gast.AsyncFunctionDef
FunctionNode = NamedFunction | gast.Lambda


def ancestors(node: gast.AST) -> list[gast.AST]:
    """From the node itself out to its top-level chunk, with the chunks between."""
    path = [node]
    while True:
        holder = node.parent if isinstance(node, Chunk) else node.chunk
        parent = _parents(holder).get(node) if holder else None
        if parent is None:
            return path
        path.append(node := parent)


def statements_around(node: gast.AST) -> list[gast.stmt]:
    """The innermost first, which may be the node itself."""
    return [each for each in ancestors(node) if isinstance(each, gast.stmt) and not isinstance(each, Chunk)]


@per_chunk
def _parents(chunk: Chunk) -> dict[gast.AST, gast.AST]:
    found: dict[gast.AST, gast.AST] = {}
    stack: list[gast.AST] = [chunk]
    while stack:
        parent = stack.pop()
        for child in raw_children(parent):
            found[child] = parent
            if not isinstance(child, Chunk):
                stack.append(child)
    return found


def enclosing_function(path: list[gast.AST]) -> FunctionNode | None:
    """The function whose call evaluates `path[0]`. Decorators, defaults and annotations are outside it."""
    for index, parent in enumerate(path[1:], 1):
        if isinstance(parent, FunctionNode):
            child = path[index - 1]
            is_parameter = (
                index == 2 and child is parent.args and isinstance(getattr(path[0], "ctx", None), gast.Param)
            )
            if is_parameter or child is parent.body or isinstance(child, gast.stmt):
                return parent
    return None


def class_around(node: gast.AST) -> gast.ClassDef | None:
    """The class in whose own body the node stands."""
    parent = next((each for each in ancestors(node)[1:] if not isinstance(each, Chunk)), None)
    return parent if isinstance(parent, gast.ClassDef) else None


def top_chunk(node: gast.AST) -> Chunk:
    chunk = node.chunk
    while chunk.parent is not None:
        chunk = chunk.parent
    return chunk


def scope_name(node: gast.AST) -> str:
    """The qualified name of the outermost function that it is, or lies in. Empty if there is none."""
    names = []
    for each in reversed(ancestors(node)):
        if isinstance(each, gast.ClassDef | NamedFunction):
            names.append(each.name)
            if isinstance(each, NamedFunction):
                return ".".join(names)
    return ""


def qualified_name(node: FunctionNode) -> str:
    """With the names of all the functions and classes around it."""
    holders = [each for each in ancestors(node) if isinstance(each, gast.ClassDef | FunctionNode)]
    return ".".join(getattr(each, "name", "<lambda>") for each in reversed(holders))


def functions_named(body: Sequence[gast.stmt], qualified: str) -> Iterator[NamedFunction]:
    first, _, rest = qualified.partition(".")
    likely = [each for each in body if not isinstance(each, Chunk) or first in each.text]
    for node in map(definition, scope_of_body(likely).bound.get(first, ())):
        if rest and isinstance(node, gast.ClassDef):
            yield from functions_named(node.body, rest)
        elif not rest and isinstance(node, NamedFunction):
            yield node
