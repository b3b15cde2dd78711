"""Which uses of a word mean the same thing.

Each use names some entities: the variable that it reads, the members that its receiver may have, the
method that it overrides. Uses that share an entity belong together, however long the chain.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, last_name, receiver, target_at, target_value, targets_named
from livetype.ide.navigation.definitions import keyword_definitions, location_of, star_imported
from livetype.index.bindings import FUNCTIONS, is_parameter, lookup, module_names
from livetype.project.sources import Definition

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis
    from livetype.values.kinds import Value


@dataclass(frozen=True, slots=True)
class Entity:
    """Where the name is bound: a scope, None for the top level, or the `self.x` that sets it."""

    source: Source | None  # None if no file defines it: a built-in, a compiled or a generated member.
    holder: object
    is_module: bool = False

    @property
    def is_member(self) -> bool:
        return isinstance(self.holder, gast.ClassDef | gast.Attribute)


@dataclass(frozen=True, slots=True)
class Group:
    entities: frozenset[Entity]
    uses: list[Target]
    unresolved: list[Target]  # Attributes and keywords of that name whose meaning is not known.
    sources: list[Source]  # Those that were searched.
    is_local: bool  # No other file can name it.


def group_of(analysis: Analysis, target: Target, *, this_file_only: bool = False) -> Group:
    entities = set(entities_of(analysis, target))
    sources, within = [target.source], None
    if (scope := _sole_scope(target, entities)) is not None:
        within = scope
    elif entities and not this_file_only:
        sources += (each for each in _sources_mentioning(analysis, target.name) if each is not target.source)
    # A variable cannot be an attribute of an instance, which spares inferring every receiver.
    roles = ("name",) if within else ("name", "attribute", "keyword", "imported", "module")
    named: list[tuple[Target, set[Entity]]] = []
    for source in sources:
        for use in targets_named(source, target.name, within):
            analysis.deadline.check()
            if use.role in roles:
                named.append((use, set(entities_of(analysis, use))))
    while linked := [own for _, own in named if not own.isdisjoint(entities) and not own <= entities]:
        entities.update(*linked)
    uses = [use for use, own in named if not own.isdisjoint(entities)]
    unresolved = [use for use, own in named if not own]
    return Group(frozenset(entities), uses or [target], unresolved, sources, is_local=within is not None)


def entities_of(analysis: Analysis, use: Target) -> Iterator[Entity]:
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
            yield from _member(analysis, analysis.value_of(record), use.name)
    elif (owner := receiver(analysis, use)) is not None:
        members = list(_member(analysis, owner, use.name))
        # An import that cannot be followed still names something, and that is not ours.
        yield from members or ([Entity(None, use.module)] if use.role == "imported" else [])
        if isinstance(use.node, gast.Attribute) and use.writes:
            yield from _set_on_self(analysis, use)


def enclosing_class(use: Target) -> gast.ClassDef | None:
    return next((node for node in reversed(use.path[:-1]) if isinstance(node, gast.ClassDef)), None)


def _sources_mentioning(analysis: Analysis, name: str) -> Iterator[Source]:
    project = analysis.project
    for path in project.workspace_files():
        analysis.deadline.check()
        if project.mentions(path, name) and (source := project.source(path)):
            yield source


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
            yield from _member(analysis, module, use.name)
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
        yield from _member(analysis, analysis.value_of(base), name)


def _set_on_self(analysis: Analysis, use: Target) -> Iterator[Entity]:
    """Every `self.x = ...` of a class, and its own `x`, are one member, shared with its bases."""
    cls, node = enclosing_class(use), use.node
    if cls is not None and isinstance(node, gast.Attribute) and isinstance(node.value, gast.Name):
        binding = lookup(use.source.tree, use.path, node.value.id)
        method = binding and binding.scope
        if isinstance(method, FUNCTIONS) and binding and method.args.args[:1] == list(binding.nodes):
            yield Entity(use.source, cls)
            yield from _inherited(analysis, cls, use.name)


def _member(analysis: Analysis, owner: Value, name: str) -> Iterator[Entity]:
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
