"""Sum up a file's statements by the names that each binds, changes and reads. Keeps none of their text.

Serves Python's own trees and gast's alike, so that the editor can compare today's code with a run's.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .layout import digest
from .places import (
    DEFINITIONS,
    FUNCTIONS,
    blocks_of,
    head_of,
    kind_of,
    parameter_name,
    parameters_of,
    signature_place,
    statement_digest,
)

_ROLES = {
    **dict.fromkeys(("For", "AsyncFor", "While"), "loop"),
    **dict.fromkeys(("If", "Match", "With", "AsyncWith", "Try", "TryStar"), "branch"),
    "Return": "result",
}
_LEAVES = ("ctx", "op", "ops")


class OutlineRow(NamedTuple):
    """One statement. An attribute is written with its dot, as `.size`, whatever it belongs to."""

    role: str  # parameters, function, class, import, result, call, loop, branch or plain.
    digest: str
    depth: int  # How many statements of its scope are around it.
    binds: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()  # In part, or only perhaps.
    reads: tuple[str, ...] = ()
    lines: tuple[int, int] = (0, 0)  # The first, and the one after its head.
    files: tuple[str, ...] = ()  # The project's data files that it names.


Outline = dict[str, list[OutlineRow]]  # By scope. Definitions of one name follow each other.


class Outliner:
    def __init__(self, text_of: Callable[[Any], str], opened: Callable[[Any], Iterable[Any]] = iter) -> None:
        """`opened` gives the statements of a block."""
        self._text_of, self._opened = text_of, opened
        self.scopes: Outline = {"": []}
        self.nodes: list[Any] = []  # All that were met.

    def add(self, block: Any, scope: str = "", depth: int = 0, outer: set[str] | None = None) -> Outliner:
        """`outer` gathers the scope's `global` and `nonlocal` names."""
        outer = set() if outer is None else outer
        for statement in self._opened(block):
            kind = kind_of(statement)
            if kind in DEFINITIONS:
                self._define(statement, scope, depth)
                continue
            if kind in ("Import", "ImportFrom"):
                self.scopes[scope] += (_import_row(statement, each, depth) for each in statement.names)
                continue
            outer.update(statement.names if kind in ("Global", "Nonlocal") else ())
            self.scopes[scope].append(self._row(statement, depth, outer))
            for index, inner in enumerate(blocks_of(statement)):
                self.scopes[scope] += [OutlineRow("branch", "else", depth + 1)] if index else []
                self.add(inner, scope, depth + 1 + bool(index), outer)
        return self

    def files_in(self, nodes: list[Any]) -> tuple[str, ...]:
        return ()

    def _define(self, node: Any, scope: str, depth: int) -> None:
        inner = f"{scope}.{node.name}" if scope else node.name
        is_function = kind_of(node) in FUNCTIONS
        heads = [*node.decorator_list, *(() if is_function else (*node.bases, *node.keywords))]
        text = digest("".join(",".join([node.name, *map(self._text_of, heads)]).split()))
        reads = _reads(self._walk(heads))
        self.nodes.append(node)
        role = "function" if is_function else "class"
        self.scopes[scope].append(OutlineRow(role, text, depth, (node.name,), (), reads, _lines(node, [])))
        rows = self.scopes.setdefault(inner, [])
        if is_function:
            defaults = self._walk([*node.args.defaults, *filter(None, node.args.kw_defaults)])
            names = tuple(map(parameter_name, parameters_of(node)))
            place = signature_place(inner, node, self._text_of).statement
            rows.append(
                OutlineRow("parameters", place, 0, names, (), _reads(defaults), files=self.files_in(defaults))
            )
        self.add(node.body, inner)

    def _row(self, statement: Any, depth: int, outer: set[str]) -> OutlineRow:
        kind, heads = kind_of(statement), head_of(statement)
        role, nodes = _ROLES.get(kind, "plain"), self._walk(heads)
        reads, binds, changes = _reads(nodes), list[str](), list[str]()
        for target in _targets(statement):
            if kind_of(target) == "Name":
                (changes if target.id in outer or kind == "AugAssign" else binds).append(target.id)
            else:
                changes += _changed_by(target)
        if kind == "AugAssign":
            reads += tuple(changes)
        for node in nodes:
            if (inner := kind_of(node)) == "NamedExpr":
                changes.append(node.target.id)
            elif inner in ("Yield", "YieldFrom"):
                role = "result"
        if kind == "Expr" and role == "plain":
            call = statement.value.value if kind_of(statement.value) == "Await" else statement.value
            if kind_of(call) == "Call":
                role = "call"
                changes += _changed_by(call.func.value) if kind_of(call.func) == "Attribute" else ()
        text, lines = statement_digest(statement, self._text_of), _lines(statement, heads)
        return OutlineRow(role, text, depth, tuple(binds), tuple(changes), reads, lines, self.files_in(nodes))

    def _walk(self, roots: list[Any]) -> list[Any]:
        """A third of the time of `ast.walk`, which matters while a program waits."""
        nodes = list(roots)
        for node in nodes:
            for field in node._fields:
                held = getattr(node, field, None)
                if type(held) is list and field not in _LEAVES:
                    nodes += [each for each in held if isinstance(each, ast.AST)]
                elif isinstance(held, ast.AST) and field not in _LEAVES:
                    nodes.append(held)
        self.nodes += nodes
        return nodes


def _import_row(statement: Any, alias: Any, depth: int) -> OutlineRow:
    """One for each name, so that a name that joins the list disturbs no other."""
    path = f"{getattr(statement, 'module', None) or ''}.{alias.name}"
    name = alias.asname or alias.name.partition(".")[0]
    reads = tuple(f".{word}" for word in path.split(".") if word)
    return OutlineRow("import", digest(f"{path} {name}"), depth, (name,), (), reads)


def _lines(statement: Any, heads: list[Any]) -> tuple[int, int]:
    first = getattr(statement, "lineno", 0) or 0
    return first, ((getattr(heads[-1], "end_lineno", 0) or 0) if heads else first) + 1


def _reads(nodes: list[Any]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for node in nodes:
        if (kind := kind_of(node)) in ("Name", "Attribute") and kind_of(node.ctx) == "Load":
            found[node.id if kind == "Name" else f".{node.attr}"] = None
    return tuple(found)


def _targets(statement: Any) -> Iterator[Any]:
    waiting: list[Any] = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    waiting += (each.optional_vars for each in getattr(statement, "items", ()))
    for each in waiting:
        if kind_of(each) in ("Tuple", "List"):
            waiting += each.elts
        elif kind_of(each) == "Starred":
            waiting.append(each.value)
        elif each:
            yield each


def _changed_by(node: Any) -> list[str]:
    """The variable at the root of a chain, and the attribute that is taken from it."""
    attribute: list[str] = []
    while kind_of(node) in ("Attribute", "Subscript", "Call"):
        attribute = [f".{node.attr}"] if kind_of(node) == "Attribute" else []
        if kind_of(node) == "Call":
            node = node.func.value if kind_of(node.func) == "Attribute" else node.func
        else:
            node = node.value
    return [node.id, *attribute] if kind_of(node) == "Name" else []
