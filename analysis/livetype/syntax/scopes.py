"""The names that a function, a class or a chunk binds. Knows nothing of their values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import gast

from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import MISSING, raw_children

ScopeNode = gast.FunctionDef | gast.AsyncFunctionDef | gast.Lambda | gast.ClassDef
# The commonest nodes that bind nothing themselves. One look-up spares them a long `match`.
_BIND_NOTHING = frozenset(
    {gast.Call, gast.Attribute, gast.Constant, gast.keyword, gast.Subscript, gast.Tuple, gast.List}
    | {gast.BinOp, gast.BoolOp, gast.UnaryOp, gast.Compare, gast.Expr, gast.Assign, gast.If, gast.Return}
)


@dataclass(slots=True)
class Scope:
    """`bound` gives each name's binders in source order.

    A binder is a Name (Store, Del or Param), an alias, a def, a class or a capturing pattern. For a def or
    class with a chunk of its own, it is that Chunk, left unparsed; `definition` opens it.
    Names declared `global` or `nonlocal` are in `bound` too, if they are assigned here.
    """

    bound: dict[str, list[gast.AST]] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)
    is_generator: bool = False
    star_imports: list[gast.ImportFrom] = field(default_factory=list)

    def bind(self, name: str | None, binder: gast.AST) -> None:
        if name and name != MISSING:
            self.bound.setdefault(name, []).append(binder)

    def include(self, other: Scope) -> None:
        for name, binders in other.bound.items():
            self.bound.setdefault(name, []).extend(binders)
        self.globals |= other.globals
        self.nonlocals |= other.nonlocals
        self.is_generator |= other.is_generator
        self.star_imports += other.star_imports


def parameters(arguments: gast.arguments) -> list[gast.Name]:
    """All of them, in the order in which they are written."""
    every = [
        *arguments.posonlyargs,
        *arguments.args,
        arguments.vararg,
        *arguments.kwonlyargs,
        arguments.kwarg,
    ]
    return [each for each in every if each is not None]


def definition(binder: gast.AST) -> gast.AST:
    """The def or class, if `binder` is the Chunk that stands for one. Any other binder is itself."""
    if isinstance(binder, Chunk):
        return next((each for each in binder.statements if isinstance(each, ScopeNode)), binder)
    return binder


def scope_of(node: ScopeNode | Chunk) -> Scope:
    """What a function or class binds inside itself, or what a chunk binds in the scope around it.

    Type parameters and the targets of comprehensions have scopes of their own, and are left out.
    """
    if isinstance(node, Chunk):
        if node.scope is None:
            name = node.defines
            # A default value or a decorator may bind a name too.
            node.scope = scope_of_body(node.statements) if not name or ":=" in node.text else Scope()
            node.scope.bound |= {name: [node]} if name else {}
        return node.scope
    scope: Scope | None = vars(node).get("_scope")
    if scope is None:
        scope = Scope()
        for parameter in () if isinstance(node, gast.ClassDef) else parameters(node.args):
            scope.bind(parameter.id, parameter)
        _collect(scope, [node.body] if isinstance(node, gast.Lambda) else node.body)
        vars(node)["_scope"] = scope
    return scope


def scope_of_body(body: Iterable[gast.stmt]) -> Scope:
    """What these statements bind, such as those of a whole module. Not cached."""
    scope = Scope()
    _collect(scope, body)
    return scope


def _collect(scope: Scope, roots: Iterable[gast.AST]) -> None:
    stack = list(roots)[::-1]
    while stack:
        node = stack.pop()
        if type(node) is gast.Name:
            if type(node.ctx) is not gast.Load:
                scope.bind(node.id, node)
        elif type(node) in _BIND_NOTHING:
            stack += reversed(raw_children(node))
        elif type(node) is not Chunk:
            stack += reversed(_visit(scope, node))
        elif node.defines and ":=" not in node.text:
            scope.bind(node.defines, node)
        else:
            scope.include(scope_of(node))


def _visit(scope: Scope, node: gast.AST) -> list[gast.AST]:
    """Note what `node` itself binds, and return the nodes under it that are in the same scope."""
    match node:
        case gast.FunctionDef() | gast.AsyncFunctionDef():
            scope.bind(node.name, node)
            return [*node.decorator_list, *_defaults(node.args)]
        case gast.ClassDef():
            scope.bind(node.name, node)
            return [*node.decorator_list, *node.bases, *node.keywords]
        case gast.Lambda():
            return _defaults(node.args)
        case gast.comprehension():
            return [node.iter, *node.ifs]
        case gast.ImportFrom(names=[gast.alias(name="*")]):
            scope.star_imports.append(node)
            return []
        case gast.alias():
            scope.bind(node.asname or node.name.partition(".")[0], node)
        case gast.Global():
            scope.globals.update(node.names)
        case gast.Nonlocal():
            scope.nonlocals.update(node.names)
        case gast.Yield() | gast.YieldFrom():
            scope.is_generator = True
        case gast.MatchAs(name=name) | gast.MatchStar(name=name) | gast.MatchMapping(rest=name):
            scope.bind(name, node)
    return raw_children(node)


def _defaults(arguments: gast.arguments) -> list[gast.AST]:
    return [each for each in (*arguments.defaults, *arguments.kw_defaults) if each is not None]
