"""Which uses of a word mean the same thing.

Each use names some entities: the variable that it reads, the members that its receiver may have, the
method that it overrides. Uses that share an entity belong together, however long the chain.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.flow.graph import LARGE_CHARACTERS
from livetype.ide.cursor.modules import imported_module, spelt_module
from livetype.ide.cursor.targets import Target, last_name, receiver, target_at, target_value, targets_named
from livetype.ide.navigation.call_edges import receivers_in
from livetype.ide.navigation.classes import Lineage, conforms, is_protocol
from livetype.ide.navigation.definitions import keyword_definitions, location_of, star_imported
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.navigation.strings import dotted_value, string_uses
from livetype.index.bindings import FUNCTIONS, is_parameter, lookup, module_names
from livetype.project.sources import Definition
from livetype.syntax.paths import class_around
from livetype.syntax.plain_imports import plain_import
from livetype.values.kinds import has_unknown

if TYPE_CHECKING:
    from livetype.flow.tables import FlowTables, Place, Receiver
    from livetype.ide.session import Session
    from livetype.project.modules import ModuleSpec
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value


class Entity(NamedTuple):
    """Where the name is bound: a scope, None for the top level, or the `self.x` that sets it."""

    source: Source | None  # None if no file defines it: a built-in, a compiled or a generated member.
    holder: object
    is_module: bool = False

    @property
    def is_own(self) -> bool:
        return self.source is not None and self.source.origin == "workspace"

    @property
    def is_member(self) -> bool:
        return isinstance(self.holder, gast.ClassDef | gast.Attribute)


@dataclass(frozen=True, slots=True)
class Group:
    entities: frozenset[Entity]
    uses: list[Target]
    probable: list[Target]  # Those, and the ones that may also mean something that is not known.
    unresolved: list[Target]  # Attributes, keywords and strings of that name whose meaning is not certain.
    sources: list[Source]  # Those that were searched.
    is_local: bool  # No other file can name it.
    by_edges: set[gast.AST]  # The uses that the tables alone have placed.


# Among a use's entities, this says that it may also mean something that is not known.
_UNCERTAIN = Entity(None, "uncertain")
# The path of a use whose file has no nodes.
_UNPARSED: list[gast.AST] = [gast.Name("", gast.Load(), None, None)]


def group_of(
    search: WorkspaceSearch,
    target: Target,
    *,
    this_file_only: bool = False,
    thorough: bool = False,
    only_places: bool = False,
) -> Group:
    """With `thorough`, a receiver that may be of several classes is followed from every caller.

    With `only_places`, a use may come without its nodes.
    """
    analysis, name = search.analysis, target.name
    entities = set(entities_of(analysis, target))
    within = _sole_scope(target, entities)
    named: list[tuple[Target, set[Entity]]] = []
    sources: dict[Source, None] = {}
    is_wide = within is None and bool(entities) and not this_file_only
    family = _Family(search, name)
    if is_wide and any(each.is_member for each in entities):
        analysis.tables()
    # The tables do not tell one library's members from another's.
    is_tabled = (
        is_wide
        and all(each.is_own for each in entities)
        and any(isinstance(each.holder, gast.ClassDef) for each in entities)
    )
    by_edges: set[gast.AST] = set()
    may_be_plain = only_places and all(each.holder is None for each in entities)

    def read(more: Iterable[Source]) -> None:
        for source in more:
            if source not in sources:
                sources[source] = None
                if may_be_plain and (plain := _plain_uses(analysis, source, name)):
                    named.extend(plain)
                    continue
                receiver_at = receivers_in(family.tables, source, name) if is_tabled else lambda _: None
                for use in targets_named(source, name, within):
                    analysis.deadline.check()
                    if use != target and (known := receiver_at(use)) and (own := family.members_of(known)):
                        by_edges.add(use.node)
                        named.append((use, own))
                    # A variable cannot be an attribute of an instance, which spares inferring every receiver.
                    elif use.role == "name" or not within:
                        named.append((use, set(_meanings(analysis, use))))
                named.extend(() if within else _strings_in(analysis, source, name))

    read([target.source])
    if is_wide:
        read(search.sources_mentioning(name))
    size = -1
    while size != len(entities):
        size = len(entities)
        if is_wide:  # A file that the search passes over, such as an editable install's, may define it.
            read([each.source for each in entities if each.source and each.source.origin == "workspace"])
            entities |= family.linked_to(entities, {each for _, own in named for each in own})
        entities.update(*(own for _, own in named if _UNCERTAIN not in own and not own.isdisjoint(entities)))
        rivals = (each for _, own in named for each in own - entities if each.is_own and each.is_member)
        if thorough and size == len(entities) and any(each.is_member for each in entities) and any(rivals):
            thorough, size = False, -1
            for use, own in named:
                if use.node not in by_edges:
                    own.update(_from_every_caller(analysis, use, is_ours=not own.isdisjoint(entities)))
    unresolved = [use for use, own in named if (not own or _UNCERTAIN in own) and use != target]
    uses = [
        use for use, own in named if use == target or (_UNCERTAIN not in own and not own.isdisjoint(entities))
    ]
    probable = [use for use, own in named if not own.isdisjoint(entities)] or [target]
    return Group(
        frozenset(entities),
        uses or [target],
        probable,
        unresolved,
        list(sources),
        within is not None,
        by_edges,
    )


def groups_across(
    search: WorkspaceSearch, target: Target, others: Sequence[Session], *, only_places: bool = False
) -> list[tuple[WorkspaceSearch, Group]]:
    """A group for the target's own folder, and more for each other folder that can reach what defines it."""
    find = partial(group_of, thorough=True, only_places=only_places)
    groups = [(search, find(search, target))]
    for session in others if not groups[0][1].is_local else ():
        session.analysis.begin(search.analysis.deadline)
        theirs = WorkspaceSearch(session.analysis, search.on_progress, is_for_edits=search.is_for_edits)
        seen: set[tuple[Path, int]] = set()
        for use in [use for _, group in groups for use in group.uses if use.writes]:
            if real_place(use) in seen or not session.reaches(use.source.path):
                continue
            source = session.project.source(use.source.path)
            if twin := source and target_at(source, use.start):
                groups.append((theirs, find(theirs, twin)))
                seen.update(map(real_place, groups[-1][1].uses))
    return groups


