"""Make, rank and limit the items of a completion list."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from heapq import nsmallest
from itertools import islice

from livetype.ide.matching import loose_pattern
from livetype.ide.results import Completion, CompletionKind

# Sending and drawing a list costs time for each item, and one more letter shortens it anyway.
MOST_ITEMS = 150
# The members of a dozen large modules and classes.
_REMEMBERED_ITEMS = 16_384

# The ranks, best first.
ARGUMENT, NEAR, GLOBAL, BUILT_IN, KEYWORD, PRIVATE, SPECIAL, LIKELY_IMPORT, IMPORT = range(9)


@lru_cache(_REMEMBERED_ITEMS)
def item_for(name: str, kind: CompletionKind, rank: int) -> Completion:
    if name.startswith("_"):
        rank = SPECIAL if name.endswith("__") else PRIVATE
    return Completion(name, kind, rank)


def best_matches(names: Iterable[str], typed: str) -> tuple[list[str], bool]:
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
