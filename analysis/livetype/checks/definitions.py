"""What a variable or a field is made from, by the syntax alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import gast

from livetype.index import bindings
from livetype.index.reading import uses_of
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name, source_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.paths import FunctionNode, NamedFunction, ancestors


def binders(name: gast.Name) -> list[gast.AST]:
    """The targets, parameters, imports and definitions that may give the variable its value."""
    found = bindings.lookup(name.chunk.tree, ancestors(name)[::-1], name.id)
    return found.nodes if found else []


def holder_of(target: gast.AST) -> gast.AST:
    """The statement or clause that binds the target."""
    return next(
        each for each in ancestors(target)[1:] if not isinstance(each, gast.Tuple | gast.List | gast.Starred)
    )


def given_to(target: gast.AST) -> gast.expr | None:
    """The expression that the target takes, or takes a part of."""
    holder = holder_of(target)
    given = (getattr(holder, each, None) for each in ("value", "iter", "context_expr"))
    return next((each for each in given if isinstance(each, gast.expr)), None)


def stores_in(cls: gast.ClassDef, name: str) -> Iterator[gast.Attribute]:
    """Where the methods of the class assign an attribute of that name."""
    for member in cls.body:
        if not isinstance(member, Chunk) or any(each.endswith(f".{name}") for each in uses_of(member).stores):
            for node in walk(member):
                if (
                    isinstance(node, gast.Attribute)
                    and node.attr == name
                    and isinstance(node.ctx, gast.Store)
                ):
                    yield node


def own_nodes(nodes: Iterable[gast.AST]) -> Iterator[gast.AST]:
    """Without the insides of functions and classes."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        if not isinstance(node, FunctionNode | gast.ClassDef) and not (
            isinstance(node, Chunk) and node.defines
        ):
            yield node
            stack += raw_children(node)


def results_of(function: FunctionNode) -> list[gast.expr]:
    """What it returns or yields."""
    if not isinstance(function, NamedFunction):
        return [function.body]
    exits = (
        each
        for each in own_nodes([*function.body])
        if isinstance(each, gast.Return | gast.Yield | gast.YieldFrom)
    )
    return [each.value for each in exits if each.value]


def dotted_name(alias: gast.alias) -> str:
    """Of what the import binds."""
    statement = ancestors(alias)[1]
    if not isinstance(statement, gast.ImportFrom):
        return alias.name if alias.asname else alias.name.partition(".")[0]
    return f"{absolute_name(statement.module or '', source_of(alias), statement.level or 0)}.{alias.name}"


def in_workspace(project: Project, module: str, importer: Source) -> Source | None:
    spec = project.find_module(module, importer)
    return project.source(spec.code) if spec and spec.origin == "workspace" and spec.code else None
