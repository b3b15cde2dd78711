"""Completion. It runs on every keystroke, so it only lists names; their values wait for a resolve."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from livetype.ide.completion.items import (
    ARGUMENT,
    GLOBAL,
    IMPORT,
    KEYWORD,
    LIKELY_IMPORT,
    MOST_ITEMS,
    NEAR,
    best_matches,
    item_for,
)
from livetype.ide.completion.memory import Offer, recall, remember
from livetype.ide.completion.names import (
    EXPRESSION_KEYWORDS,
    STATEMENT_KEYWORDS,
    free_parameters,
    names_in_scope,
)
from livetype.ide.completion.overrides import inherited_methods
from livetype.ide.completion.sites import (
    ExpressionSite,
    ImportedName,
    Key,
    MemberSite,
    ModuleName,
    OverrideSite,
    ParameterSite,
    Word,
    site_at,
)
from livetype.ide.completion.values import string_choices, value_items
from livetype.ide.cursor.calls import OpenCall
from livetype.ide.display.hover import Description, describe, with_property_docstring
from livetype.ide.display.presentation import one_line, parameter_text
from livetype.ide.imports.auto_import import candidates, imported_packages
from livetype.ide.imports.import_edits import ImportSite
from livetype.ide.matching import loose_pattern
from livetype.ide.results import Completion, CompletionDetail, Completions
from livetype.index.bindings import module_names
from livetype.values.facts import MemberKind

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

# With one letter, nearly anything could be meant.
SHORTEST_AUTO_IMPORT_PREFIX = 2


def completions(
    analysis: Analysis,
    source: Source,
    offset: int,
    *,
    companion: bool = False,
    auto_import: bool = True,
    overrides: bool = True,
    values: bool = True,
) -> Completions:
    listing = recall(analysis, source, offset, companion)
    if listing is None:
        site, start = site_at(source.tree, offset)
        typed = source.tree.text[start:offset]
        if isinstance(site, Key):
            keys = _keys(analysis, site, typed, companion, values)
            # A library's names may go on, as a path through related tables does.
            return Completions(tuple(keys), start, offset, bool(keys) and site.receiver is None)
        if isinstance(site, ParameterSite):
            found = filter(loose_pattern(typed).search, analysis.names_at(site.slot, typed))
            return Completions(tuple(item_for(name, "variable", NEAR) for name in found), start, offset)
        if site is None or (companion and not isinstance(site, MemberSite | ImportedName)):
            return Completions((), start, offset)
        if isinstance(site, OverrideSite):
            methods = inherited_methods(analysis, source, site, start, typed) if overrides else ()
            return Completions(tuple(methods), start, offset, incomplete=True)
        if isinstance(site, Word):
            return Completions((item_for(site.keyword, "keyword", KEYWORD),), start, offset)
        if isinstance(site, ExpressionSite):
            names, is_cut = names_in_scope(analysis, source, site, typed)
            if values and site.argument_of:
                names += value_items(analysis, source, site.argument_of, start)
            listing = Offer(start, typed, names=names, is_cut=is_cut)
        else:
            listing = Offer(start, "", members=_member_table(analysis, source, site, companion))
        remember(analysis, source, listing, companion)
    typed = source.tree.text[listing.start : offset]
    if listing.members is not None:
        items, incomplete = _members(listing.members, typed)
        return Completions(tuple(items), listing.start, offset, incomplete)
    matches = loose_pattern(typed).search
    items = [item for item in listing.names if matches(item.label)]
    if auto_import:
        in_scope = {item.label for item in items}.union(module_names(source.tree) if listing.is_cut else ())
        items += _auto_imports(analysis, source, in_scope, typed, listing.start)
    return Completions(tuple(items), listing.start, offset, listing.is_cut or auto_import)


def resolve_completion(
    analysis: Analysis, source: Source, offset: int, label: str, module: str = ""
) -> CompletionDetail | None:
    """Moving through a list must not import a package that the document does not."""
    description = None
    match site_at(source.tree, offset)[0]:
        case MemberSite(receiver):
            owner = analysis.value_while_typing(receiver)
            described = describe(analysis, label, analysis.attribute(owner, label))
            description = with_property_docstring(analysis, described, owner, label)
        case ImportedName(parent, level):
            owner = analysis.module(parent, source, level)
            description = describe(analysis, label, analysis.attribute(owner, label))
        case ModuleName(parent):
            description = Description(f"module {parent}.{label}" if parent else f"module {label}")
        case ExpressionSite() if module:
            description = _describe_import(analysis, source, label, module)
        case ExpressionSite(call=OpenCall() as call) if label.endswith("="):
            named = (each for each in free_parameters(analysis, call) if f"{each.name}=" == label)
            description = next((Description(parameter_text(each)) for each in named), None)
        case ExpressionSite(path) if label.isidentifier() and label not in (
            *STATEMENT_KEYWORDS,
            *EXPRESSION_KEYWORDS,
        ):
            description = describe(analysis, label, analysis.name_value(source, path, label))
    return CompletionDetail(one_line(description.code), description.markdown()) if description else None


def _member_table(
    analysis: Analysis, source: Source, site: MemberSite | ImportedName | ModuleName, companion: bool
) -> Mapping[str, MemberKind]:
    if isinstance(site, ModuleName):
        return _modules(analysis, source, site)
    if isinstance(site, MemberSite):
        owner, table = analysis.members_while_typing(site.receiver)
    else:
        owner = analysis.module(site.module, source, site.level)
        submodules = _submodules(analysis, source, site.module, site.level)
        table = {**dict.fromkeys(submodules, "module"), **analysis.members(owner)}
        table = {name: kind for name, kind in table.items() if name not in site.taken}
    if companion:
        return {name: kind for name, kind in table.items() if analysis.observed_only(owner, name)}
    return table


def _keys(analysis: Analysis, site: Key, typed: str, companion: bool, values: bool) -> list[Completion]:
    keys: dict[str, object] = {}
    if site.receiver is not None:
        owner = analysis.value_of(site.receiver)
        if not companion or analysis.summary(owner).origin in ("observed", "assumed", "stated"):
            keys = dict.fromkeys(analysis.keys(owner))
    if site.slot is not None:
        keys.update(analysis.names_at(site.slot, typed))
    if values and site.argument_of:
        keys.update(dict.fromkeys(string_choices(analysis, site.argument_of)))
    return [_key_item(key, site.quote) for key in filter(loose_pattern(typed).search, keys)]


def _key_item(key: str, quote: str) -> Completion:
    spelt = "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in key)
    spelt = spelt.replace(quote, "\\" + quote)
    return Completion(key, "key", ARGUMENT, insert=None if spelt == key else spelt)


def _members(members: Mapping[str, MemberKind], typed: str) -> tuple[list[Completion], bool]:
    """After a bare dot, every public member; the private ones too unless they would make a long list."""
    if typed:
        names, incomplete = best_matches(members, typed)
    else:
        incomplete = len(members) > MOST_ITEMS
        names = [name for name in members if name[:1] != "_"] if incomplete else list(members)
    usable = filter(str.isidentifier, names)
    return [item_for(name, members[name], GLOBAL if name.isupper() else NEAR) for name in usable], incomplete


def _submodules(analysis: Analysis, source: Source, parent: str, level: int) -> list[str]:
    if level:
        packages = source.package.split(".") if source.package else []
        if level > len(packages):
            return []
        parent = ".".join(filter(None, (*packages[: len(packages) - level + 1], parent)))
    return analysis.project.submodules(parent, source)


def _modules(analysis: Analysis, source: Source, site: ModuleName) -> dict[str, MemberKind]:
    """Only the parent, which is spelt out in full, is ever imported."""
    names = _submodules(analysis, source, site.parent, site.level)
    if site.parent and not site.level:
        # Some exist only at run time, as `tensorflow.keras` does; others are merely imported there.
        members = analysis.members(analysis.module(site.parent, source))
        modules = (name for name, kind in members.items() if kind == "module")
        names = [*names, *(name for name in modules if name not in sys.stdlib_module_names)]
    return dict.fromkeys(names, "module")


def _auto_imports(
    analysis: Analysis, source: Source, in_scope: set[str], typed: str, start: int
) -> Iterator[Completion]:
    if len(typed) < SHORTEST_AUTO_IMPORT_PREFIX or not (found := candidates(analysis, source, typed)):
        return
    imports = ImportSite(source, start)
    offered = set()
    for each in found:
        if each.name not in in_scope:
            rank = IMPORT if each.name in offered else LIKELY_IMPORT
            offered.add(each.name)
            yield Completion(each.name, each.kind, rank, module=each.module, edits=(imports.edit(each),))


def _describe_import(analysis: Analysis, source: Source, name: str, module: str) -> Description | None:
    found = (each for each in candidates(analysis, source, name, whole=True) if each.module == module)
    if (importable := next(found, None)) is None:
        return None
    spec = analysis.project.find_module(package := module.partition(".")[0], source)
    may_import = package in imported_packages(source.tree) or (spec is not None and spec.origin != "library")
    if not importable.is_member or not may_import:
        return Description(importable.statement)
    described = describe(analysis, name, analysis.attribute(analysis.module(module, source), name))
    return Description(described.code, importable.statement, described.docstring)
