"""Take names out of import statements, and with the last name the statement."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import gast

from livetype.ide.cursor.targets import targets_named
from livetype.ide.diagnostics.unused import unused_bindings
from livetype.ide.navigation.occurrences import Entity, entities_of
from livetype.ide.navigation.search import WorkspaceSearch
from livetype.ide.navigation.strings import string_uses
from livetype.ide.results import Edit, Refactoring
from livetype.syntax.chunks import Chunk
from livetype.syntax.nodes import flatten
from livetype.syntax.paths import ancestors
from livetype.syntax.tree import Tree
from livetype.text.buffer import line_start

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n|\Z)")


def import_removals(
    analysis: Analysis, source: Source, near: tuple[int, int] | None = None
) -> list[Refactoring]:
    """One for each unused import whose statement touches `near`, and one for all of them."""
    tree = source.tree
    if (
        near
        and "import" not in tree.text[slice(*near)]
        and not any(isinstance(each, gast.Import | gast.ImportFrom) for each in tree.path_at(near[0]))
    ):
        return []
    aliases = _removable(WorkspaceSearch(analysis), source)
    spans = {each: tree.span(ancestors(each)[1]) for each in aliases}
    close = [each for each, (start, end) in spans.items() if near and start <= near[1] and near[0] <= end]
    found = [
        Refactoring(
            f"Remove the import of '{tree.text[slice(*tree.name_span(each))]}'", tuple(removals(tree, [each]))
        )
        for each in close
    ]
    if (close and len(aliases) > 1) or (aliases and near is None):
        found.append(Refactoring("Remove all unused imports", tuple(removals(tree, aliases))))
    return found


def _removable(search: WorkspaceSearch, source: Source) -> list[gast.AST]:
    """The aliases that this file does not use, less those that another file reaches through it."""
    analysis = search.analysis
    unused = [
        each for each in unused_bindings(source, analysis.deadline.check) if isinstance(each.node, gast.alias)
    ]
    names = {each.name for each in unused if each.binding is None}
    module = source.name.rpartition(".")[2]
    for other in search.sources_mentioning(module) if names and module else ():
        for name in [each for each in names if other is not source and each in other.tree.text]:
            is_patched = any(each.dotted_owner.endswith(module) for each in string_uses(other, name))
            if is_patched or any(
                Entity(source, None) in entities_of(analysis, use) for use in targets_named(other, name)
            ):
                names.remove(name)
    return [each.node for each in unused if each.binding or each.name in names]


def removals(tree: Tree, aliases: Collection[gast.AST]) -> list[Edit]:
    statements = dict.fromkeys(ancestors(each)[1] for each in aliases)
    emptied = {each for each in statements if all(alias in aliases for alias in getattr(each, "names", ()))}
    edits: list[Edit] = []
    for statement in statements:
        assert isinstance(statement, gast.Import | gast.ImportFrom)
        if statement not in emptied:
            edits += _without_names(tree, statement.names, aliases)
            continue
        block = _block_of(statement)
        keeps_block_alive = block[:1] == [statement] and emptied.issuperset(block)
        lines = None if keeps_block_alive else _own_lines(tree, statement)
        edits.append(Edit(*lines, "") if lines else Edit(*tree.span(statement), "pass"))
    return edits


def _without_names(tree: Tree, names: list[gast.alias], gone: Collection[gast.AST]) -> Iterator[Edit]:
    last_kept = max(index for index, each in enumerate(names) if each not in gone)
    is_listed = all(_own_lines(tree, each) for each in names)  # One on each line, in brackets.
    for index, alias in enumerate(names):
        if alias not in gone:
            continue
        if is_listed and (lines := _own_lines(tree, alias)):
            yield Edit(*lines, "")
        elif index < last_kept:
            yield Edit(tree.span(alias)[0], tree.span(names[index + 1])[0], "")
        else:
            yield Edit(tree.span(names[index - 1])[1], tree.span(alias)[1], "")


def _own_lines(tree: Tree, node: gast.AST) -> tuple[int, int] | None:
    start, end = tree.span(node)
    rest = _REST_OF_LINE.match(tree.text, end)
    first = line_start(tree.text, start)
    return (first, rest.end()) if rest and not tree.text[first:start].strip() else None


def _block_of(statement: gast.AST) -> list[gast.stmt]:
    """Empty at the top level, which may be left with nothing."""
    parent = next((each for each in ancestors(statement)[1:] if not isinstance(each, Chunk)), None)
    blocks = (list(flatten(getattr(parent, name, ()))) for name in ("body", "orelse", "finalbody"))
    return next((block for block in blocks if statement in block), [])
