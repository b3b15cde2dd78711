"""Where nothing flows in: the class that best explains how a value is used."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import PurePath
from typing import NamedTuple

from livetype.flow import terms
from livetype.flow.libraries import Declarations, Described
from livetype.flow.tables import FlowTables, Place
from livetype.flow.terms import Term, Type

MAX_SOUGHT = 8  # Members, the longest first.
LEAST_SHARE = 0.6  # Of those, which a guess must explain.
MAX_LISTED = 3
# The members of strings, containers and patterns that sessions, threads or tokenizers have too.
_COMMON = frozenset({
    "add", "clear", "copy", "count", "encode", "end", "find", "format", "get", "index", "insert", "join",
    "match", "pop", "remove", "search", "sort", "start", "title", "translate", "update",
})  # fmt: skip
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Clues(NamedTuple):
    spelling: str
    needed: set[str]  # The members that it certainly has.
    pooled: set[str]  # Those of all that is spelt so in its file.
    tested: Type = ()  # What its own function tests it for.
    tested_elsewhere: Type = ()


class Catalogue:
    """The classes that a value in some file may well have."""

    def __init__(self, tables: FlowTables, libraries: Declarations) -> None:
        self._tables, self._libraries = tables, libraries
        self._described: dict[Place, Described] = {}
        self._having: dict[tuple[str, str], list[Described]] = {}

    @cached_property
    def _definers(self) -> dict[str, list[Place]]:
        """By the name of a member, and by the class's own plain name after a space."""
        found = defaultdict(list)
        for place, table in self._tables.classes():
            for name in (*table.names, f" {plain_name(_own_name(place[1]))}"):
                found[name].append(place)
        return found

    def described(self, term: Term) -> Described:
        place = term[1], term[2]
        table = self._tables.cls(place) if term[0] == terms.OWN_OBJECT else None
        if table is None:
            return self._libraries.described(*place) if term[0] == terms.OBJECT else ((term,), frozenset())
        if place not in self._described:
            bases = [self._libraries.described(*each[1:3]) for each in table.library_bases]
            own = [
                (terms.OWN_OBJECT, *each, ()) for each in table.mro if "Mixin" not in each[1] or each == place
            ]
            names = (known.names for each in table.mro if (known := self._tables.cls(each)))
            lineage = (*own, *(bases[0][0] if bases else ()))
            self._described[place] = lineage, frozenset().union(*names, *(members for _, members in bases))
        return self._described[place]

    def everyday(self, path: str) -> list[Described]:
        file = self._tables.files.get(path)
        return [
            each for name in ("", *(file.packages if file else ())) for each in self._libraries.everyday(name)
        ]

    def in_project(self, name: str, path: str) -> list[Described]:
        """Tests have stand-ins for classes, with the very members that the code under test uses."""
        return [
            self.described((terms.OWN_OBJECT, *place, ()))
            for place in self._definers.get(name, ())
            if (is_test(path) or not is_test(place[0])) and self._tables.may_meet(place[0], path)
        ]

    def _standard_modules(self, path: str) -> Sequence[str]:
        return self._tables.files[path].standard_modules if path in self._tables.files else ()

    def having(self, member: str, path: str) -> list[Described]:
        if (member, path) not in self._having:
            self._having[member, path] = [
                *(each for each in self.everyday(path) if member in each[1]),
                *self.in_project(member, path),
                *(
                    each
                    for name in self._standard_modules(path)
                    for each in self._libraries.having(name, member)
                ),
            ]
        return self._having[member, path]

    def named(self, name: str, path: str) -> Iterator[Described]:
        """In any case and with any underscores."""
        yield from self.in_project(f" {plain_name(name)}", path)
        for module in self._standard_modules(path):
            yield from self._libraries.named(module, plain_name(name))

    def likely(self, clues: Clues, path: str) -> Type:
        """Related classes count as one family. Nothing if two families tie."""
        spelling, needed = clues.spelling, clues.needed
        sought = sorted(needed | clues.pooled, key=lambda each: (each not in needed, -len(each), each))[
            :MAX_SOUGHT
        ]
        found = [each for member in sought for each in self.having(member, path)]
        tested = families(map(self.described, clues.tested)).keys()
        ranked: dict[Type, tuple[int, bool, bool]] = {}
        for root, family in families([*found, *map(self.described, clues.tested_elsewhere)]).items():
            explained = [name for name in sought if any(name in members for _, members in family)]
            fitting = [each for each in family if needed <= each[1]]
            if not fitting or not explained or len(explained) < LEAST_SHARE * len(sought):
                continue
            named = [each for each in fitting if _is_named_after(spelling, each[0][0][2])]
            if (named or _are_rare(explained, root)) and (needed or tested <= {root}):
                is_everyday = any(each in self.everyday(path) for each in fitting)
                chosen = self.one_of(named[:1] if needed and named else fitting, needed)
                ranked[chosen] = len(explained), bool(named), is_everyday
        best = [each for each, rank in ranked.items() if rank == max(ranked.values())]
        return best[0] if len(best) == 1 else ()

    def one_of(self, family: Sequence[Described], needed: set[str]) -> Type:
        """Their common base, unless that lacks what is needed and they are few."""
        lineages = [lineage for lineage, _ in family]
        base = next(cls for cls in lineages[0] if all(cls in each for each in lineages))
        listed = {each[0] for each in lineages}
        tops = tuple([each[0] for each in lineages if listed.isdisjoint(each[1:])])
        return (base,) if needed <= self.described(base)[1] or len(tops) > MAX_LISTED else tops


def families(listed: Iterable[Described]) -> dict[Term, list[Described]]:
    """By the furthest base that they share."""
    found: dict[Term, dict[Term, Described]] = {}
    for each in listed:
        if each[0]:
            found.setdefault(each[0][-1], {})[each[0][0]] = each
    return {root: list(family.values()) for root, family in found.items()}


def _are_rare(members: list[str], root: Term) -> bool:
    """One plain word, such as `render` or `info`, may as well belong to a class that livetype cannot see."""
    is_basic = root[0] == terms.OBJECT and root[1] in ("builtins", "re") and members[0] not in _COMMON
    return is_basic or len(_WORD.findall(" ".join(members))) > 1


def _is_named_after(spelling: str, cls: str) -> bool:
    """As `parent_node` and `self.tagMap` are."""
    words = _WORD.findall(_own_name(spelling))
    return any(
        plain_name("".join(words[start:])) == plain_name(_own_name(cls)) for start in range(len(words))
    )


def _own_name(dotted: str) -> str:
    return dotted.rpartition(".")[2]


def plain_name(name: str) -> str:
    return name.replace("_", "").lower()


@cache
def is_test(path: str) -> bool:
    *_, folder, name = ("", *PurePath(path).parts)
    return folder in ("test", "tests", "testing") or name.startswith(("test_", "tests.", "conftest."))
