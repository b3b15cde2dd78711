"""What a bare word can be: a keyword argument, a name in scope, a keyword or a built-in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

import gast

from livetype.checks.builtin_names import NOTEBOOK_NAMES, builtin_names
from livetype.ide.completion.items import ARGUMENT, BUILT_IN, GLOBAL, KEYWORD, NEAR, best_matches, item_for
from livetype.ide.completion.sites import ExpressionSite
from livetype.ide.cursor.calls import OpenCall, accepts, call_signatures
from livetype.ide.matching import loose_pattern
from livetype.ide.results import Completion, CompletionKind
from livetype.index.bindings import FUNCTIONS, chunk_bindings, module_names, star_imports, visible_scopes
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.text.buffer import line_start
from livetype.values.facts import Parameter

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

EXPRESSION_KEYWORDS = (
    *("False", "None", "True", "and", "as", "await", "else", "for", "from"),
    *("if", "in", "is", "lambda", "not", "or", "yield"),
)
STATEMENT_KEYWORDS = (
    *("False", "None", "True", "assert", "async", "await", "break", "case"),
    *("class", "continue", "def", "del"),
    *("elif", "else", "except", "finally", "for", "from", "global", "if", "import", "lambda", "match"),
    *("nonlocal", "not", "pass", "raise", "return", "try", "while", "with", "yield"),
)


def names_in_scope(
    analysis: Analysis, source: Source, site: ExpressionSite, typed: str
) -> tuple[list[Completion], bool]:
    items: dict[str, Completion] = {}
    incomplete = False

    def best(names: Iterable[str]) -> Iterator[str]:
        nonlocal incomplete
        found, is_cut = best_matches(names, typed)
        incomplete |= is_cut
        return (name for name in found if name not in items)

    if site.call is not None:
        for name in best(each.name for each in free_parameters(analysis, site.call)):
            items[f"{name}="] = Completion(f"{name}=", "argument", ARGUMENT)
    if site.slot is not None and (named := analysis.names_at(site.slot, typed)):
        incomplete = True  # They may go on, as a path through related tables does.
        for name in best(filter(str.isidentifier, named)):
            items[f"{name}="] = Completion(f"{name}=", "argument", ARGUMENT)
    # The word being typed may itself be a target, and is no suggestion.
    being_typed = site.path[-1:]
    for _, bound in visible_scopes(site.path):
        for name in best(bound):
            if bound[name] != being_typed:
                items[name] = item_for(name, _kind_of(name, bound[name][0]), NEAR)
    top_level = module_names(source.tree)
    own_chunk = source.tree.span(site.path[0])[0] if site.path else None
    for name in best(top_level):
        first, *others = top_level[name]
        chunk = min(first, *others, key=lambda each: each.offset) if others else first
        if others or chunk.offset != own_chunk or chunk_bindings(chunk)[name] != being_typed:
            items[name] = _top_level_items(chunk)[name]
    tables: list[Mapping[str, CompletionKind]] = [
        analysis.members(analysis.module(each.module or "", source, each.level or 0))
        for each in star_imports(source.tree)
    ]
    for table in tables:
        items |= {name: item_for(name, table[name], GLOBAL) for name in best(table) if name[0] != "_"}
    for name in best(STATEMENT_KEYWORDS if site.starts_statement else EXPRESSION_KEYWORDS):
        items[name] = item_for(name, "keyword", KEYWORD)
    is_notebook = source.is_notebook
    for table in (builtin_names(analysis.project.python_version), NOTEBOOK_NAMES if is_notebook else {}):
        found = filter(loose_pattern(typed).search, table)
        items |= {name: item_for(name, table[name], BUILT_IN) for name in found if name not in items}
    return list(items.values()), incomplete


@per_chunk
def _top_level_items(chunk: Chunk) -> dict[str, Completion]:
    bound = chunk_bindings(chunk)
    return {name: item_for(name, _kind_of(name, binders[0]), GLOBAL) for name, binders in bound.items()}


def _kind_of(name: str, binder: gast.AST) -> CompletionKind:
    """From the text, since even parsing a definition costs too much here."""
    if isinstance(binder, Chunk):
        return "class" if binder.is_class else "function"
    if isinstance(binder, (*FUNCTIONS, gast.ClassDef)):
        return "class" if isinstance(binder, gast.ClassDef) else "function"
    if isinstance(binder, gast.alias):
        text = binder.chunk.text
        if text[line_start(text, binder.start) : binder.start].lstrip().startswith("import "):
            return "module"
        if name[0].isupper() and not name.isupper():
            return "class"
    return "constant" if name.isupper() else "variable"


def free_parameters(analysis: Analysis, call: OpenCall) -> list[Parameter]:
    signatures = call_signatures(analysis, call.node, analysis.value_while_typing(call.node.func))
    fitting = [each for each in signatures if accepts(each, call.positional, call.keywords)]
    return [
        parameter
        for signature in fitting or signatures
        for index, parameter in enumerate(signature.parameters)
        if parameter.name not in call.keywords
        and (parameter.kind == "keyword" or (parameter.kind == "either" and index >= call.positional))
    ]
