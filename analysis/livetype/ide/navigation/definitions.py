"""Go to definition and to type definition."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.lexing import place_at
from livetype.ide.cursor.slots import slot_at
from livetype.ide.cursor.targets import Target, receiver, target_at, target_value
from livetype.ide.results import Location
from livetype.index.bindings import DEFINITIONS, FUNCTIONS, lookup, star_imports
from livetype.interp.hooks import Slot
from livetype.plugins import conventions
from livetype.project.sources import Definition, source_of
from livetype.syntax.paths import NamedFunction
from livetype.syntax.scopes import parameters

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value

# Real chains of re-exports are shorter, and a circular one must end.
_MOST_RE_EXPORTS = 6


def definitions(analysis: Analysis, source: Source, offset: int) -> list[Location]:
    target = target_at(source, offset)
    if named := _named_for_a_library(analysis, source, offset, target):
        return [location_of(Definition(source_of(named), named))]
    return [] if target is None else _locations(target_definitions(analysis, target))


def type_definitions(analysis: Analysis, source: Source, offset: int) -> list[Location]:
    target = target_at(source, offset)
    return [] if target is None else _locations(analysis.definitions(target_value(analysis, target)))


def _named_for_a_library(
    analysis: Analysis, source: Source, offset: int, target: Target | None
) -> gast.AST | None:
    """The fixture that a parameter asks for, or the field that a keyword or a string names."""
    tree, path = source.tree, source.tree.path_at(offset)
    node = path[-1] if path else None
    if target and isinstance(node, gast.Name) and isinstance(node.ctx, gast.Param):
        function = path[-3]
        name, slot = target.name, Slot("parameter", function) if isinstance(function, NamedFunction) else None
    elif target and target.role == "keyword" and target.call:
        outer = slot_at(tree, place_at(tree, target.start).brackets[:-1], target.start)
        name, slot = target.name, Slot("keyword", target.call, outer=outer)
    elif isinstance(node, gast.Constant) and isinstance(node.value, str):
        start = tree.span(node)[0]
        name, slot = node.value, slot_at(tree, place_at(tree, start).brackets, start)
    else:
        return None
    return analysis.names_at(slot, name).get(name) if slot else None


def keyword_definitions(analysis: Analysis, callee: Value, name: str) -> Sequence[Definition]:
    """The parameter that a keyword argument fills, or the field of a class that has no `__init__` for it."""
    kind = analysis.summary(callee).kind
    if kind == "function":
        return list(_parameters_named(analysis.definitions(callee), name))
    for method in ("__init__", "__new__") if kind == "class" else conventions.CALL_METHODS:
        if found := list(_parameters_named(analysis.member_definitions(callee, method), name)):
            return found
    is_field = kind == "class" and any(
        parameter.name == name for each in analysis.signatures(callee) for parameter in each.parameters
    )
    return analysis.member_definitions(callee, name) if is_field else ()


def star_imported(analysis: Analysis, source: Source, name: str) -> Iterator[Value]:
    """The modules whose `import *` may bring a name."""
    for statement in star_imports(source.tree):
        module = analysis.module(statement.module or "", source, statement.level or 0)
        if name in analysis.members(module):
            yield module


def _parameters_named(functions: Iterable[Definition], name: str) -> Iterator[Definition]:
    for function in functions:
        if isinstance(function.node, (*FUNCTIONS, gast.Lambda)):
            arguments = function.node.args
            unnamed = (*arguments.posonlyargs, arguments.vararg, arguments.kwarg)
            for parameter in parameters(arguments):
                if parameter.id == name and parameter not in unnamed:
                    yield Definition(function.source, parameter)


def target_definitions(analysis: Analysis, target: Target) -> Sequence[Definition]:
    if target.role == "keyword":
        call = target.call
        return keyword_definitions(analysis, analysis.value_of(call.func), target.name) if call else ()
    if target.role == "module":
        return analysis.definitions(target_value(analysis, target))
    if (owner := receiver(analysis, target)) is not None:
        return _member(analysis, owner, target.name)
    source = target.source
    binding = lookup(source.tree, target.path, target.name)
    if binding is None:
        modules = [*star_imported(analysis, source, target.name)] or [analysis.module("builtins", source)]
        return _member(analysis, modules[-1], target.name)
    return [each for node in binding.nodes for each in _through_import(analysis, Definition(source, node))]


def _member(analysis: Analysis, owner: Value, name: str, depth: int = 0) -> Sequence[Definition]:
    found = [
        each
        for place in analysis.member_definitions(owner, name)
        for each in _through_import(analysis, place, depth + 1)
    ]
    if found and not any(each.source.is_stub for each in found):
        return found
    # The value may know where its code is, when only a stub or no file at all declares the member.
    value = analysis.attribute(owner, name)
    if analysis.summary(value).kind in ("module", "class", "function"):
        own = analysis.definitions(value)
        if not found or any(not each.source.is_stub for each in own):
            return own
    return found


def _through_import(analysis: Analysis, place: Definition, depth: int = 0) -> Sequence[Definition]:
    source, node = place.source, place.node
    found: Sequence[Definition] = ()
    if isinstance(node, gast.alias) and depth < _MOST_RE_EXPORTS:
        statement = source.tree.path_at(source.tree.span(node)[0])[-2]
        if isinstance(statement, gast.ImportFrom):
            module = analysis.module(statement.module or "", source, statement.level or 0)
            found = _member(analysis, module, node.name, depth)
        else:
            found = analysis.definitions(analysis.value_of(node))
    return found or [place]


def _locations(found: Iterable[Definition]) -> list[Location]:
    return list(dict.fromkeys(map(location_of, found)))


def location_of(definition: Definition) -> Location:
    source, node = definition.source, definition.node
    if node is None:
        return Location(source.path, 0, 0)
    is_named = isinstance(node, (*DEFINITIONS, gast.Name, gast.Attribute, gast.alias, gast.MatchAs))
    return Location(source.path, *(source.tree.name_span(node) if is_named else source.tree.span(node)))
