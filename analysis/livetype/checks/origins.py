"""Where a value came from. One that came a long way may have been replaced by code that was not followed."""

from __future__ import annotations

from typing import Any

import gast

from livetype.checks.evidence import Evidence
from livetype.index.reading import facts_of_tree
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten, walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types import classes
from livetype.types.declarations import last_name
from livetype.values.kinds import Foreign, Instance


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


def is_evident(evidence: Evidence, origin: gast.expr) -> bool:
    """Whether its class shows in the expression, or is what a library was seen to give."""
    if isinstance(origin, gast.Attribute):
        owner = evidence.value_of(origin.value)
        return isinstance(owner, Instance) and not owner.cls.in_workspace and _is_seen(owner)
    if isinstance(origin, gast.Call):
        callee = evidence.value_of(origin.func)
        is_layer = isinstance(callee, Instance) and classes.is_third_party(callee.cls)
        return last_name(origin) == "len" or isinstance(callee, Foreign) or is_layer
    return isinstance(
        origin, gast.Constant | gast.JoinedStr | gast.List | gast.Tuple | gast.Dict | gast.Set | gast.ListComp
    )


def _is_seen(value: Instance) -> bool:
    return (value.detail is not None or value.address is not None) and value.cls.module not in (
        "types",
        "argparse",
    )


def is_taken_from_a_container(origin: gast.expr | None) -> bool:
    """Its class is that of the items that were seen to go in, and others may have gone in unseen."""
    is_look_up = isinstance(origin, gast.Call) and last_name(origin) in ("get", "pop", "setdefault", "next")
    return is_look_up or isinstance(origin, gast.Subscript)
