"""Which names an edit to a file may have given another meaning. It compares outlines, and runs nothing."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from livetype.index.contributors import only_binds
from livetype.index.reading import facts_of
from livetype.live.cache import digest
from livetype.syntax.chunks import Chunk
from livetype.syntax.names import as_python_reads
from livetype.syntax.scopes import scope_of

WORD = re.compile(r"\w+")


class Entry(NamedTuple):
    """One top-level chunk, as plain data. Names are joined by spaces."""

    digest: str
    binds: str
    effects: str  # What it runs at import, and what it or its functions store to or change.
    is_plain: bool  # It does nothing else.
    mentions: str  # The names that it uses, as variables, attributes, imports or strings.
    members: str  # The names that it may give to some object.
    words: str  # All that its text holds.


def outline(body: Iterable[Chunk]) -> list[Entry]:
    return [*map(_entry, body)]


def _entry(chunk: Chunk) -> Entry:
    facts, scope = facts_of(chunk), scope_of(chunk)
    uses, at_import = facts.uses, facts.at_import
    effects = uses.changed_variables.union(uses.globals, at_import.calls, at_import.reads)
    is_plain = bool(chunk.defines or only_binds(chunk)) and not scope.star_imports and not chunk.is_repaired
    is_plain &= "globals" not in uses.calls and scope.bound.keys().isdisjoint(("__getattr__", "__all__"))
    imported = (name for each in facts.imports for name in (each.name, *each.module.split(".")))
    mentions = uses.calls.union(uses.reads, uses.strings, imported)
    members = uses.strings.union(each.rpartition(".")[2] for each in (*uses.stores, *facts.scopes))
    words = set(WORD.findall(as_python_reads(chunk.text)))
    # Blank lines after it change when another chunk is added.
    return Entry(
        digest(chunk.text.strip()),
        " ".join(scope.bound),
        " ".join(effects),
        is_plain,
        *map(" ".join, (mentions, members, words)),
    )


class Change(NamedTuple):
    names: set[str]  # The top-level ones that it touches.
    is_wide: bool  # Any of the file's other names may have changed too.
    members: set[str]  # Those that some object may have gained or lost.
    chunks: list[Entry]  # Those that have gone or come.


def change(old: Sequence[Entry], new: Sequence[Entry]) -> Change:
    common = Counter(each.digest for each in old) & Counter(each.digest for each in new)
    gone, added = ([each for each in side if each.digest not in common] for side in (old, new))
    before, after = ([each.digest for each in side if each.digest in common] for side in (old, new))
    is_wide = before != after or not all(each.is_plain for each in (*gone, *added))
    bound = {name for each in (*gone, *added) for name in each.binds.split()}
    had, has = ({(e.binds, name) for e in side for name in e.members.split()} for side in (gone, added))
    names = bound | {name for _, name in _effects(gone) ^ _effects(added)}
    return Change(names, is_wide, {name for _, name in had ^ has}, [*gone, *added])


def resting_on(names: Iterable[str], outlines: Iterable[Sequence[Entry]]) -> set[Entry]:
    """The chunks that may lead to one of the names, through any number of others."""
    users: defaultdict[str, list[tuple[Entry, set[str]]]] = defaultdict(list)
    for entries in outlines:
        top_level = {name for each in entries for name in each.binds.split()}
        for entry in entries:
            gives = top_level.intersection(entry.effects.split()).union(entry.binds.split())
            for name in (*entry.mentions.split(), *entry.binds.split()):
                users[name].append((entry, gives))
    found, pending = set[Entry](), list(names)
    while pending:
        for entry, gives in users.pop(pending.pop(), ()):
            found.add(entry)
            pending += gives
            gives.clear()
    return found


def _effects(entries: Iterable[Entry]) -> set[tuple[str, str]]:
    return {
        (each.binds if each.is_plain else each.digest, name)
        for each in entries
        for name in each.effects.split()
    }
