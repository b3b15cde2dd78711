"""Which classes derive from which: for the type hierarchy, for implementations, and for rename."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gast

from livetype.ide.cursor.targets import Target, last_name, targets_named
from livetype.ide.navigation.call_edges import place_of
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.index.bindings import DEFINITIONS
from livetype.project.sources import Definition, Source
from livetype.syntax.paths import ancestors
from livetype.syntax.scopes import definition, scope_of, scope_of_body

if TYPE_CHECKING:
    from livetype.flow.tables import Place
    from livetype.queries.analysis import Analysis


class Lineage:
    """Lives for one request."""

    def __init__(self, search: WorkspaceSearch) -> None:
        self._search = search
        self._analysis = search.analysis
        self._bases: dict[Definition, list[Definition]] = {}
        self._subclasses: dict[Definition, list[Definition]] = {}

    def bases(self, cls: Definition) -> list[Definition]:
        if cls not in self._bases:
            written = cls.node.bases if isinstance(cls.node, gast.ClassDef) else []
            values = (self._analysis.value_of(_unsubscripted(each)) for each in written)
            found = (each for value in values for each in self._analysis.definitions(value))
            self._bases[cls] = [
                each for each in found if isinstance(each.node, gast.ClassDef) and each != cls
            ]
        return self._bases[cls]

    def subclasses(self, cls: Definition) -> list[Definition]:
        """Those of the workspace that name it as a base, by any alias."""
        if cls not in self._subclasses and isinstance(cls.node, gast.ClassDef):
            found: dict[Definition, None] = {}
            names = [cls.node.name]
            for name in names:
                for source in self._search.sources_mentioning(name):
                    for use in targets_named(source, name):
                        if (alias := _alias_made(use)) and alias not in names:
                            names.append(alias)
                        elif (heir := _class_based_on(use)) and cls in self.bases(heir):
                            found[heir] = None
            self._subclasses[cls] = list(found)
        return self._subclasses.get(cls, [])

    def descendants(self, cls: Definition) -> list[Definition]:
        return _closure(cls, self.subclasses)[1:]

    def descendants_on_tables(self, cls: Definition) -> list[Definition]:
        """With no search by name, unless it is a class that the tables lack, such as a stub's."""
        tables, place = self._analysis.tables(), place_of(cls.source, cls.node)
        if tables.cls(place) is None:
            return self.descendants(cls)
        return self.at(each for each, table in tables.classes() if place in table.mro[1:])

    def at(self, places: Iterable[Place]) -> list[Definition]:
        return [
            Definition(source, node)
            for path, name in places
            if (source := self._analysis.project.source(Path(path)))
            for node in _classes_named(source, name)
        ]

    def with_ancestors(self, cls: Definition) -> list[Definition]:
        """Up to the first that is not the workspace's, on each line."""
        return _closure(cls, lambda each: self.bases(each) if each.source.origin == "workspace" else [])


def is_protocol(node: object) -> bool:
    return isinstance(node, gast.ClassDef) and any(
        last_name(_unsubscripted(each)) == "Protocol" for each in node.bases
    )


def conforms(analysis: Analysis, cls: gast.ClassDef, protocol: gast.ClassDef) -> bool:
    """By names alone. Its fields count as present, since any method may set them."""
    methods = {
        name for name, kind in analysis.members(analysis.value_of(protocol)).items() if kind == "method"
    }
    return methods & scope_of(protocol).bound.keys() <= analysis.members(analysis.value_of(cls)).keys()


def _classes_named(source: Source, qualified: str) -> list[gast.AST]:
    found: list[Any] = [source.tree]
    for name in qualified.split("."):
        binders = (each for node in found for each in scope_of_body(node.body).bound.get(name, ()))
        found = [each for each in map(definition, binders) if isinstance(each, DEFINITIONS)]
    return found


def _closure(start: Definition, step: Callable[[Definition], list[Definition]]) -> list[Definition]:
    found = [start]
    for each in found:
        found += (other for other in step(each) if other not in found)
    return found


def _unsubscripted(node: gast.AST) -> gast.AST:
    return node.value if isinstance(node, gast.Subscript) else node


def _written_whole(use: Target) -> Iterator[gast.AST]:
    """The use, with its type arguments if it has any, and then what lies around it."""
    whole, *around = ancestors(use.node)
    is_subscripted = around and isinstance(around[0], gast.Subscript) and around[0].value is whole
    yield from around if is_subscripted else (whole, *around)


def _class_based_on(use: Target) -> Definition | None:
    whole, parent, *_ = _written_whole(use)
    return (
        Definition(use.source, parent)
        if isinstance(parent, gast.ClassDef) and whole in parent.bases
        else None
    )


def _alias_made(use: Target) -> str | None:
    match list(_written_whole(use))[:2]:
        case [gast.alias(asname=alias), _]:
            return alias
        case [whole, gast.Assign(targets=[gast.Name(id=alias)], value=value)] if value is whole:
            return alias
    return None
