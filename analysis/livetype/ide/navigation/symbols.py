"""The outline of a document, and the search for a name across the workspace."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from heapq import merge
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.engine.deadlines import Deadline
from livetype.ide.cursor.targets import last_name
from livetype.ide.matching import loose_pattern
from livetype.ide.outlines import workspace_outlines
from livetype.ide.results import Location, Symbol, SymbolKind, WorkspaceSymbol
from livetype.index.bindings import DEFINITIONS
from livetype.index.words import words_in
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import raw_children, walk
from livetype.syntax.tree import Tree

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# Each result costs a parse of its file, and nobody scrolls further before typing another letter.
MOST_WORKSPACE_SYMBOLS = 128
_PROPERTY_DECORATORS = frozenset({"property", "cached_property", "setter", "getter", "deleter"})


def document_symbols(analysis: Analysis, source: Source) -> list[Symbol]:
    return _symbols(source.tree, source.tree.body, None, analysis.deadline)


def workspace_symbols(analysis: Analysis, query: str) -> list[WorkspaceSymbol]:
    pattern = loose_pattern(query)

    def misfit(name: str) -> tuple[bool, bool, int]:
        return not name.lower().startswith(query.lower()), query.lower() not in name.lower(), len(name)

    defined = sorted(
        (misfit(name), path, name)
        for path, outline in workspace_outlines(analysis).items()
        if pattern.search(outline.names)
        for name in set(filter(pattern.search, outline.names.split("\n")))
    )
    analysis.index.look_again()
    words = sorted(filter(pattern.search, analysis.index.words(analysis.deadline.check)), key=misfit)
    if len(defined) >= MOST_WORKSPACE_SYMBOLS:  # A worse fit would not be shown.
        words = [each for each in words if misfit(each) < defined[MOST_WORKSPACE_SYMBOLS - 1][0]]
    attributes = ((misfit(name), path, name) for name in words for path in _files_setting(analysis, name))
    in_file = cache(partial(_symbols_by_name, analysis, pattern))
    found = (each for _, path, name in merge(defined, attributes) for each in in_file(path).pop(name, ()))
    return list(islice(found, MOST_WORKSPACE_SYMBOLS))


def _symbols_by_name(
    analysis: Analysis, sought: re.Pattern[str], path: Path
) -> dict[str, list[WorkspaceSymbol]]:
    found = defaultdict(list)
    if source := analysis.project.source(path):
        symbols = _symbols(source.tree, source.tree.body, None, analysis.deadline, sought)
        for symbol, container in _flattened(symbols, ""):
            location = Location(path, symbol.name_start, symbol.name_end)
            found[symbol.name].append(
                WorkspaceSymbol(symbol.name, symbol.kind, location, container or source.name)
            )
    return found


def _files_setting(analysis: Analysis, name: str) -> Iterator[Path]:
    """As an attribute of a class, or of its instances."""
    for path in sorted(analysis.index.holders([name], analysis.deadline.check)):
        analysis.deadline.check()
        if path.suffix != ".ipynb" and name in analysis.index.facts(path).attributes:
            yield path


def _flattened(symbols: Iterable[Symbol], container: str) -> Iterator[tuple[Symbol, str]]:
    for symbol in symbols:
        yield symbol, container
        yield from _flattened(symbol.children, symbol.name)


def _symbols(
    tree: Tree,
    statements: Iterable[gast.AST],
    owner: gast.AST | None,
    deadline: Deadline,
    sought: re.Pattern[str] | None = None,
) -> list[Symbol]:
    """Definitions at any depth; variables only of modules and classes, and each just once.

    Fields are those that `__init__` sets. A search takes any method's, and parses only chunks that match.
    """
    in_class = isinstance(owner, gast.ClassDef)
    symbols = []
    variables: dict[str, Symbol] = {}
    later: dict[str, Symbol] = {}
    for node in _statements(statements, sought):
        deadline.check()
        if isinstance(node, DEFINITIONS):
            inner = tuple(_symbols(tree, raw_children(node), node, deadline, sought))
            symbols.append(_symbol(tree, node.name, definition_kind(node, in_class), node, node, inner))
            is_first = node.name == "__init__"
            if in_class and (is_first or sought) and not isinstance(node, gast.ClassDef):
                for field in _fields(tree, node):
                    (variables if is_first else later).setdefault(field.name, field)
        elif owner is None or in_class:
            for target in _targets(node):
                if isinstance(target, gast.Name):
                    kind: SymbolKind = (
                        "constant" if target.id.isupper() else "field" if in_class else "variable"
                    )
                    variables.setdefault(target.id, _symbol(tree, target.id, kind, node, target))
    for each in symbols:
        later.pop(each.name, None)  # A store to a property.
    named = (each for each in (*symbols, *(later | variables).values()) if each.name.isidentifier())
    return sorted(named, key=lambda symbol: symbol.start)


def _statements(nodes: Iterable[gast.AST], sought: re.Pattern[str] | None = None) -> Iterator[gast.AST]:
    """The statements of one scope, in order, through its blocks."""
    stack = [iter(nodes)]  # Of iterators, so that a chunk is parsed only when it is reached.
    while stack:
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
        elif isinstance(node, Chunk):
            if not sought or sought.search("\n".join(words_in(node.text))):
                stack.append(iter(node.statements))
        elif not isinstance(node, gast.expr):
            yield node
            if not isinstance(node, DEFINITIONS):
                stack.append(iter(raw_children(node)))


def _targets(node: gast.AST) -> Iterator[gast.AST]:
    if isinstance(node, gast.Assign):
        for target in node.targets:
            yield from (each for each in walk(target) if isinstance(getattr(each, "ctx", None), gast.Store))
    elif isinstance(node, gast.AnnAssign):
        yield node.target
    elif isinstance(node, gast.TypeAlias):
        yield node.name


def _fields(tree: Tree, method: gast.FunctionDef | gast.AsyncFunctionDef) -> Iterator[Symbol]:
    if "staticmethod" in map(last_name, method.decorator_list):
        return
    receiver = [each.id for each in (*method.args.posonlyargs, *method.args.args)[:1]]
    for node in _statements(raw_children(method)):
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
