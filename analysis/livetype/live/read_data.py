"""Tell what may hold something from a user's data file, so that it never lies open on the disk.

Column names and a configuration's keys become ordinary constants, which the code may slice or join. So once
a file has been read, a constant is safe only if the source spells it.
"""

from __future__ import annotations

import hashlib
import json
import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from livetype.live.sealing import Seal
from livetype.values.facts import Fact
from livetype.values.recipes import Part, Recipe

_HOLDS_DATA = ("content", "table", "bytes")
_LEAST_PIECE = 4  # A shorter one is in most names by chance.
_WORD = re.compile(r"[^\W_]+")


class ReadData:
    """What one session has read. For its asking thread only."""

    def __init__(self, is_spelt: Callable[[str], bool]) -> None:
        self.is_any = False
        self._is_spelt = is_spelt
        self._contents: set[str] = set()
        self._secret: bytes | None = None
        self._spelt: set[str] = set()
        self._words: set[str] = set()
        self._alike: dict[str, bool] = {}
        self._numbers: set[float] = set()
        self._verdicts: weakref.WeakKeyDictionary[Recipe, bool] = weakref.WeakKeyDictionary()

    def note(self, items: Iterable[object] = ()) -> None:
        """A file has been read, and these strings and numbers came from it."""
        before = self.is_any, len(self._words), len(self._numbers)
        self.is_any = True
        for item in items:
            if isinstance(item, str | int | float):
                self._words.update(_WORD.findall(str(item).casefold()))
                self._numbers.update(_as_numbers(str(item)))
        if before != (self.is_any, len(self._words), len(self._numbers)):
            self._verdicts.clear()
            self._alike.clear()
            self._secret = None

    def note_content(self, read: Recipe) -> None:
        self.note()
        self._contents.update(each.key for each in read.inputs() if each.op == "content")
        self._secret = None

    def seal(self, key: str, question: Recipe) -> Seal | None:
        """None if only a few words are known of the data, since those could be guessed."""
        if not self._may_be_in(question):
            return Seal(key)
        if self._secret is None:
            known = sorted(self._contents), sorted(self._words), sorted(map(repr, self._numbers))
            self._secret = hashlib.sha256(json.dumps(known).encode()).digest()
        return Seal(key, self._secret) if self._contents else None

    def _may_be_in(self, question: Recipe) -> bool:
        """A reply holds only what its question and the libraries do."""
        if not self.is_any:
            return False
        pending = [question]
        while pending:  # A recipe may be deeper than the stack.
            unjudged = [each for each in pending[-1].inputs() if each not in self._verdicts]
            if unjudged:
                pending += unjudged
            elif (recipe := pending.pop()) not in self._verdicts:
                self._verdicts[recipe] = self._judge(recipe)
        return self._verdicts[question]

    def may_be_named(self, name: str) -> bool:
        """For a name, which may as well come from a library: whether it shares a piece with the data."""
        if name in self._spelt:
            return False
        if name not in self._alike:
            self._alike[name] = any(
                word == known
                or (min(len(word), len(known)) >= _LEAST_PIECE and (word in known or known in word))
                for word in _WORD.findall(name.casefold())
                for known in self._words
            )
        return self._alike[name] and not self._is_in_source(name)

    def _judge(self, recipe: Recipe) -> bool:
        if recipe.op in _HOLDS_DATA:
            return True
        for part in _leaves(recipe.parts):
            if isinstance(part, Recipe):
                is_data = self._verdicts[part]
            elif isinstance(part, str):
                is_data = not self._is_in_source(part) if recipe.op == "literal" else self.may_be_named(part)
            else:
                is_data = not isinstance(part, bool) and part in self._numbers
                is_data = is_data and not self._is_in_source(str(part))
            if is_data:
                return True
        return False

    def _is_in_source(self, text: str) -> bool:
        if text not in self._spelt and self._is_spelt(text):
            self._spelt.add(text)
        return text in self._spelt


def items_in(read: Fact) -> Iterator[object]:
    """What a reader's reply tells of its file: labels, keys and numbers."""
    yield from (each[0] for each in (*read.table.columns, *read.table.index)) if read.table else ()
    yield from read.keys
    yield from _outlined(json.loads(str(read.literal[0]))) if read.literal else ()


def _outlined(outline: list[Any]) -> Iterator[object]:
    match outline:
        case ["dict", entries]:
            for key, value in entries:
                yield key
                yield from _outlined(value)
        case ["list", items]:
            for item in items:
                yield from _outlined(item)
        case [_, number]:
            yield number


def _as_numbers(text: str) -> Iterator[float]:
    for kind in (int, float):
        try:
            yield kind(text)
        except ValueError:
            continue


def _leaves(parts: tuple[Part, ...]) -> Iterator[Part]:
    for part in parts:
        yield from _leaves(part) if isinstance(part, tuple) else (part,)
