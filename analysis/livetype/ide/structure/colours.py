"""What kind of thing each name is. Only modules and classes are looked into; no other value is inferred."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, get_args

import gast

from livetype.checks.builtin_names import builtin_names
from livetype.ide.cursor.written_names import WrittenName, written_names
from livetype.ide.navigation.definitions import star_imported
from livetype.ide.navigation.symbols import definition_kind
from livetype.ide.results import Colour, ColourKind
from livetype.index.bindings import (
    DEFINITIONS,
    FUNCTIONS,
    Binding,
    is_parameter,
    module_bindings,
    module_names,
)
from livetype.syntax.paths import ancestors
from livetype.syntax.scopes import definition
from livetype.syntax.tokens import Kind, tokenize
from livetype.values.kinds import Module

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.facts import MemberKind
    from livetype.values.kinds import Value

_TYPE_PARAMETERS = (gast.TypeVar, gast.ParamSpec, gast.TypeVarTuple)


class _Meaning(NamedTuple):
    kind: ColourKind | None
    namespace: Value | None = None  # If it is an imported module or class.
    is_built_in: bool = False


_NOT_KNOWN = _Meaning(None)


def colours(analysis: Analysis, source: Source, start: int, end: int) -> list[Colour]:
    """In order. A name whose kind is not known gets none, and keeps the colour that the grammar gave it."""
    painter, tree = _Painter(analysis, source), source.tree
    found: list[Colour] = []
    for chunk in tree.body:
        if chunk.offset <= end and start <= chunk.offset + len(chunk.text):
            for each in reversed(written_names(chunk, analysis.deadline.check)):
                analysis.deadline.check()
                found += painter.paint(each)
    return sorted({each for each in found if start <= each.start < each.end <= end})


class _Painter:
    def __init__(self, analysis: Analysis, source: Source) -> None:
        self._analysis = analysis
        self._source = source
        self._variables: dict[tuple[gast.AST | None, str], _Meaning] = {}
        self._members: dict[tuple[Value, str], _Meaning] = {}
        self._namespaces: dict[gast.AST, Value] = {}

    def paint(self, written: WrittenName) -> Iterator[Colour]:
        node, name, parent, binding = written
        if isinstance(node, gast.alias):
            yield from self._paint_import(node, parent)
            return
        if isinstance(node, gast.keyword):
            meaning = _Meaning("parameter")
        elif isinstance(node, gast.Attribute):
            is_called = isinstance(parent, gast.Call) and parent.func is node
            owner = self._namespaces.get(node.value)
            meaning = self._member(owner, name) if owner else _Meaning("method" if is_called else "property")
        elif isinstance(node, DEFINITIONS):
            meaning = _Meaning(definition_kind(node, isinstance(binding and binding.scope, gast.ClassDef)))
        else:
            key = binding and binding.scope, name
            if key not in self._variables:
                self._variables[key] = self._variable(binding, name)
            meaning = self._variables[key]
        if meaning.namespace:
            self._namespaces[node] = meaning.namespace
        if meaning.kind:
            is_constant = name.isupper() and meaning.kind in ("variable", "property")
            declares = isinstance(node, DEFINITIONS) or is_parameter(node)
            span = self._source.tree.name_span(node)
            yield Colour(*span, "constant" if is_constant else meaning.kind, declares, meaning.is_built_in)

    def _paint_import(self, alias: gast.alias, statement: gast.AST | None) -> Iterator[Colour]:
        tree = self._source.tree
        stretches: list[tuple[tuple[int, int], ColourKind | None]] = [
            (tree.span(alias), self._imported(alias).kind)
        ]
        if isinstance(statement, gast.ImportFrom) and alias is statement.names[0]:
            stretches.append((tree.name_span(statement), "module"))
        for span, kind in stretches:
            words = (each for each in tokenize(tree.text, *span) if each.kind is Kind.NAME)
            yield from (Colour(each.start, each.end, kind) for each in words if kind)

    def _variable(self, binding: Binding | None, name: str) -> _Meaning:
        analysis, source = self._analysis, self._source
        binders = binding.binders if binding else module_bindings(source.tree, name)
        if not binders:
            if kind := builtin_names(analysis.project.python_version).get(name):
                return _Meaning(kind if kind in ("class", "function") else None, is_built_in=True)
            return next(
                (self._member(each, name) for each in star_imported(analysis, source, name)), _NOT_KNOWN
            )
        binder, scope = definition(binders[0]), binding and binding.scope
        if isinstance(binder, gast.alias):
            return self._imported(binder)
        if isinstance(binder, DEFINITIONS):
            return _Meaning(definition_kind(binder, isinstance(scope, gast.ClassDef)))
        if is_parameter(binder):
            # Themes have a colour of their own for these, by the grammar.
            return (
                _NOT_KNOWN
                if name in ("self", "cls") and isinstance(scope, FUNCTIONS)
                else _Meaning("parameter")
            )
        if isinstance(binder, _TYPE_PARAMETERS):
            return _Meaning("type parameter")
        return _Meaning("property" if isinstance(scope, gast.ClassDef) else "variable")

    def _imported(self, alias: gast.alias) -> _Meaning:
        statement, module = ancestors(alias)[1], self._analysis.module
        if isinstance(statement, gast.ImportFrom):
            return self._member(
                module(statement.module or "", self._source, statement.level or 0), alias.name
            )
        return _Meaning(
            "module", module(alias.name if alias.asname else alias.name.partition(".")[0], self._source)
        )

    def _member(self, owner: Value, name: str) -> _Meaning:
        if (owner, name) not in self._members:
            kind = self._defined_as(owner, name) or self._analysis.members(owner).get(name)
            inner = self._analysis.attribute(owner, name) if kind in ("module", "class") else None
            self._members[owner, name] = _Meaning(kind if kind in get_args(ColourKind) else None, inner)
        return self._members[owner, name]

    def _defined_as(self, owner: Value, name: str) -> MemberKind | None:
        """From syntax, since listing a module of the workspace runs all its statements."""
        is_own = isinstance(owner, Module) and owner.origin == "workspace"
        for home in self._analysis.definitions(owner) if is_own else ():
            chunks = module_names(home.source.tree).get(name, ())
            if (last := max(chunks, key=home.source.tree.span, default=None)) and last.defines == name:
                return "class" if last.is_class else "function"
        return None