def real_place(use: Target) -> tuple[Path, int]:
    """The same in every session, by whichever link the file is reached."""
    return use.source.real_path, use.start


def entities_of(analysis: Analysis, use: Target) -> Iterator[Entity]:
    return (each for each in _meanings(analysis, use) if each is not _UNCERTAIN)


def enclosing_class(use: Target) -> gast.ClassDef | None:
    return next((node for node in reversed(use.path[:-1]) if isinstance(node, gast.ClassDef)), None)


class _Family:
    """Classes that share a member without either deriving from the other.

    They do if some class derives from both, or if one is a protocol that the other fits.
    """

    def __init__(self, search: WorkspaceSearch, name: str) -> None:
        self._analysis = search.analysis
        self._lineage = Lineage(search)
        self._name = name
        self._done: set[Entity] = set()
        self._is_for_edits = search.is_for_edits
        self._holders: dict[Place, list[Definition]] = {}

    @cached_property
    def tables(self) -> FlowTables:
        return self._analysis.tables()

    @cached_property
    def _runs_doubts(self) -> bool:
        """In a large project that takes minutes, and a list of references holds the doubtful ones anyway."""
        return self._is_for_edits or self._analysis.flow.is_smaller_than(LARGE_CHARACTERS)

    def members_of(self, receiver: Receiver) -> set[Entity]:
        """Empty if the tables leave it to a run of the body."""
        classes, has_others, is_whole = receiver
        holders = [self._holders_in(each) for each in classes]
        # The tables mix what all callers pass, so two classes in one set need not share the member.
        is_sure = is_whole and len({each[-1] for each in holders if each}) + has_others == 1 and all(holders)
        if not is_sure and self._runs_doubts:
            return set()
        found = {Entity(each.source, each.node) for some in holders for each in some}
        return (found or {Entity(None, "library")}) if is_sure else found | {_UNCERTAIN}

    def _holders_in(self, cls: Place) -> list[Definition]:
        """Those of its bases that have the member, itself first."""
        if cls not in self._holders:
            tables = self.tables
            bases = table.mro if (table := tables.cls(cls)) else ()
            self._holders[cls] = self._lineage.at(
                each for each in bases if (base := tables.cls(each)) and self._name in base.names
            )
        return self._holders[cls]

    def linked_to(self, entities: set[Entity], named: set[Entity]) -> set[Entity]:
        found: set[Entity] = set()
        classes = [
            (each, each.holder) for each in named if each.is_own and isinstance(each.holder, gast.ClassDef)
        ]
        for entity, cls in classes:
            if entity not in entities or entity in self._done or entity.source is None:
                continue
            self._done.add(entity)
            own = Definition(entity.source, cls)
            for heir in (own, *self._lineage.descendants_on_tables(own)):
                found |= named & {
                    Entity(each.source, each.node) for each in self._lineage.with_ancestors(heir)
                }
                if isinstance(heir.node, gast.ClassDef) and len(heir.node.bases) > 1:
                    found.update(_inherited(self._analysis, heir.node, self._name))
            for each, other in classes:
                fitting, protocol = (other, cls) if is_protocol(cls) else (cls, other)
                if is_protocol(protocol) and conforms(self._analysis, fitting, protocol):
                    found.add(each)
        return found


