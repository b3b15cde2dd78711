"""Which files hold each word, be it in code, in a string or in a comment."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from livetype.syntax.names import as_python_reads

_WORD = re.compile(r"\w+")
_SEPARATORS = {code: " " for code in range(128) if not _WORD.match(chr(code))}


def words_in(text: str) -> set[str]:
    if text.isascii():  # Several times faster than the pattern.
        return set(text.translate(_SEPARATORS).split())
    return {*_WORD.findall(text), *_WORD.findall(as_python_reads(text))}


class Words:
    def __init__(self) -> None:
        self._of_file: dict[Path, tuple[str, ...]] = {}
        self._holders: defaultdict[str, list[Path]] = defaultdict(list)  # Sets would take six times the room.

    def __iter__(self) -> Iterator[str]:
        return iter(self._holders)

    def put(self, path: Path, words: Collection[str]) -> None:
        before = frozenset(self._of_file.get(path, ()))
        for word in before.difference(words):
            self._holders[word].remove(path)
            if not self._holders[word]:
                del self._holders[word]
        self._of_file[path] = tuple(map(sys.intern, words))
        for word in self._of_file[path]:
            if word not in before:
                self._holders[word].append(path)

    def remove(self, path: Path) -> None:
        self.put(path, ())
        del self._of_file[path]

    def holders(self, phrase: str) -> frozenset[Path]:
        """The files that hold all of its words, in any order."""
        words = _WORD.findall(as_python_reads(phrase))
        lists = sorted((self._holders.get(each, []) for each in words), key=len)
        return frozenset(lists[0]).intersection(*lists[1:]) if lists else frozenset(self._of_file)
