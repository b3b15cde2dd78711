"""A function's own variable that is read before anything binds it. Decided from the syntax alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import gast

from livetype.checks import conditions, definitions, spelling
from livetype.index.bindings import COMPREHENSIONS, is_parameter
from livetype.interp.findings import Basis, Finding
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import flatten, raw_children
from livetype.syntax.paths import NamedFunction, ancestors, statements_around
from livetype.syntax.scopes import scope_of
from livetype.types.declarations import last_name

_LOOPS = (gast.For, gast.AsyncFor, gast.While)
_JUMPS = (gast.Return, gast.Raise, gast.Continue, gast.Break)


@per_chunk
def in_chunk(chunk: Chunk) -> list[Finding]:
    if "def " not in chunk.text or "nonlocal" in chunk.text:
        return []
    found: list[Finding] = []
    stack: list[gast.AST] = list(chunk.statements)
    while stack:
        node = stack.pop()
        if isinstance(node, Chunk):
            found += in_chunk(node)
        elif not isinstance(node, gast.expr):
            found += _in_function(node) if isinstance(node, NamedFunction) and not chunk.problems else ()
            stack += raw_children(node)
    return found


def _in_function(function: NamedFunction) -> Iterator[Finding]:
    scope = scope_of(function)
    own = {
        name: found
        for name, found in scope.bound.items()
        if not is_parameter(found[0]) and name not in scope.globals
    }
    first_reads: dict[str, tuple[gast.Name, bool]] = {}  # With whether a binder comes before it.
    bound: set[str] = set()
    binders = {each: name for name, found in own.items() for each in found}
    for node in _in_order(function.body) if own else ():
        if type(node) is gast.AugAssign and type(target := node.target) is gast.Name and target.id in own:
            first_reads.setdefault(target.id, (target, target.id in bound))
        elif node in binders:
            bound.add(binders[node])
        elif type(node) is gast.Name and node.id in own:
            first_reads.setdefault(node.id, (node, node.id in bound))
    for name, (read, follows_a_binder) in first_reads.items():
        found = _on_one_path(read, own[name]) if follows_a_binder else _on_every_path(read, own[name])
        if found and not conditions.may_catch(read, "UnboundLocalError"):
            yield found


def _in_order(body: Sequence[gast.AST]) -> Iterator[gast.AST]:
    """Names and other binders, as they are evaluated. Inner scopes run later, or have names of their own."""
    stack = [*body][::-1]
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind is gast.Constant:
            continue
        yield node
        if (
            kind is gast.Name
            or kind in (gast.Lambda, gast.ClassDef)
            or isinstance(node, NamedFunction)
            or (isinstance(node, Chunk) and node.defines)
        ):
            continue
        if isinstance(node, COMPREHENSIONS):
            inner = (each for each in definitions.own_nodes([node]) if isinstance(each, gast.NamedExpr))
            stack += [*(each.target for each in inner), node.generators[0].iter]
        elif isinstance(node, gast.AnnAssign):
            stack += filter(None, (node.target, node.value))
        elif isinstance(node, gast.IfExp):
            stack += [node.orelse, node.body, node.test]
        elif isinstance(node, gast.Dict):
            stack += [each for pair in zip(node.keys, node.values, strict=True) for each in pair if each][
                ::-1
            ]
        elif kind in (gast.Assign, gast.NamedExpr):
            stack += raw_children(node)  # The value is last, and runs first.
        elif isinstance(node, gast.For | gast.AsyncFor):
            stack += [*reversed(node.orelse), *reversed(node.body), node.target, node.iter]
        else:
            stack += reversed(raw_children(node))


def _on_every_path(read: gast.Name, binders: Sequence[gast.AST]) -> Finding | None:
    """Only a loop can bring a later binder first, and only if its first turn may leave the read out."""
    path = ancestors(read)
    loops = [each for each in path if isinstance(each, _LOOPS)]
    plain = [each for each in binders if not isinstance(ancestors(each)[1], gast.AugAssign)]
    if loops and any(loops[-1] in ancestors(each) for each in plain):
        inside = (each for each in conditions.above(read) if loops[-1] in ancestors(each))
        if len(loops) > 1 or any(inside) or any(isinstance(each, gast.ExceptHandler) for each in path):
            return None
    return Finding(
        "unbound-local",
        f"local variable '{read.id}' is read before it is assigned",
        read,
        is_conditional=True,
    )


def _on_one_path(read: gast.Name, binders: Sequence[gast.AST]) -> Finding | None:
    """It is bound under one plain `if`, and read whether or not that held."""
    if len(binders) != 1 or not isinstance(binders[0], gast.Name):
        return None
    holders = statements_around(binders[0])
    branch = holders[1]
    if (
        not isinstance(branch, gast.If)
        or branch.orelse
        or isinstance(branch.test, gast.Constant)
        or not isinstance(holders[2], NamedFunction)
    ):
        return None
    path = ancestors(read)
    if branch in path or isinstance([*flatten(branch.body)][-1], _JUMPS) or any(conditions.above(read)):
        return None
    if any(isinstance(each, (*_LOOPS, gast.Try)) for each in path) or last_name(branch.test) == "isinstance":
        return None
    found = Finding("unbound-local", f"local variable '{read.id}' is not assigned", read)
    return found.resting_on(Basis("path", f"`{spelling.text_of(branch.test)}` false"))