def _plain_uses(analysis: Analysis, source: Source, name: str) -> list[tuple[Target, set[Entity]]]:
    """Empty unless the file only imports the name from the workspace, and reads it."""
    found = None if source.tree.is_split else plain_import(source.tree.text, name)
    module = found and imported_module(analysis.project, source, found.module, found.level)
    if not found or not (homes := _bound_in(analysis, module, name)):
        return []
    own = {Entity(source, None), *homes}
    return [(Target(source, _UNPARSED, "name", name, each, each + len(name)), own) for each in found.starts]


def _strings_in(analysis: Analysis, source: Source, name: str) -> Iterator[tuple[Target, set[Entity]]]:
    for string in string_uses(source, name):
        if string.receiver is not None:
            yield string.target, set(_attribute(analysis, string.target, string.receiver))
        elif string.cls is not None:
            yield string.target, {Entity(source, string.cls)}
        elif not string.dotted_owner:
            yield string.target, set()
        elif owner := dotted_value(analysis, source, string.dotted_owner):
            yield string.target, set(member_entities(analysis, owner, name))


def _meanings(analysis: Analysis, use: Target) -> Iterator[Entity]:
    if use.role == "name" or (isinstance(use.node, gast.alias) and use.writes):
        yield from _variable(analysis, use)
    if use.role == "module":
        yield from _defined(analysis.definitions(target_value(analysis, use)), use.name)
        yield Entity(None, (use.level, use.module), is_module=True)
    elif use.role == "keyword" and use.call is not None:
        callee = analysis.value_of(use.call.func)
        found = keyword_definitions(analysis, callee, use.name)
        yield from _defined(found, use.name)
        if not found and (record := _copied_record(use.call)) is not None:
            yield from member_entities(analysis, analysis.value_of(record), use.name)
    elif isinstance(use.node, gast.Attribute):
        yield from _attribute(analysis, use, use.node.value)
    elif use.role == "imported" and (
        homes := _bound_in(
            analysis, imported_module(analysis.project, use.source, use.module, use.level), use.name
        )
    ):
        yield from homes
    elif (owner := receiver(analysis, use)) is not None:
        members = list(member_entities(analysis, owner, use.name))
        # An import that cannot be followed still names something, and that is not ours.
        yield from members or ([Entity(None, use.module)] if use.role == "imported" else [])


def _attribute(analysis: Analysis, use: Target, written: gast.AST) -> Iterator[Entity]:
    if homes := _bound_in(analysis, spelt_module(analysis.project, use.source, use.path, written), use.name):
        yield from homes
    elif cls := _class_of_self(use, written):
        # Every `self.x` of a class, and its own `x`, are one member, shared with its bases.
        yield Entity(use.source, cls)
        yield from _inherited(analysis, cls, use.name)
        yield from member_entities(analysis, analysis.receiver_value(written), use.name)
    else:
        owner = analysis.receiver_value(written)
        yield from member_entities(analysis, owner, use.name)
        if has_unknown(owner) or analysis.summary(owner).origin == "guessed":
            yield _UNCERTAIN


def _from_every_caller(analysis: Analysis, use: Target, *, is_ours: bool) -> Iterator[Entity]:
    if not isinstance(use.node, gast.Attribute) or _class_of_self(use, written := use.node.value):
        return
    spelt = written.func if isinstance(written, gast.Call) else written
    if isinstance(spelt, gast.Name):
        binding = lookup(use.source.tree, use.path, spelt.id)
        if not binding or binding.scope is None or getattr(binding.binders[0], "annotation", None):
            return  # No caller has a say in what it is.
    for owner in analysis.values_from_every_caller(written):
        yield from member_entities(analysis, owner, use.name)
        if has_unknown(owner) and not is_ours:
            yield _UNCERTAIN


def _bound_in(analysis: Analysis, module: ModuleSpec | None, name: str) -> list[Entity]:
    """From syntax alone, since a name may be imported by thousands of files."""
    paths = (module.code, module.stub) if module and module.origin == "workspace" else ()
    homes = (analysis.project.source(path) for path in paths if path)
    return [Entity(home, None) for home in homes if home and name in module_names(home.tree)]


