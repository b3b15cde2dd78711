"""Go to implementation, and the hierarchies of types and calls. An item is found by its name's place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, target_at, targets_named
from livetype.ide.navigation.call_edges import caller_of, lines_calling, place_of
from livetype.ide.navigation.classes import Lineage, conforms, is_protocol
from livetype.ide.navigation.definitions import location_of, target_definitions
from livetype.ide.navigation.references import possible_uses
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.navigation.symbols import definition_kind
from livetype.ide.results import Calls, HierarchyItem, Location
from livetype.index.bindings import DEFINITIONS, FUNCTIONS
from livetype.plugins.conventions import CALL_METHODS
from livetype.project.sources import Definition, source_of
from livetype.syntax.nodes import children, flatten
from livetype.syntax.paths import ancestors, class_around, functions_named
from livetype.syntax.scopes import definition, scope_of

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis


def implementations(search: WorkspaceSearch, source: Source, offset: int) -> list[Location]:
    """A class's descendants, or a member's overrides in them. A protocol's are the classes that fit it."""
    lineage = Lineage(search)
    found: list[Definition] = []
    for each in _meant_at(search.analysis, source, offset):
        if isinstance(each.node, gast.ClassDef):
            found += _implementers(search, lineage, each)
        elif each.node and (cls := _class_of(each.node)):
            start, end = each.source.tree.name_span(each.node)
            for heir in _implementers(search, lineage, Definition(each.source, cls)):
                binders = scope_of(heir.node).bound.get(each.source.tree.text[start:end], ())  # type: ignore[arg-type]
                found += (Definition(heir.source, definition(binder)) for binder in binders[:1])
    return list(dict.fromkeys(map(location_of, found)))


def prepare_types(analysis: Analysis, source: Source, offset: int) -> list[HierarchyItem]:
    return _items(
        each for each in _meant_at(analysis, source, offset) if isinstance(each.node, gast.ClassDef)
    )


def supertypes(search: WorkspaceSearch, source: Source, offset: int) -> list[HierarchyItem]:
    return _items(Lineage(search).bases(_item_at(source, offset)))


def subtypes(search: WorkspaceSearch, source: Source, offset: int) -> list[HierarchyItem]:
    return _items(Lineage(search).subclasses(_item_at(source, offset)))


def prepare_calls(analysis: Analysis, source: Source, offset: int) -> list[HierarchyItem]:
    return _items(each for each in _meant_at(analysis, source, offset) if isinstance(each.node, DEFINITIONS))


def incoming_calls(search: WorkspaceSearch, source: Source, offset: int) -> list[Calls]:
    item = _item_at(source, offset)
    if not isinstance(item.node, DEFINITIONS):
        return []
    cls = class_around(item.node)
    certain: dict[Definition, Calls] = {}
    doubtful: dict[Definition, Calls] = {}

    def add(place: Location, caller: Definition, doubt: str) -> None:
        calls = (doubtful if doubt else certain).setdefault(caller, Calls(_item(caller), [], doubt))
        calls.places.extend({place}.difference(calls.places))

    edges = search.analysis.tables().callers(place_of(source, item.node))
    possible = {(path, name) for path, name, _ in edges}
    handed = []
    for node in [item.node, *([cls] if cls and item.node.name in ("__init__", "__new__") else [])]:
        target = target_at(source, source.tree.name_span(node)[0])
        is_property = definition_kind(node, cls is not None) == "property"
        for use, doubt in possible_uses(search, target) if target else ():
            is_fetched = use.role == "string" and (doubt or _is_result_called(use))
            found = Location(use.source.path, use.start, use.end), Definition(use.source, _caller(use.node))
            if _is_call(use) or is_fetched or (is_property and isinstance(use.node, gast.Attribute)):
                add(*found, doubt)
            elif isinstance(ancestors(use.node)[1], gast.Call | gast.keyword) and caller_of(use) in possible:
                handed.append(found)
    for call, is_sure in _by_edges(search.analysis, item, {*certain, *doubtful}):
        home = source_of(call)
        doubt = "" if is_sure else f"'{item.node.name}' may be among what is called here."
        add(Location(home.path, *home.tree.name_span(call.func)), Definition(home, _caller(call)), doubt)
    for found in [each for each in handed if each[1] not in certain and each[1] not in doubtful]:
        add(*found, f"'{item.node.name}' is handed to code that may call it.")
    return [*certain.values(), *doubtful.values()]


