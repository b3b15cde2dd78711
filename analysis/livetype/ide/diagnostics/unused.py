"""Code that is drawn faded: unused imports and variables, and statements that can never run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import targets_named
from livetype.ide.cursor.written_names import WrittenName, written_names
from livetype.ide.results import Diagnostic
from livetype.index.bindings import DEFINITIONS, FUNCTIONS, is_parameter
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import children, flatten
from livetype.syntax.paths import ancestors
from livetype.text.buffer import line_end

if TYPE_CHECKING:
    from livetype.project.sources import Source

_READ_BY_NAME = frozenset({"locals", "vars", "globals", "eval", "exec"})
_KEPT_ON_PURPOSE = re.compile(r"#.*\b(?:noqa|livetype: ?ignore|unused-import)", re.IGNORECASE)
_JUMPS = (gast.Return, gast.Raise, gast.Continue, gast.Break)


def faded(source: Source, check: Callable[[], None]) -> Iterator[Diagnostic]:
    tree = source.tree
    for each in unused_bindings(source, check):
        is_import = isinstance(each.node, gast.alias)
        span = tree.span(each.node) if is_import else tree.name_span(each.node)
        code = "unused-import" if is_import else "unused-variable"
        yield Diagnostic(code, f"'{each.name}' is not used", *span, tag="unnecessary")
    dead: list[tuple[gast.AST, gast.AST]] = []
    for index, chunk in enumerate(tree.body, 1):
        check()
        inside, goes_on = ([], True) if chunk.problems else _unreachable_in(chunk)
        dead += inside
        if not goes_on and not source.is_notebook:  # Its next cell can be run all the same.
            dead += [(tree.body[index], tree.body[-1])] if tree.body[index:] else []
            break
    for first, last in dead:
        span = tree.span(first)[0], tree.span(last)[1]
        yield Diagnostic("unreachable", "This code is never reached", *span, tag="unnecessary")


def unused_bindings(source: Source, check: Callable[[], None]) -> list[WrittenName]:
    """Imports, and a function's plain variables. Any doubt counts as a use."""
    if source.is_stub:
        return []
    names = [each for chunk in source.tree.body for each in written_names(chunk, check)]
    read: set[tuple[gast.AST | None, str]] = set()
    open_scopes: set[gast.AST | None] = set()
    for node, name, parent, binding in names:
        check()
        if not isinstance(node, gast.Name):
            continue
        scope = binding and binding.scope
        if not isinstance(node.ctx, gast.Store | gast.Param) or isinstance(parent, gast.AugAssign):
            read.add((scope, name))
            if name in _READ_BY_NAME and binding is None:
                open_scopes.update([None, *ancestors(node)])
        # A test's parameter may name an imported function, and `x = x` in a class reads outwards.
        if is_parameter(node) or isinstance(scope, gast.ClassDef):
            read.add((None, name))
    unread = (each for each in names if (each.binding and each.binding.scope, each.name) not in read)
    return [
        each
        for each in unread
        if _is_candidate(source, each)
        and (each.binding and each.binding.scope) not in open_scopes
        and not _may_be_used_otherwise(source, each)
    ]


def _is_candidate(source: Source, written: WrittenName) -> bool:
    node, name, parent, binding = written
    in_function = binding is not None and isinstance(binding.scope, FUNCTIONS)
    if isinstance(node, gast.alias):
        is_exported = node.asname == node.name or (binding is None and source.path.stem == "__init__")
        is_special = node.name == "*" or getattr(parent, "module", None) == "__future__"
        return not is_exported and not is_special and (binding is None or in_function)
    is_plain = isinstance(
        parent, gast.Assign | gast.AnnAssign | gast.withitem | gast.ExceptHandler | gast.NamedExpr
    )
    return isinstance(node, gast.Name) and in_function and is_plain and name.isidentifier() and name[0] != "_"


def _may_be_used_otherwise(source: Source, written: WrittenName) -> bool:
    tree, path = source.tree, ancestors(written.node)
    if any(
        written.name in chunk.text and chunk.problems
        for chunk in ([path[-1]] if written.binding else tree.body)
        if isinstance(chunk, Chunk)
    ):
        return True
    if not isinstance(written.node, gast.alias):
        return False
    start, end = tree.span(path[1])
    is_probe = any(isinstance(each, gast.Try) for each in path)  # The import may itself be the question.
    if is_probe or _KEPT_ON_PURPOSE.search(tree.text, start, line_end(tree.text, end)):
        return True
    return any(isinstance(use.node, gast.Constant) for use in targets_named(source, written.name))


@per_chunk
def _unreachable_in(chunk: Chunk) -> tuple[list[tuple[gast.AST, gast.AST]], bool]:
    found: list[tuple[gast.AST, gast.AST]] = []
    return found, _goes_on(chunk.statements, found)


def _goes_on(block: Sequence[gast.stmt], dead: list[tuple[gast.AST, gast.AST]]) -> bool:
    """Whether control can leave a block by its end. Notes the first and last of each dead run."""
    statements = list(flatten(block))
    for index, statement in enumerate(statements):
        if not _completes(statement, dead):
            dead += [(statements[index + 1], statements[-1])] if statements[index + 1 :] else []
            return False
    return True


def _completes(node: gast.stmt, dead: list[tuple[gast.AST, gast.AST]]) -> bool:
    match node:
        case gast.If(test=gast.Constant(value=value)):
            taken, skipped = (node.body, node.orelse) if value else (node.orelse, node.body)
            if statements := list(flatten(skipped)):
                dead.append((statements[0], statements[-1]))
            return _goes_on(taken, dead)
        case gast.If():
            return _goes_on(node.body, dead) | _goes_on(node.orelse, dead)
        case gast.Try() | gast.TryStar():
            ends = [_goes_on(node.body, dead) & _goes_on(node.orelse, dead)]
            ends += [_goes_on(handler.body, dead) for handler in node.handlers]
            return _goes_on(node.finalbody, dead) and any(ends)
    for holder in (node, *getattr(node, "cases", ())):
        _goes_on(getattr(holder, "body", ()), dead)
        _goes_on(getattr(holder, "orelse", ()), dead)
    if isinstance(node, gast.While) and isinstance(node.test, gast.Constant) and node.test.value:
        return _breaks(node)
    return not isinstance(node, _JUMPS)  # A `with` may swallow what its body raises.


def _breaks(node: gast.AST) -> bool:
    for child in children(node):
        if isinstance(child, gast.For | gast.AsyncFor | gast.While):
            if any(isinstance(each, gast.Break) or _breaks(each) for each in flatten(child.orelse)):
                return True
        elif isinstance(child, gast.Break) or (
            not isinstance(child, (*DEFINITIONS, gast.expr)) and _breaks(child)
        ):
            return True
    return False