def _copied_record(call: gast.Call) -> gast.AST | None:
    """The dataclass, named tuple or attrs instance whose fields this call's keywords replace."""
    if last_name(call) == "_replace" and isinstance(call.func, gast.Attribute):
        return call.func.value
    return call.args[0] if call.args and last_name(call) in ("replace", "evolve") else None


def _sole_scope(target: Target, entities: set[Entity]) -> gast.AST | None:
    """The function outside which the target cannot be named, if there is one."""
    binding = lookup(target.source.tree, target.path, target.name) if target.role == "name" else None
    if binding is None or len(entities) > 1 or isinstance(binding.scope, gast.ClassDef):
        return None
    is_visible = any(is_parameter(node) or isinstance(node, gast.alias) for node in binding.nodes)
    return None if is_visible else binding.scope


def _variable(analysis: Analysis, use: Target) -> Iterator[Entity]:
    binding = lookup(use.source.tree, use.path, use.name)
    if binding is None:
        modules = list(star_imported(analysis, use.source, use.name))
        for module in modules:
            yield from member_entities(analysis, module, use.name)
        yield Entity(use.source, None) if modules else Entity(None, "builtins")
        return
    yield Entity(use.source, binding.scope)
    if isinstance(binding.scope, gast.ClassDef):
        yield from _inherited(analysis, binding.scope, use.name)
    elif is_parameter(use.node) and isinstance(binding.scope, FUNCTIONS):
        yield from _same_parameter(analysis, use, binding.scope)


def _same_parameter(
    analysis: Analysis, use: Target, function: gast.FunctionDef | gast.AsyncFunctionDef
) -> Iterator[Entity]:
    """A caller's keyword must suit a function's other overloads, and the methods that it overrides."""
    path = use.path[: use.path.index(function) + 1]
    binding = lookup(use.source.tree, path, function.name)
    if binding is None:
        return
    kin = [Definition(use.source, node) for node in binding.nodes]
    if isinstance(binding.scope, gast.ClassDef) and function.name not in ("__init__", "__new__"):
        for base in binding.scope.bases:
            kin += analysis.member_definitions(analysis.value_of(base), function.name)
    for each in kin:
        if isinstance(each.node, FUNCTIONS) and each.source.origin == "workspace":
            is_method = isinstance(binding.scope, gast.ClassDef)
            named = (*each.node.args.args[is_method:], *each.node.args.kwonlyargs)
            if any(parameter.id == use.name for parameter in named):
                yield Entity(each.source, each.node)


def _inherited(analysis: Analysis, cls: gast.ClassDef, name: str) -> Iterator[Entity]:
    for base in cls.bases:
        yield from member_entities(analysis, analysis.value_of(base), name)


def _class_of_self(use: Target, written: gast.AST) -> gast.ClassDef | None:
    binding = lookup(use.source.tree, use.path, written.id) if isinstance(written, gast.Name) else None
    method = binding and binding.scope
    if (
        not binding
        or not isinstance(method, FUNCTIONS)
        or "staticmethod" in map(last_name, method.decorator_list)
    ):
        return None
    return (
        class_around(method)
        if [*method.args.posonlyargs, *method.args.args][:1] == list(binding.nodes)
        else None
    )


def member_entities(analysis: Analysis, owner: Value, name: str) -> Iterator[Entity]:
    if analysis.summary(owner).kind == "module":
        # The module's own binding, not the one that its import leads to: `as` may change the name.
        homes = [each.source for each in analysis.definitions(owner) if each.source.origin == "workspace"]
        if homes := [home for home in homes if name in module_names(home.tree)]:
            yield from (Entity(home, None) for home in homes)
            return
    found = analysis.member_definitions(owner, name)
    yield from _defined(found, name)
    if not found and name in analysis.members(owner):
        yield Entity(None, analysis.summary(owner).type)


def _defined(definitions: Iterable[Definition], name: str) -> Iterator[Entity]:
    for definition in definitions:
        source, node = definition.source, definition.node
        site = None
        if node is not None and source.origin == "workspace":
            site = target_at(source, location_of(definition).start)
        binding = None
        if site is not None and site.name == name and site.role in ("name", "imported"):
            binding = lookup(source.tree, site.path, name)
        if binding is not None:
            yield Entity(source, binding.scope)
        else:
            yield Entity(source, node or "file", is_module=node is None)
