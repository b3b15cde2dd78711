"""Which class best explains what a file does with an expression."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

import gast

from livetype.index.usage import Usage
from livetype.interp import filters
from livetype.interp.interpreter import Interpreter
from livetype.program.candidates import Candidates, plain_name
from livetype.types import classes
from livetype.values.joins import common_base, lineage, union
from livetype.values.kinds import ClassInfo, Instance, Value, options

MAX_SOUGHT = 8  # Members, the longest first. Each costs a look into the index.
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
    own: Usage  # In its function.
    namesakes: Usage  # Of all that is spelt so in its file.


class _Rank(NamedTuple):
    explained: int
    is_named: bool
    is_everyday: bool


def likely_value(cx: Interpreter, candidates: Candidates, clues: Clues) -> Value | None:
    """Related classes count as one family. None if two families tie."""
    spelling, needed, own, namesakes = clues
    pooled = needed | namesakes.members
    sought = sorted(pooled, key=lambda each: (each not in needed, -len(each), each))[:MAX_SOUGHT]
    found = candidates.having_any(sought)
    tested = _families(cx, _tested_classes(cx, own.tested_for))
    ranked: dict[Value, _Rank] = {}
    for root, family in _families(cx, [*found, *_tested_classes(cx, namesakes.tested_for)]).items():
        explained = [name for name in sought if any(name in candidates.members(each) for each in family)]
        fitting = [each for each in family if needed <= candidates.members(each)]
        if not fitting or not explained or len(explained) < LEAST_SHARE * len(sought):
            continue
        named = [each for each in fitting if _is_named_after(spelling, each)]
        rank = _Rank(len(explained), bool(named), any(each in candidates.everyday for each in fitting))
        is_telling = rank.is_named or _are_rare(explained, root)
        if is_telling and (needed or tested.keys() <= {root}):
            ranked[_one_of(candidates, named[:1] if needed and named else fitting, needed)] = rank
    best = [value for value, rank in ranked.items() if rank == max(ranked.values())]
    return best[0] if len(best) == 1 else None


def _are_rare(members: list[str], root: ClassInfo) -> bool:
    """One plain word, such as `render` or `info`, may as well belong to a class that livetype cannot see."""
    is_basic = root.module in ("builtins", "re") and members[0] not in _COMMON
    return is_basic or len(_WORD.findall(" ".join(members))) > 1


def _one_of(candidates: Candidates, fitting: list[ClassInfo], needed: set[str]) -> Value:
    """Their common base, unless that lacks what is needed and they are few."""
    base = common_base(fitting)
    tops = [each for each in fitting if not any(other in fitting for other in lineage(each)[1:])]
    is_enough = needed <= candidates.members(base) or len(tops) > MAX_LISTED
    return Instance(base) if is_enough else union(map(Instance, tops))


def _families(cx: Interpreter, listed: Iterable[ClassInfo]) -> dict[ClassInfo, list[ClassInfo]]:
    """By the furthest base that they share."""
    families: dict[ClassInfo, list[ClassInfo]] = {}
    for cls in dict.fromkeys(listed):
        classes.layout(cx, cls)
        if line := lineage(cls):
            families.setdefault(line[-1], []).append(cls)
    return families


def _tested_classes(cx: Interpreter, tests: Iterable[gast.expr]) -> list[ClassInfo]:
    found = (each for test in tests for each in filters.class_targets(cx, cx.read_target(test)))
    return [each.cls for value in found for each in options(value) if isinstance(each, Instance)]


def _is_named_after(spelling: str, cls: ClassInfo) -> bool:
    """As `parent_node` and `self.tagMap` are."""
    words = _WORD.findall(spelling.rpartition(".")[2])
    return any(plain_name("".join(words[start:])) == plain_name(cls.name) for start in range(len(words)))
