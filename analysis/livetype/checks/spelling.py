"""Which real name was meant."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

import gast

LEAST_LIKENESS = 0.7
MOST_LISTED = 6  # Where no name is near, so few are worth listing.


def nearest(name: str, real: Iterable[str]) -> str | None:
    alike = sorted(each for each in real if each != name and each.startswith("_") == name.startswith("_"))
    letters = sorted(name.replace("_", ""))
    anagrams = [each for each in alike if sorted(each.replace("_", "")) == letters]
    found = difflib.get_close_matches(name, anagrams, 1, 0) or difflib.get_close_matches(
        name, alike, 1, LEAST_LIKENESS
    )
    return next(iter(found), None)


def text_of(node: gast.AST) -> str:
    start, end = node.chunk.tree.span(node)
    return node.chunk.tree.text[start:end]


def spelt_like(string: gast.AST, text: str) -> str:
    """With the same quotes."""
    is_double = text_of(string).endswith('"')
    return f'"{repr(text)[1:-1]}"' if is_double and not {*text} & {*"'\""} else repr(text)


def quoted(advice: str, real: Iterable[str]) -> str | None:
    """The one real name that a library's message puts in backquotes."""
    named = {each.rpartition(".")[2] for each in advice.split("`")[1::2]}.intersection(real)
    return named.pop() if len(named) == 1 else None


def suggesting(message: str, meant: str | None) -> str:
    return f"{message}; did you mean '{meant}'?" if meant else message
