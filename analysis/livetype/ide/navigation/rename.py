"""Rename across the workspace, or refuse with the reason why the program might change its meaning."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import Target, last_name, receiver, target_at, targets_named
from livetype.ide.navigation.occurrences import Entity, Group, enclosing_class, entities_of, group_of
from livetype.ide.results import Edit, Location, RenameRefused
from livetype.index.bindings import DEFINITIONS, FUNCTIONS, is_parameter, lookup, visible_scopes
from livetype.syntax.names import as_name, as_python_reads
from livetype.text.buffer import line_starts

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

_BY_STRING = frozenset(
    {"getattr", "setattr", "hasattr", "delattr", "attrgetter", "methodcaller", "__setattr__", "object"}
    | {"__slots__", "__match_args__", "__dict__", "vars", "globals", "namedtuple", "NamedTuple"}
)
_READS_LOCALS = re.compile(r"\b(?:(?:locals|vars)\(\)|(?<!\.)(?:eval|exec)\()")


def prepare_rename(analysis: Analysis, source: Source, offset: int) -> Location:
    """The name to be replaced. Checks only what is cheap, so `rename` may still refuse."""
    target = _target(analysis, source, offset)
    return Location(source.path, target.start, target.end)


def rename(analysis: Analysis, source: Source, offset: int, typed: str) -> dict[Path, list[Edit]]:
    target = _target(analysis, source, offset)
    if (new_name := as_name(typed)) is None:
        raise RenameRefused(f"'{typed}' is not a valid name.")
    if new_name == target.name:
        return {}
    group = group_of(analysis, target)
    _check_ownership(target.name, group.entities)
    _check_files(group, target.name, new_name)
    _check_members(analysis, group, target.name, new_name)
    _check_variables(group, new_name)
    _check_callers(analysis, group, target.name)
    if analysis.pending:
        raise RenameRefused("A library is still loading, so some uses may be unseen. Try again in a moment.")
    if not group.is_local and not analysis.project.workspace_is_complete():
        raise RenameRefused("The workspace is too large to search in full.")
    edits: dict[Path, list[Edit]] = {}
    for use in group.uses:
        edits.setdefault(use.source.path, []).append(Edit(use.start, use.end, typed))
    return edits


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
        for error in tree.errors():
            chunk = tree.chunk_at(error.start)
            if chunk is None or re.search(rf"\b{re.escape(name)}\b", as_python_reads(chunk.text)):
                raise RenameRefused(
                    f"A syntax error at {_where(source, error.start)} may hide a use of '{name}'."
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


def _check_members(analysis: Analysis, group: Group, name: str, new_name: str) -> None:
    if any(entity.is_member or entity.holder is None for entity in group.entities):
        for source in group.sources:
            _check_strings(source, name)
    if not any(entity.is_member for entity in group.entities):
        return
    for use in group.unresolved:
        owner = receiver(analysis, use)
        if owner is not None and (use.writes or analysis.summary(owner).kind != "module"):
            where = _where(use.source, use.start)
            raise RenameRefused(f"It is not known whether the '.{name}' at {where} is this attribute.")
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


def _check_strings(source: Source, name: str) -> None:
    for match in re.finditer(rf"""(['"]){re.escape(name)}\1""", source.tree.text):
        for node in source.tree.path_at(match.start() + 1):
            match node:
                case gast.Call(func=user) | gast.Subscript(value=user) | gast.Assign(targets=[user]):
                    if last_name(user) in _BY_STRING:
                        raise RenameRefused(
                            f"'{name}' is named by a string at {_where(source, match.start())}."
                        )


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
            raise RenameRefused(f"'{new_name}' is already defined at {_where(use.source, use.start)}.")
    for source, scope in homes:
        for use in targets_named(source, new_name, scope):
            inside_out = [*(each for each, _ in visible_scopes(use.path)), None]
            rival = lookup(source.tree, use.path, new_name)
            is_outer = scope in inside_out and (
                rival is None or inside_out.index(rival.scope) > inside_out.index(scope)
            )
            if use.role == "name" and is_outer:
                raise RenameRefused(
                    f"It would hide the '{new_name}' that is used at {_where(source, use.start)}."
                )
        span = source.tree.span(scope) if isinstance(scope, FUNCTIONS) else (0, 0)
        if reader := _READS_LOCALS.search(source.tree.text, *span):
            raise RenameRefused(f"Variables are read by name at {_where(source, reader.start())}.")


def _check_callers(analysis: Analysis, group: Group, name: str) -> None:
    """A parameter or a field may also be filled by keywords that are not written in a plain call."""
    renamed = {use.node for use in group.uses}
    owners = _callables_taking(group)
    for use in group.unresolved if owners else ():
        if use.role == "keyword" and use.call and _may_forward(analysis, use.call):
            raise RenameRefused(
                f"It is not known where the '{name}=' at {_where(use.source, use.start)} goes."
            )
    for owner in owners:
        callers = group_of(analysis, owner)
        for use in (*callers.uses, *callers.unresolved):
            # The function is either called here, or handed to something that may call it.
            call = use.path[-2] if len(use.path) > 1 else None
            for each in call.keywords if isinstance(call, gast.Call) else ():
                if each not in renamed and _may_pass(each, name):
                    where = _where(use.source, use.start)
                    raise RenameRefused(
                        f"The call at {where} may pass '{name}' by a route that cannot be followed."
                    )


def _may_forward(analysis: Analysis, call: gast.Call) -> bool:
    """A library's function can reach ours only if it is handed it, which is checked where that happens."""
    callee = analysis.value_of(call.func)
    if analysis.summary(callee).kind == "unknown" or last_name(call) in ("replace", "evolve"):
        return True
    return any(each.source.origin == "workspace" for each in analysis.definitions(callee))


def _may_pass(argument: gast.keyword, name: str) -> bool:
    if argument.arg is None and isinstance(argument.value, gast.Dict):
        return any(not isinstance(key, gast.Constant) or key.value == name for key in argument.value.keys)
    return argument.arg in (None, name)


def _callables_taking(group: Group) -> list[Target]:
    owners = []
    for use in group.uses:
        owner: gast.AST | None = None
        if is_parameter(use.node) and isinstance(function := use.path[-3], FUNCTIONS):
            in_class = len(use.path) > 3 and isinstance(use.path[-4], gast.ClassDef)
            if use.node in (*function.args.args[in_class:], *function.args.kwonlyargs):
                owner = enclosing_class(use) if function.name in ("__init__", "__new__") else function
        elif len(use.path) > 2 and isinstance(use.path[-2], gast.AnnAssign) and use.writes:
            owner = use.path[-3] if isinstance(use.path[-3], gast.ClassDef) else None
        if isinstance(owner, DEFINITIONS):
            owners.append(target_at(use.source, use.source.tree.name_span(owner)[0]))
    return [owner for owner in owners if owner is not None]


def _where(source: Source, offset: int) -> str:
    return f"{source.path.name}:{len(line_starts(source.tree.text[:offset]))}"
