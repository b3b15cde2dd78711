"""Rename across the workspace, or refuse with the reason why the program might change its meaning."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, receiver, target_at, targets_named
from livetype.ide.navigation.classes import Lineage
from livetype.ide.navigation.doubts import doubtful_uses, where
from livetype.ide.navigation.occurrences import (
    Entity,
    Group,
    enclosing_class,
    entities_of,
    groups_across,
    member_entities,
    real_place,
)
from livetype.ide.navigation.search import OnProgress, WorkspaceSearch
from livetype.ide.navigation.strings import affixes, built_lookups
from livetype.ide.results import Edit, Location, RenameRefused
from livetype.index.bindings import FUNCTIONS, lookup, visible_scopes
from livetype.project.sources import Definition
from livetype.syntax.drafts import TooComplex, parse_text
from livetype.syntax.names import as_name, as_python_reads
from livetype.values.kinds import has_unknown

if TYPE_CHECKING:
    from livetype.ide.session import Session
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

_READS_LOCALS = re.compile(r"\b(?:(?:locals|vars)\(\)|(?<!\.)(?:eval|exec)\()")


def prepare_rename(analysis: Analysis, source: Source, offset: int) -> Location:
    """The name to be replaced. Checks only what is cheap, so `rename` may still refuse."""
    target = _target(analysis, source, offset)
    return Location(source.path, target.start, target.end)


def rename(
    analysis: Analysis,
    source: Source,
    offset: int,
    typed: str,
    *,
    may_confirm: bool = False,
    others: Sequence[Session] = (),
    on_progress: OnProgress | None = None,
) -> dict[Path, list[Edit]]:
    """With `may_confirm`, a doubtful place gets an edit that says so. `others` are for other folders."""
    target = _target(analysis, source, offset)
    if (new_name := as_name(typed)) is None:
        raise RenameRefused(f"'{typed}' is not a valid name.")
    if new_name == target.name:
        return {}
    groups = groups_across(WorkspaceSearch(analysis, on_progress, is_for_edits=True), target, others)
    roots = [
        root for project in (analysis.project, *(each.project for each in others)) for root in project.roots
    ]
    places: dict[tuple[Path, int], tuple[Target, str]] = {}
    for search, group in groups:
        _check(search, group, target.name, new_name)
        _check_within(group, source, roots)
        for use, doubt, is_spelt in doubtful_uses(search, group, target.name):
            if not is_spelt:
                raise RenameRefused(doubt)
            places[real_place(use)] = use, doubt
    places |= {real_place(use): (use, "") for _, group in groups for use in group.uses}
    doubts = [doubt for _, doubt in places.values() if doubt]
    if doubts and not may_confirm:
        more = (
            f" {len(doubts) - 1} more {'is' if len(doubts) == 2 else 'are'} in doubt." if doubts[1:] else ""
        )
        raise RenameRefused(doubts[0] + more)
    edits: dict[Path, list[Edit]] = {}
    for use, doubt in places.values():
        edits.setdefault(use.source.path, []).append(Edit(use.start, use.end, typed, doubt))
    return edits


def _check(search: WorkspaceSearch, group: Group, name: str, new_name: str) -> None:
    analysis = search.analysis
    _check_ownership(name, group.entities)
    if not any(use.writes for use in group.uses):
        raise RenameRefused(f"It is not known where '{name}' is defined.")
    _check_files(group, name, new_name)
    _check_members(analysis, group, name, new_name)
    _check_built_names(search, group, name)
    _check_variables(group, new_name)
    if analysis.pending:
        raise RenameRefused("A library is still loading, so some uses may be unseen. Try again in a moment.")
    if not group.is_local and not analysis.project.workspace_is_complete():
        raise RenameRefused("The workspace is too large to search in full.")


def _check_within(group: Group, origin: Source, roots: Sequence[Path]) -> None:
    """Code that lies elsewhere, as an editable install does, may have users of whom we know nothing."""
    folders = {*roots, *(root.resolve() for root in roots)}
    for use in group.uses:
        path = use.source.path
        if (
            use.writes
            and path != origin.path
            and folders.isdisjoint([*path.parents, *path.resolve().parents])
        ):
            remedy = f"Add the folder of {path} to rename it."
            raise RenameRefused(f"'{use.name}' is defined outside the workspace's folders. {remedy}")


def _target(analysis: Analysis, source: Source, offset: int) -> Target:
    target = target_at(source, offset)
    if target is None:
        raise RenameRefused("There is no name here to rename.")
    if source.origin != "workspace":
        raise RenameRefused("This file is not part of the workspace.")
    if re.fullmatch(r"__\w+__", target.name):
        raise RenameRefused(f"Python gives the name '{target.name}' its meaning.")
    entities = frozenset(entities_of(analysis, target))
    if not entities:
        raise RenameRefused(f"It is not known where '{target.name}' is defined.")
    _check_ownership(target.name, entities)
    return target


def _check_ownership(name: str, entities: frozenset[Entity]) -> None:
    if any(entity.is_module for entity in entities):
        raise RenameRefused(f"'{name}' is a module. Rename its file, or import it with 'as'.")
    for entity in entities:
        if entity.source is None or entity.source.origin != "workspace":
            home = f", in {entity.source.name}" if entity.source and entity.source.name else ""
            raise RenameRefused(f"'{name}' is defined outside the workspace's code{home}.")


def _check_files(group: Group, name: str, new_name: str) -> None:
    for source in group.sources:
        tree = source.tree
        for error in tree.errors() if _may_have_errors(source) else ():
            chunk = tree.chunk_at(error.start)
            if chunk is None or re.search(rf"\b{re.escape(name)}\b", as_python_reads(chunk.text)):
                raise RenameRefused(
                    f"A syntax error at {where(source, error.start)} may hide a use of '{name}'."
                )
    edited = {use.source.path for use in group.uses}
    for source in group.sources:
        twin = source.path.with_suffix(".py" if source.is_stub else ".pyi")
        if twin in edited and source.path not in edited:
            raise RenameRefused(f"{source.path.name} and {twin.name} would no longer agree.")
    if new_name.startswith("__") and not new_name.endswith("__"):
        classes = {enclosing_class(use) for use in group.uses}
        if len(classes) > 1:
            raise RenameRefused(f"Python would mangle '{new_name}' differently in each class that uses it.")


def _may_have_errors(source: Source) -> bool:
    """Python's own parser clears a file several times faster than its chunks are read."""
    try:
        parse_text(source.tree.text, source.tree.version)
    except (SyntaxError, TooComplex):
        return True
    return False