def outgoing_calls(search: WorkspaceSearch, source: Source, offset: int) -> list[Calls]:
    analysis, item = search.analysis, _item_at(source, offset)
    callees: dict[Definition, list[Location]] = {}
    for call in _calls_in(
        flatten(item.node.body if isinstance(item.node, DEFINITIONS) else source.tree.body)
    ):
        for each in _callees(analysis, call.func):
            if isinstance(each.node, DEFINITIONS):
                callees.setdefault(each, []).append(Location(source.path, *source.tree.name_span(call.func)))
    return [Calls(_item(callee), places) for callee, places in callees.items()]


def _by_edges(
    analysis: Analysis, item: Definition, listed: set[Definition]
) -> Iterator[tuple[gast.Call, bool]]:
    """The calls that reach it under another name, each with whether its value is seen there."""
    node = item.node
    assert isinstance(node, DEFINITIONS)
    is_class = isinstance(node, gast.ClassDef)
    meant = {item, Definition(item.source, class_around(node))} if node.name == "__init__" else {item}
    for function in functions_named(node.body, "__init__") if is_class else [node]:
        for source, calls in lines_calling(analysis, function):
            calls = [each for each in calls if Definition(source, _caller(each)) not in listed]
            called = ((call, call.func) for call in calls)
            passed = (
                (call, each)
                for call in calls
                for each in (*call.args, *(word.value for word in call.keywords))
            )
            seen = (
                call for call, each in chain(called, passed) if not meant.isdisjoint(_callees(analysis, each))
            )
            if call := next(seen, None):
                yield call, True
            elif calls and not is_class:  # A subclass shares the `__init__`.
                yield calls[0], False


def _callees(analysis: Analysis, written: gast.AST) -> Sequence[Definition]:
    callee = analysis.value_of(written)
    if analysis.summary(callee).kind == "instance":
        return next(filter(None, (analysis.member_definitions(callee, name) for name in CALL_METHODS)), ())
    return analysis.definitions(callee)


def _meant_at(analysis: Analysis, source: Source, offset: int) -> Iterable[Definition]:
    target = target_at(source, offset)
    if target and isinstance(target.node, DEFINITIONS):
        return [Definition(source, target.node)]
    return target_definitions(analysis, target) if target else []


def _item_at(source: Source, offset: int) -> Definition:
    """The whole file, if no definition's name is there."""
    target = target_at(source, offset)
    return Definition(source, target.node if target and isinstance(target.node, DEFINITIONS) else None)


def _items(found: Iterable[Definition]) -> list[HierarchyItem]:
    return list(dict.fromkeys(map(_item, found)))


def _item(place: Definition) -> HierarchyItem:
    source, node = place.source, place.node
    if not isinstance(node, DEFINITIONS):
        whole = Location(source.path, 0, 0)
        return HierarchyItem(source.path.name, "module", whole, whole, source.package)
    cls = class_around(node)
    container = ".".join(filter(None, (source.name, cls.name if cls else "")))
    whole = Location(source.path, *source.tree.span(node))
    return HierarchyItem(
        node.name, definition_kind(node, cls is not None), whole, location_of(place), container
    )


def _class_of(member: gast.AST) -> gast.ClassDef | None:
    return class_around(next(each for each in ancestors(member) if isinstance(each, gast.stmt)))


def _implementers(search: WorkspaceSearch, lineage: Lineage, cls: Definition) -> Iterator[Definition]:
    yield from lineage.descendants(cls)
    if isinstance(cls.node, gast.ClassDef) and is_protocol(cls.node):
        methods = (each.name for each in flatten(cls.node.body) if isinstance(each, FUNCTIONS))
        for name in sorted(methods, key=lambda name: name.startswith("__"))[:1]:
            for source in search.sources_mentioning(name):
                for use in targets_named(source, name):
                    other = class_around(use.node) if isinstance(use.node, FUNCTIONS) else None
                    if other and not is_protocol(other) and conforms(search.analysis, other, cls.node):
                        yield Definition(source, other)


def _is_call(use: Target) -> bool:
    is_decorator = len(use.path) > 1 and use.node in getattr(use.path[-2], "decorator_list", ())
    return is_decorator or (use.call is not None and use.role != "keyword")


def _is_result_called(use: Target) -> bool:
    """As in `getattr(item, "cost")()`."""
    outer = use.path[-3] if len(use.path) > 2 else None
    return isinstance(outer, gast.Call) and outer.func is use.path[-2]


def _caller(node: gast.AST) -> gast.AST | None:
    return next((each for each in ancestors(node) if isinstance(each, DEFINITIONS)), None)


def _calls_in(nodes: Iterable[gast.AST]) -> Iterator[gast.Call]:
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        if isinstance(node, gast.Call):
            yield node
        if not isinstance(node, DEFINITIONS):
            stack += list(children(node))[::-1]
