"""Which scope a name belongs to, and what binds it there. Syntax only; knows nothing of values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import gast

from livetype.index.chunk_index import ChunkIndex
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.paths import NamedFunction, functions_named
from livetype.syntax.scopes import definition, scope_of
from livetype.syntax.tree import Tree

FUNCTIONS = (gast.FunctionDef, gast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, gast.ClassDef)
COMPREHENSIONS = (gast.ListComp, gast.SetComp, gast.DictComp, gast.GeneratorExp)

Bound = Mapping[str, Sequence[gast.AST]]


class Binding(NamedTuple):
    scope: gast.AST | None  # None is the module.
    binders: Sequence[gast.AST]  # A def or class may be here as its unparsed chunk.

    @property
    def nodes(self) -> list[gast.AST]:
        return [definition(binder) for binder in self.binders]


def lookup(tree: Tree, path: Sequence[gast.AST], name: str) -> Binding | None:
    """None for a built-in, a name from a star import, or an undefined one."""
    for scope, bound in visible_scopes(path):
        if isinstance(scope, DEFINITIONS):
            if name in scope_of(scope).globals:
                break
            if name in scope_of(scope).nonlocals:
                continue
        if name in bound:
            return Binding(scope, bound[name])
    nodes = module_bindings(tree, name)
    return Binding(None, nodes) if nodes else None


def module_bindings(tree: Tree, name: str) -> list[gast.AST]:
    chunks = sorted(module_names(tree).get(name, ()), key=tree.span)
    return [node for chunk in chunks for node in chunk_bindings(chunk)[name]]


def functions_at(tree: Tree, qualified: str) -> Iterator[NamedFunction]:
    chunks = module_names(tree).get(qualified.partition(".")[0], ())
    return functions_named(sorted(chunks, key=tree.span), qualified)


def chunk_bindings(chunk: Chunk) -> Bound:
    """What a top-level chunk binds in the module, through `global` too."""
    bound = scope_of(chunk).bound
    return {**declared, **bound} if (declared := _global_bindings(chunk)) else bound


@per_chunk
def _global_bindings(chunk: Chunk) -> Bound:
    found: dict[str, Sequence[gast.AST]] = {}
    stack: list[gast.AST] = list(chunk.statements) if "global" in chunk.text else []
    while stack:
        node = stack.pop()
        if isinstance(node, Chunk):
            found |= _global_bindings(node)
            continue
        if isinstance(node, DEFINITIONS):
            scope = scope_of(node)
            found |= {name: scope.bound[name] for name in sorted(scope.globals) if name in scope.bound}
        stack += (child for child in raw_children(node) if not isinstance(child, gast.expr))
    return found


module_names = ChunkIndex(chunk_bindings)
_star_imports = ChunkIndex(lambda chunk: scope_of(chunk).star_imports)


def star_imports(tree: Tree) -> list[gast.ImportFrom]:
    return sorted(_star_imports(tree), key=tree.span)


def visible_scopes(path: Sequence[gast.AST]) -> Iterator[tuple[gast.AST, Bound]]:
    """The scopes that the last node of `path` can see, innermost first, without the module."""
    innermost = True
    for index in range(len(path) - 2, -1, -1):
        node, below = path[index], path[index + 1 :]
        if _runs_inside(node, below):
            if isinstance(node, COMPREHENSIONS):
                yield node, comprehension_bindings(node)
            elif isinstance(node, gast.ClassDef):
                if innermost:
                    yield node, scope_of(node).bound
            elif isinstance(node, (*FUNCTIONS, gast.Lambda)):
                yield node, scope_of(node).bound
            innermost = False
        if type_parameters := type_parameter_bindings(node):
            yield node, type_parameters


def comprehension_bindings(node: gast.ListComp | gast.SetComp | gast.DictComp | gast.GeneratorExp) -> Bound:
    bound: dict[str, list[gast.AST]] = {}
    for generator in node.generators:
        for each in walk(generator.target):
            if isinstance(each, gast.Name) and isinstance(each.ctx, gast.Store):
                bound.setdefault(each.id, []).append(each)
    return bound


def type_parameter_bindings(node: gast.AST) -> Bound:
    return {each.name: [each] for each in getattr(node, "type_params", None) or ()}


def is_parameter(node: gast.AST) -> bool:
    return isinstance(node, gast.Name) and isinstance(node.ctx, gast.Param)


def _runs_inside(node: gast.AST, below: Sequence[gast.AST]) -> bool:
    """Decorators, defaults, annotations, bases and a comprehension's first iterable run outside."""
    if isinstance(node, COMPREHENSIONS):
        first = node.generators[0]
        return not (below[0] is first and len(below) > 1 and below[1] is first.iter)
    if isinstance(node, (*DEFINITIONS, gast.Lambda)):
        if len(below) == 2 and isinstance(below[0], gast.arguments) and is_parameter(below[1]):
            return True
        return below[0] is node.body or isinstance(below[0], gast.stmt)
    return False
