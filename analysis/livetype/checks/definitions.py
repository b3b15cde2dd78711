"""What a variable or a field is made from, by the syntax alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import gast

from livetype.index import bindings
from livetype.index.reading import facts_of_tree, uses_of
from livetype.project.project import Project
from livetype.project.sources import Source, absolute_name, source_of
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten, raw_children, walk
from livetype.syntax.paths import FunctionNode, NamedFunction, ancestors, enclosing_function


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


def origin_of(operand: gast.expr) -> gast.expr | None:
    """The expression itself or, for a variable, the one that an assignment above has just given it."""
    if not isinstance(operand, gast.Name):
        return operand
    tree, path = operand.chunk.tree, ancestors(operand)
    function = enclosing_function(path)
    if operand.id in facts_of_tree(tree).uses.globals or isinstance(function, gast.Lambda):
        return None
    if function and any(isinstance(each, gast.Nonlocal) for each in walk(function)):
        return None
    for child, parent in zip(path, [*path[1:], None], strict=True):
        for statement in _just_above(child, parent):
            match statement:
                case gast.Assign(targets=[gast.Name(id=name)], value=value) if name == operand.id:
                    return value
            if _binds(statement, operand.id):
                return None
        if parent is None or parent is function or isinstance(parent, gast.Try | gast.ClassDef):
            break
        if not isinstance(parent, gast.Assign | gast.AugAssign | Chunk) and _binds(parent, operand.id):
            break
    return None


def _just_above(child: gast.AST, parent: gast.AST | None) -> list[gast.stmt]:
    """The earlier statements of its block, the nearest first, less the definitions."""
    fields = ("body", "orelse", "statements")
    blocks: list[Any] = (
        [getattr(parent, each, None) for each in fields] if parent else [child.chunk.tree.body]
    )
    block: list[Any] = next((each for each in blocks if isinstance(each, list) and child in each), [child])
    earlier = (each for each in block[: block.index(child)] if not (isinstance(each, Chunk) and each.defines))
    return list(flatten(earlier))[::-1]


def _binds(node: gast.AST, name: str) -> bool:
    names = (each for each in walk(node) if isinstance(each, gast.Name) and each.id == name)
    return any(not isinstance(each.ctx, gast.Load) for each in names)
