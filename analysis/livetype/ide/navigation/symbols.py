"""The outline of a document, and the search for a name across the workspace."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import gast

from livetype.engine.deadlines import Deadline
from livetype.ide.cursor.targets import last_name
from livetype.ide.matching import loose_pattern
from livetype.ide.outlines import workspace_outlines
from livetype.ide.results import Location, Symbol, SymbolKind, WorkspaceSymbol
from livetype.index.bindings import DEFINITIONS
from livetype.syntax.nodes import children, flatten, walk
from livetype.syntax.tree import Tree

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# Each result costs a parse of its file, and nobody scrolls further before typing another letter.
MOST_WORKSPACE_SYMBOLS = 128
_PROPERTY_DECORATORS = frozenset({"property", "cached_property", "setter", "getter", "deleter"})


def document_symbols(analysis: Analysis, source: Source) -> list[Symbol]:
    return _symbols(source.tree, flatten(source.tree.body), None, analysis.deadline)


def workspace_symbols(analysis: Analysis, query: str) -> list[WorkspaceSymbol]:
    pattern = loose_pattern(query)

    def misfit(name: str) -> tuple[bool, bool, int]:
        return not name.lower().startswith(query.lower()), query.lower() not in name.lower(), len(name)

    candidates = sorted(
        (misfit(name), path, name)
        for path, outline in workspace_outlines(analysis).items()
        if pattern.search(outline.names)
        for name in set(filter(pattern.search, outline.names.split("\n")))
    )[:MOST_WORKSPACE_SYMBOLS]
    wanted = {(path, name) for _, path, name in candidates}
    found = []
    for path in dict.fromkeys(path for _, path, _ in candidates):
        if source := analysis.project.source(path):
            for symbol, container in _flattened(document_symbols(analysis, source), ""):
                if (path, symbol.name) in wanted:
                    location = Location(path, symbol.name_start, symbol.name_end)
                    found.append(
                        WorkspaceSymbol(symbol.name, symbol.kind, location, container or source.name)
                    )
    return sorted(found, key=lambda symbol: misfit(symbol.name))[:MOST_WORKSPACE_SYMBOLS]


def _flattened(symbols: Iterable[Symbol], container: str) -> Iterator[tuple[Symbol, str]]:
    for symbol in symbols:
        yield symbol, container
        yield from _flattened(symbol.children, symbol.name)


def _symbols(
    tree: Tree, statements: Iterable[gast.AST], owner: gast.AST | None, deadline: Deadline
) -> list[Symbol]:
    """Definitions at any depth; variables only of modules and classes, and each just once."""
    in_class = isinstance(owner, gast.ClassDef)
    symbols = []
    variables: dict[str, Symbol] = {}
    for node in _statements(statements):
        deadline.check()
        if isinstance(node, DEFINITIONS):
            inner = tuple(_symbols(tree, children(node), node, deadline))
            symbols.append(_symbol(tree, node.name, definition_kind(node, in_class), node, node, inner))
            if in_class and node.name == "__init__" and not isinstance(node, gast.ClassDef):
                for field in _fields(tree, node):
                    variables.setdefault(field.name, field)
        elif owner is None or in_class:
            for target in _targets(node):
                if isinstance(target, gast.Name):
                    kind: SymbolKind = (
                        "constant" if target.id.isupper() else "field" if in_class else "variable"
                    )
                    variables.setdefault(target.id, _symbol(tree, target.id, kind, node, target))
    named = (each for each in (*symbols, *variables.values()) if each.name.isidentifier())
    return sorted(named, key=lambda symbol: symbol.start)


def _statements(nodes: Iterable[gast.AST]) -> Iterator[gast.AST]:
    """The statements of one scope, in order, through its blocks."""
    stack = [iter(nodes)]  # Of iterators, so that a chunk is parsed only when it is reached.
    while stack:
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
        elif not isinstance(node, gast.expr):
            yield node
            if not isinstance(node, DEFINITIONS):
                stack.append(children(node))


def _targets(node: gast.AST) -> Iterator[gast.AST]:
    if isinstance(node, gast.Assign):
        for target in node.targets:
            yield from (each for each in walk(target) if isinstance(getattr(each, "ctx", None), gast.Store))
    elif isinstance(node, gast.AnnAssign):
        yield node.target
    elif isinstance(node, gast.TypeAlias):
        yield node.name


def _fields(tree: Tree, initialiser: gast.FunctionDef | gast.AsyncFunctionDef) -> Iterator[Symbol]:
    receiver = [each.id for each in (*initialiser.args.posonlyargs, *initialiser.args.args)[:1]]
    for node in _statements(children(initialiser)):
        for target in _targets(node):
            match target:
                case gast.Attribute(value=gast.Name(id=owner), attr=name) if owner in receiver:
                    yield _symbol(tree, name, "field", target, target)


def definition_kind(
    node: gast.FunctionDef | gast.AsyncFunctionDef | gast.ClassDef, in_class: bool
) -> SymbolKind:
    if isinstance(node, gast.ClassDef):
        return "class"
    if not in_class:
        return "function"
    return "property" if _PROPERTY_DECORATORS.intersection(map(last_name, node.decorator_list)) else "method"


def _symbol(
    tree: Tree, name: str, kind: SymbolKind, whole: gast.AST, named: gast.AST, inner: tuple[Symbol, ...] = ()
) -> Symbol:
    return Symbol(name, kind, *tree.span(whole), *tree.name_span(named), inner)
