"""Cut a short function down to the statements that one expression depends on.

The cut goes by names, so it holds only if no mutable object or user code turns out to take part.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence

import gast

from livetype.engine.traces import Trace
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import walk
from livetype.syntax.paths import NamedFunction
from livetype.syntax.scopes import scope_of_body
from livetype.values.kinds import (
    Class,
    Foreign,
    Function,
    Instance,
    Items,
    Module,
    Overloaded,
    Value,
    options,
)

_PLAIN = (
    gast.Call,
    gast.keyword,
    gast.Attribute,
    gast.Subscript,
    gast.BinOp,
    gast.Assign,
    gast.Expr,
    gast.Return,
)
_STEERING = (gast.Return, gast.Raise, gast.Assert, gast.Global, gast.Nonlocal, gast.Delete)


def cut(function: NamedFunction, path: Sequence[gast.AST]) -> NamedFunction | None:
    """The function with only what `path[0]` needs; `path` leads out to one of its own statements."""
    statement = path[-1]
    if not isinstance(statement, gast.stmt) or isinstance(statement, Chunk):
        return None
    if statement not in function.body or "global " in function.chunk.tree.text:
        return None
    memo, key = function.chunk.memo, ("slice", path[0])
    if key not in memo:
        memo[key] = _cut(function, function.body.index(statement), _reduced(statement, path))
    return memo[key]  # type: ignore[no-any-return]


def _reduced(statement: gast.stmt, path: Sequence[gast.AST]) -> gast.stmt:
    """Just the expression, if the rest of its statement cannot bear on it: that is often half typed."""
    node = path[0]
    if not isinstance(node, gast.expr) or not isinstance(getattr(node, "ctx", None), gast.Load | None):
        return statement
    is_plain = all(isinstance(each, _PLAIN) for each in path[1:])
    if not is_plain or any(isinstance(each, gast.NamedExpr) for each in walk(statement)):
        return statement
    alone = gast.Expr(node)
    alone.chunk, alone.start, alone.end = node.chunk, node.start, node.end
    return alone


def _cut(function: NamedFunction, index: int, last: gast.stmt) -> NamedFunction | None:
    kept = [last]
    needed = _names(kept[0])
    for earlier in reversed(function.body[:index]):
        if _may_affect(earlier, needed):
            kept.append(earlier)
            needed |= _names(earlier)
    if kept[::-1] == function.body or "self" in needed:
        return None
    sliced = copy.copy(function)
    sliced.body = kept[::-1]
    return sliced


def _names(node: gast.AST) -> set[str]:
    return {each.id for each in walk(node) if isinstance(each, gast.Name)}


def _may_affect(statement: gast.stmt, needed: set[str]) -> bool:
    if not needed.isdisjoint(scope_of_body([statement]).bound):
        return True
    for node in walk(statement):
        if isinstance(node, _STEERING):
            return True
        is_store = isinstance(node, gast.Attribute | gast.Subscript) and isinstance(node.ctx, gast.Store)
        is_in_place = isinstance(node, gast.Attribute) and node.attr.endswith(("_", "resize"))
        if (is_store or is_in_place) and not needed.isdisjoint(_names(node)):
            return True
    return False


def holds(trace: Trace) -> bool:
    """Whether the statements that were left out could not have changed anything that the run used."""
    used = (
        value
        for node, value in trace.facts.items()
        if isinstance(node, gast.Name) and isinstance(node.ctx, gast.Load | gast.Store)
    )
    return all(_is_inert(each) for value in used for each in options(value))


def _is_inert(value: Value) -> bool:
    if isinstance(value, Instance):
        parts = value.detail.values if isinstance(value.detail, Items) else value.args
        is_fixed = value.address is None and not value.cls.in_workspace
        return is_fixed and all(_is_inert(each) for part in parts for each in options(part))
    if isinstance(value, Function | Overloaded):
        return (value if isinstance(value, Function) else value.overloads[0]).frame.home is None
    if isinstance(value, Module):
        return value.origin != "workspace"
    return not value.cls.in_workspace if isinstance(value, Class) else isinstance(value, Foreign)
