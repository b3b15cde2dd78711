"""Completion. It runs on every keystroke, so it only lists names; their values wait for a resolve."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from heapq import nsmallest
from itertools import islice
from typing import TYPE_CHECKING

import gast

from livetype.ide.auto_import import candidates, imported_packages
from livetype.ide.bindings import FUNCTIONS, chunk_bindings, module_names, star_imports, visible_scopes
from livetype.ide.builtin_names import NOTEBOOK_NAMES, builtin_names
from livetype.ide.calls import OpenCall, accepts, call_signatures
from livetype.ide.completion_sites import Expression, ImportedName, Key, Member, ModuleName, Word, site_at
from livetype.ide.hover import Description, describe
from livetype.ide.import_edits import ImportSite
from livetype.ide.matching import loose_pattern
from livetype.ide.presentation import one_line, parameter_text
from livetype.ide.results import Completion, CompletionDetail, CompletionKind, Completions
from livetype.syntax.chunks import Chunk
from livetype.text.buffer import line_start
from livetype.values.facts import MemberKind, Parameter

if TYPE_CHECKING:
    from livetype.infer.analysis import Analysis
    from livetype.project.sources import Source

# Sending and drawing a list costs time for each item, and one more letter shortens it anyway.
MOST_ITEMS = 150
# With one letter, nearly anything could be meant.
SHORTEST_AUTO_IMPORT_PREFIX = 2
# The members of a dozen large modules and classes.
_REMEMBERED_ITEMS = 16_384

_ARGUMENT, _NEAR, _GLOBAL, _BUILT_IN, _KEYWORD, _PRIVATE, _SPECIAL, _LIKELY_IMPORT, _IMPORT = range(9)

_EXPRESSION_KEYWORDS = (
    *("False", "None", "True", "and", "as", "await", "else", "for", "from"),
    *("if", "in", "is", "lambda", "not", "or", "yield"),
)
_STATEMENT_KEYWORDS = (
    *(
        "False",
        "None",
        "True",
        "assert",
        "async",
        "await",
        "break",
        "case",
        "class",
        "continue",
        "def",
        "del",
    ),
    *("elif", "else", "except", "finally", "for", "from", "global", "if", "import", "lambda", "match"),
    *("nonlocal", "not", "pass", "raise", "return", "try", "while", "with", "yield"),
)


def completions(
    analysis: Analysis, source: Source, offset: int, *, companion: bool = False, auto_import: bool = True
) -> Completions:
    site, start = site_at(source.tree, offset)
    typed = source.tree.text[start:offset]
    items: list[Completion] = []
    incomplete = False
    match site:
        case Member(receiver):
            owner = analysis.value_of(receiver)
            items, incomplete = _members(analysis.members(owner), typed)
            if companion:
                items = [item for item in items if analysis.observed_only(owner, item.label)]
        case Key(receiver, quote):
            owner = analysis.value_of(receiver)
            if not companion or analysis.summary(owner).origin == "observed":
                keys = filter(loose_pattern(typed).search, analysis.keys(owner))
                items = [_key_item(key, quote) for key in keys]
        case ImportedName(module, level, taken):
            owner = analysis.module(module, source, level)
            submodules: Mapping[str, MemberKind] = dict.fromkeys(
                _submodules(analysis, source, module, level), "module"
            )
            items, incomplete = _members({**submodules, **analysis.members(owner)}, typed)
            items = [item for item in items if item.label not in taken]
            if companion:
                items = [item for item in items if analysis.observed_only(owner, item.label)]
        case ModuleName() if not companion:
            items, incomplete = _members(_modules(analysis, source, site), typed)
        case Word(keyword) if not companion:
            items = [_item(keyword, "keyword", _KEYWORD)]
        case Expression() if not companion:
            items, incomplete = _names(analysis, source, site, typed)
            if auto_import:
                items += _auto_imports(analysis, source, site, typed, start)
                incomplete = True
    return Completions(tuple(items), start, offset, incomplete)


def resolve_completion(
    analysis: Analysis, source: Source, offset: int, label: str, module: str = ""
) -> CompletionDetail | None:
    """Moving through a list must not import a package that the document does not."""
    description = None
    match site_at(source.tree, offset)[0]:
        case Member(receiver):
            description = describe(analysis, label, analysis.attribute(analysis.value_of(receiver), label))
        case ImportedName(parent, level):
            owner = analysis.module(parent, source, level)
            description = describe(analysis, label, analysis.attribute(owner, label))
        case ModuleName(parent):
            description = Description(f"module {parent}.{label}" if parent else f"module {label}")
        case Expression() if module:
            description = _describe_import(analysis, source, label, module)
        case Expression(call=OpenCall() as call) if label.endswith("="):
            named = (each for each in _free_parameters(analysis, call) if f"{each.name}=" == label)
            description = next((Description(parameter_text(each)) for each in named), None)
        case Expression(path) if label not in (*_STATEMENT_KEYWORDS, *_EXPRESSION_KEYWORDS):
            description = describe(analysis, label, analysis.name_value(source, path, label))
    return CompletionDetail(one_line(description.code), description.markdown()) if description else None


@lru_cache(_REMEMBERED_ITEMS)
def _item(name: str, kind: CompletionKind, rank: int) -> Completion:
    if name.startswith("_"):
        rank = _SPECIAL if name.endswith("__") else _PRIVATE
    return Completion(name, kind, rank)


def _key_item(key: str, quote: str) -> Completion:
    spelt = "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in key)
    spelt = spelt.replace(quote, "\\" + quote)
    return Completion(key, "key", _ARGUMENT, insert=None if spelt == key else spelt)


def _members(members: Mapping[str, MemberKind], typed: str) -> tuple[list[Completion], bool]:
    """After a bare dot, every public member; the private ones too unless they would make a long list."""
    if typed:
        names, incomplete = _best(members, typed)
    else:
        incomplete = len(members) > MOST_ITEMS
        names = [name for name in members if name[:1] != "_"] if incomplete else list(members)
    usable = filter(str.isidentifier, names)
    return [_item(name, members[name], _GLOBAL if name.isupper() else _NEAR) for name in usable], incomplete


def _best(names: Iterable[str], typed: str) -> tuple[list[str], bool]:
    """Those that match, and whether there were too many to give."""
    if not typed:
        matching = list(islice(names, MOST_ITEMS + 1))
        return matching[:MOST_ITEMS], len(matching) > MOST_ITEMS
    matching = list(filter(loose_pattern(typed).search, names))
    if len(matching) <= MOST_ITEMS:
        return matching, False
    starting = [name for name in matching if name.startswith(typed)]
    if len(starting) >= MOST_ITEMS:
        return nsmallest(MOST_ITEMS, starting, key=len), True
    others = (name for name in matching if not name.startswith(typed))
    return starting + nsmallest(MOST_ITEMS - len(starting), others, key=len), True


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


def _names(analysis: Analysis, source: Source, site: Expression, typed: str) -> tuple[list[Completion], bool]:
    items: dict[str, Completion] = {}
    incomplete = False

    def best(names: Iterable[str]) -> Iterator[str]:
        nonlocal incomplete
        found, is_cut = _best(names, typed)
        incomplete |= is_cut
        return (name for name in found if name not in items)

    if site.call is not None:
        for name in best(each.name for each in _free_parameters(analysis, site.call)):
            items[f"{name}="] = Completion(f"{name}=", "argument", _ARGUMENT)
    # The word being typed may itself be a target, and is no suggestion.
    being_typed = site.path[-1:]
    for _, bound in visible_scopes(site.path):
        for name in best(bound):
            if bound[name] != being_typed:
                items[name] = _item(name, _kind_of(name, bound[name][0]), _NEAR)
    top_level = module_names(source.tree)
    for name in best(top_level):
        chunk = min(top_level[name], key=lambda each: each.offset)
        binders = chunk_bindings(chunk)[name]
        if binders != being_typed or len(top_level[name]) > 1:
            items[name] = _item(name, _kind_of(name, binders[0]), _GLOBAL)
    tables: list[Mapping[str, CompletionKind]] = [
        analysis.members(analysis.module(each.module or "", source, each.level or 0))
        for each in star_imports(source.tree)
    ]
    for table in tables:
        items |= {name: _item(name, table[name], _GLOBAL) for name in best(table) if name[0] != "_"}
    for name in best(_STATEMENT_KEYWORDS if site.starts_statement else _EXPRESSION_KEYWORDS):
        items[name] = _item(name, "keyword", _KEYWORD)
    is_notebook = source.path.suffix == ".ipynb"
    for table in (builtin_names(analysis.project.python_version), NOTEBOOK_NAMES if is_notebook else {}):
        found = filter(loose_pattern(typed).search, table)
        items |= {name: _item(name, table[name], _BUILT_IN) for name in found if name not in items}
    return list(items.values()), incomplete


def _kind_of(name: str, binder: gast.AST) -> CompletionKind:
    """From the text, since even parsing a definition costs too much here."""
    if isinstance(binder, Chunk):
        word = re.search(r"\b(def|class)\s", binder.text)
        return "class" if word and word[1] == "class" else "function"
    if isinstance(binder, (*FUNCTIONS, gast.ClassDef)):
        return "class" if isinstance(binder, gast.ClassDef) else "function"
    if isinstance(binder, gast.alias):
        text = binder.chunk.text
        if text[line_start(text, binder.start) : binder.start].lstrip().startswith("import "):
            return "module"
        if name[0].isupper() and not name.isupper():
            return "class"
    return "constant" if name.isupper() else "variable"


def _free_parameters(analysis: Analysis, call: OpenCall) -> list[Parameter]:
    signatures = call_signatures(analysis, call.node)
    fitting = [each for each in signatures if accepts(each, call.positional, call.keywords)]
    return [
        parameter
        for signature in fitting or signatures
        for index, parameter in enumerate(signature.parameters)
        if parameter.name not in call.keywords
        and (parameter.kind == "keyword" or (parameter.kind == "either" and index >= call.positional))
    ]


def _auto_imports(
    analysis: Analysis, source: Source, site: Expression, typed: str, start: int
) -> Iterator[Completion]:
    if len(typed) < SHORTEST_AUTO_IMPORT_PREFIX or not (found := candidates(analysis, source, typed)):
        return
    imports = ImportSite(source, start)
    scopes = [bound for _, bound in visible_scopes(site.path)]
    taken = (*scopes, module_names(source.tree), builtin_names(analysis.project.python_version))
    offered = set()
    for each in found:
        if not any(each.name in names for names in taken):
            rank = _IMPORT if each.name in offered else _LIKELY_IMPORT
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
