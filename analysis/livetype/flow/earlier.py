"""Tell whether the tables of an earlier text still say which scripts lead to a file. It solves nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from livetype.flow.tables import FlowTables, Place
from livetype.index.files import Check, Index
from livetype.index.reading import facts_of
from livetype.live import cache
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree

# For each top-level chunk, its digest, and its name if it only defines a function.
Outline = Sequence[tuple[str, str]]


def outline(tree: Tree) -> Outline:
    return [(_digest(each), _function_name(each)) for each in tree.body]


def _digest(chunk: Chunk) -> str:
    return cache.digest(chunk.text.strip())


def _function_name(chunk: Chunk) -> str:
    return "" if chunk.is_class else chunk.defines or ""


def changed_functions(before: Outline, tree: Tree) -> set[str] | None:
    """None if anything else has changed, or if making one of them runs code."""
    after = outline(tree)
    common = {*before} & {*after}
    names = {name for _, name in {*before} ^ {*after}}
    added = (chunk for chunk, entry in zip(tree.body, after, strict=True) if entry not in common)
    if "" in names or any(facts_of(each).at_import.calls for each in added):
        return None
    return names if [e for e in before if e in common] == [e for e in after if e in common] else None


def may_be_run_by(
    scripts: Collection[str], name: str, tables: FlowTables, index: Index, check: Check
) -> bool:
    """Whether the top level of one of those files may lead to a function of that name, old or new."""

    def places(path: str, outermost: str) -> Iterator[Place]:
        yield path, outermost
        inner = tables.files[path].callers if outermost and path in tables.files else ()
        yield from ((path, each) for each in inner if each.startswith(f"{outermost}."))

    users: list[Place] = []
    for path in index.files_naming(name, check):
        facts = index.facts(path)
        if any(each.name == name and each.alias not in ("", name) for each in facts.imports):
            return True
        named = (
            scope for scope, uses in facts.scopes.items() if uses.mentions({name}) or name in uses.strings
        )
        users += (place for scope in (name, *named) for place in places(str(path), scope))
    users += ((path, name) for path, file in tables.files.items() if name in file.callers)
    return any(not scope and path in scripts for user in users for path, scope in tables.distances(user))