def _check_members(analysis: Analysis, group: Group, name: str, new_name: str) -> None:
    if not any(entity.is_member for entity in group.entities):
        return
    owners = [receiver(analysis, use) for use in group.uses]
    for entity in group.entities:
        if isinstance(entity.holder, gast.ClassDef):
            cls = entity.holder
            owners.append(analysis.value_of(cls))
            if any(analysis.summary(analysis.value_of(base)).kind == "unknown" for base in cls.bases):
                raise RenameRefused(f"A base of {cls.name} is not known, and it may use '{name}'.")
            if entity.source and any(use.writes for use in _attributes(entity.source, new_name, cls)):
                raise RenameRefused(f"{cls.name} already has '{new_name}'.")
    for owner in owners:
        if owner is not None and new_name in analysis.members(owner):
            raise RenameRefused(f"{analysis.summary(owner).type} already has '{new_name}'.")


def _attributes(source: Source, name: str, within: gast.AST) -> list[Target]:
    return [use for use in targets_named(source, name, within) if use.role == "attribute"]


def _check_built_names(search: WorkspaceSearch, group: Group, name: str) -> None:
    if group.is_local or not affixes(name):
        return
    analysis, lineage = search.analysis, Lineage(search)
    classes = [
        Definition(each.source, each.holder)
        for each in group.entities
        if each.source and isinstance(each.holder, gast.ClassDef)
    ]
    if not classes and all(each.holder is not None for each in group.entities):
        return
    ancestors = [each for cls in classes for each in lineage.with_ancestors(cls)]
    nodes = {each.node for each in ancestors}
    for source in {*search.sources_mentioning("getattr", "hasattr"), *(each.source for each in ancestors)}:
        for call in built_lookups(source, name):
            is_ours = not nodes.isdisjoint(source.tree.path_at(source.tree.span(call)[0]))
            if not is_ours and source.origin == "workspace":
                owner = analysis.value_of(call.args[0])
                is_ours = has_unknown(owner) or not group.entities.isdisjoint(
                    member_entities(analysis, owner, name)
                )
            if is_ours:
                place = where(source, source.tree.span(call)[0])
                raise RenameRefused(f"'{name}' may be looked up by a name that is built at {place}.")


def _check_variables(group: Group, new_name: str) -> None:
    """The new name must neither be taken where the old one is used, nor hide another."""
    homes: set[tuple[Source, gast.AST | None]] = set()
    for use in group.uses:
        if use.role != "name" and not (use.role == "imported" and use.writes):
            continue
        own, rival = (lookup(use.source.tree, use.path, name) for name in (use.name, new_name))
        scope = own.scope if own else None
        homes.add((use.source, scope))
        inside_out = [*(each for each, _ in visible_scopes(use.path)), None]
        if rival is not None and inside_out.index(rival.scope) <= inside_out.index(scope):
            raise RenameRefused(f"'{new_name}' is already defined at {where(use.source, use.start)}.")
    for source, scope in homes:
        for use in targets_named(source, new_name, scope):
            inside_out = [*(each for each, _ in visible_scopes(use.path)), None]
            rival = lookup(source.tree, use.path, new_name)
            is_outer = scope in inside_out and (
                rival is None or inside_out.index(rival.scope) > inside_out.index(scope)
            )
            if use.role == "name" and is_outer:
                raise RenameRefused(
                    f"It would hide the '{new_name}' that is used at {where(source, use.start)}."
                )
        span = source.tree.span(scope) if isinstance(scope, FUNCTIONS) else (0, 0)
        if reader := _READS_LOCALS.search(source.tree.text, *span):
            raise RenameRefused(f"Variables are read by name at {where(source, reader.start())}.")
