"""The places that a rename may or may not concern, each with what would settle it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import gast

from livetype.ide.cursor.targets import Target, last_name, receiver, target_at, targets_named
from livetype.ide.display.presentation import shorten
from livetype.ide.navigation.occurrences import Group, enclosing_class, group_of, member_entities
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.navigation.strings import keyword_strings, unpacks_keywords
from livetype.index.bindings import DEFINITIONS, FUNCTIONS, is_parameter
from livetype.text.buffer import line_starts

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

_line_starts = lru_cache(1)(line_starts)  # A file's doubts come one after another.


class Doubt(NamedTuple):
    use: Target
    reason: str
    is_spelt: bool = True  # If not, the place does not hold the name, and no edit could answer the doubt.


def doubtful_uses(search: WorkspaceSearch, group: Group, name: str) -> Iterator[Doubt]:
    analysis = search.analysis
    is_member = any(entity.is_member for entity in group.entities)
    is_global = any(entity.holder is None for entity in group.entities)
    owners = _callables_taking(group)
    for use in group.unresolved:
        place = where(use.source, use.start)
        if use.role == "string" and (is_member or is_global):
            yield Doubt(use, f"'{name}' may be named by a string at {place}.")
        elif use.role == "keyword" and use.call:
            may_set = is_member and _may_set(analysis, use.call, group, name)
            if may_set or (owners and _may_forward(analysis, use.call)):
                remedy = "An annotation for what is called would settle it."
                yield Doubt(use, f"It is not known where the '{name}=' at {place} goes. {remedy}")
        elif is_member and _may_be_on_an_object(analysis, group, use):
            start, end = use.source.tree.span(getattr(use.node, "value", use.node))
            written = shorten(" ".join(use.source.tree.text[start:end].split()))
            remedy = f"An annotation for '{written}', or a script or test that reaches it, would settle it."
            yield Doubt(use, f"It is not known whether the '.{name}' at {place} is this attribute. {remedy}")
    for source in group.sources if owners else ():
        for key in keyword_strings(source, name):
            yield Doubt(key, f"The key '{name}' at {where(source, key.start)} may be passed as this keyword.")
    yield from _passed_along(search, group, owners, name)


def _may_be_on_an_object(analysis: Analysis, group: Group, use: Target) -> bool:
    if use.node in group.by_edges:
        return True
    owner = receiver(analysis, use)
    return owner is not None and (use.writes or analysis.summary(owner).kind != "module")


def where(source: Source, offset: int) -> str:
    path = source.path
    name = f"{path.parent.name}/{path.name}" if path.stem == "__init__" else path.name
    return name if source.is_notebook else f"{name}:{bisect_right(_line_starts(source.tree.text), offset)}"


def _passed_along(search: WorkspaceSearch, group: Group, owners: list[Target], name: str) -> Iterator[Doubt]:
    """A parameter or a field may also be filled by keywords that are not written in a plain call."""
    renamed = {use.node for use in group.uses}
    for owner in owners:
        callers = group_of(search, owner)
        is_class = isinstance(owner.node, gast.ClassDef)
        as_cls = (
            [each for each in targets_named(owner.source, "cls", owner.node) if each.call] if is_class else []
        )
        for use in (*callers.uses, *callers.unresolved, *as_cls):
            # The function is either called here, or handed to something that may call it.
            call = use.path[-2] if len(use.path) > 1 else None
            for each in call.keywords if isinstance(call, gast.Call) else ():
                if each not in renamed and _may_pass(each, name):
                    place = where(use.source, use.start)
                    doubt = f"The call at {place} may pass '{name}' by a route that cannot be followed."
                    keyword = target_at(use.source, use.source.tree.span(each)[0]) if each.arg else None
                    yield Doubt(keyword or use, doubt, is_spelt=keyword is not None)


def _may_set(analysis: Analysis, call: gast.Call, group: Group, name: str) -> bool:
    """Keywords may become attributes of what is made, or of the first argument, as in `patch.multiple`."""
    subjects = (analysis.value_of(each) for each in (call.func, *call.args[:1]))
    return any(not group.entities.isdisjoint(member_entities(analysis, each, name)) for each in subjects)


def _may_forward(analysis: Analysis, call: gast.Call) -> bool:
    """A library's function can reach ours only if it is handed it, which is checked where that happens."""
    callee = analysis.value_of(call.func)
    if analysis.summary(callee).kind == "unknown" or last_name(call) in ("replace", "evolve"):
        return True
    if last_name(call) in ("dict", "update") and unpacks_keywords(call.chunk.tree):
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
