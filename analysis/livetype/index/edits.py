"""Which names an edit to a file may have given another meaning. It compares outlines, and runs nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from livetype.index.contributors import only_binds
from livetype.index.reading import facts_of
from livetype.live.cache import digest
from livetype.syntax.chunks import Chunk
from livetype.syntax.scopes import scope_of


class Entry(NamedTuple):
    """One top-level chunk, as plain data. Names are joined by spaces."""

    digest: str
    binds: str
    effects: str  # What it runs at import, and what it or its functions store to or change.
    is_plain: bool  # It does nothing else.


def outline(body: Iterable[Chunk]) -> list[Entry]:
    return [*map(_entry, body)]


def _entry(chunk: Chunk) -> Entry:
    facts, scope = facts_of(chunk), scope_of(chunk)
    uses, at_import = facts.uses, facts.at_import
    effects = uses.changed_variables.union(uses.globals, at_import.calls, at_import.reads)
    is_plain = bool(chunk.defines or only_binds(chunk)) and not scope.star_imports and not chunk.is_repaired
    is_plain &= "globals" not in uses.calls and scope.bound.keys().isdisjoint(("__getattr__", "__all__"))
    # Blank lines after it change when another chunk is added.
    return Entry(digest(chunk.text.strip()), " ".join(scope.bound), " ".join(effects), is_plain)


def touched_names(old: Sequence[Entry], new: Sequence[Entry]) -> tuple[set[str], bool]:
    """Also says whether any of the file's other names may have changed too."""
    common = Counter(each.digest for each in old) & Counter(each.digest for each in new)
    gone, added = ([each for each in side if each.digest not in common] for side in (old, new))
    before, after = ([each.digest for each in side if each.digest in common] for side in (old, new))
    is_wide = before != after or not all(each.is_plain for each in (*gone, *added))
    bound = {name for each in (*gone, *added) for name in each.binds.split()}
    return bound | {name for _, name in _effects(gone) ^ _effects(added)}, is_wide


def _effects(entries: Iterable[Entry]) -> set[tuple[str, str]]:
    return {
        (each.binds if each.is_plain else each.digest, name)
        for each in entries
        for name in each.effects.split()
    }
