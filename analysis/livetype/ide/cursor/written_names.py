"""Every name that is written in a chunk, with the function or class that binds it. Infers nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import gast

from livetype.index.bindings import COMPREHENSIONS, DEFINITIONS, Binding, Bound, visible_scopes
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import raw_children
from livetype.syntax.scopes import scope_of

# The children of these may see other scopes than they do themselves.
_BORDERS = (
    *DEFINITIONS,
    *COMPREHENSIONS,
    gast.Lambda,
    gast.arguments,
    gast.comprehension,
    gast.TypeAlias,
    gast.Name,
)
_Scopes = Sequence[tuple[gast.AST, Bound]]


class WrittenName(NamedTuple):
    node: gast.AST  # A Name, a def, a class, an alias, an Attribute or a keyword.
    name: str
    parent: gast.AST | None
    binding: Binding | None  # None at the top level, and for an attribute or a keyword.


def written_names(chunk: Chunk, check: Callable[[], None]) -> list[WrittenName]:
    """For a top-level chunk. An attribute comes before what it is an attribute of."""
    if written_names not in chunk.memo:
        found: list[WrittenName] = []
        path: list[gast.AST] = []
        stack: list[tuple[gast.AST, int, _Scopes]] = [(chunk, 0, ())]
        while stack:
            node, depth, scopes = stack.pop()
            if isinstance(node, Chunk):
                check()
            else:
                path[depth:] = [node]
                parent = path[-2] if depth else None
                if isinstance(parent, _BORDERS):
                    scopes = list(visible_scopes(path))
                if name := _name_of(node):
                    is_variable = not isinstance(node, gast.Attribute | gast.keyword)
                    found.append(
                        WrittenName(node, name, parent, _binding(scopes, name) if is_variable else None)
                    )
                depth += 1
            stack += [(child, depth, scopes) for child in reversed(raw_children(node))]
        chunk.memo[written_names] = found
    names: list[WrittenName] = chunk.memo[written_names]
    return names


def _name_of(node: gast.AST) -> str | None:
    match node:
        case gast.Name(id=name) | gast.Attribute(attr=name) | gast.keyword(arg=str(name)):
            return name
        case gast.alias(name=name, asname=asname):
            return asname or name.partition(".")[0]
    return node.name if isinstance(node, DEFINITIONS) else None


def _binding(scopes: _Scopes, name: str) -> Binding | None:
    for scope, bound in scopes:
        declared = scope_of(scope) if isinstance(scope, DEFINITIONS) else None
        if declared and name in declared.globals:
            return None
        if name in bound and not (declared and name in declared.nonlocals):
            return Binding(scope, bound[name])
    return None
