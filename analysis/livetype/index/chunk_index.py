"""Keep what was derived from a tree's list of chunks, for as long as that is unchanged."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Generic, TypeVar

from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree

T = TypeVar("T")


@dataclass(slots=True)
class _Indexed(Generic[T]):
    body: list[Chunk] | None = None
    keys: dict[Chunk, tuple[T, ...]] = field(default_factory=dict)
    chunks: dict[T, set[Chunk]] = field(default_factory=dict)


class ChunkIndex(Generic[T]):
    """For each key, the top-level chunks that give it. After an edit it reads only the new chunks."""

    def __init__(self, keys_of: Callable[[Chunk], Iterable[T]]) -> None:
        self._keys_of = keys_of

    def __call__(self, tree: Tree) -> dict[T, set[Chunk]]:
        if self not in tree.memo:
            tree.memo[self] = _Indexed()
        known: _Indexed[T] = tree.memo[self]
        if known.body is not tree.body:
            # In the order of the text, so that answers repeat.
            for chunk in sorted(set(tree.body).symmetric_difference(known.keys), key=attrgetter("offset")):
                if chunk in known.keys:
                    self._remove(known, chunk)
                else:
                    known.keys[chunk] = tuple(self._keys_of(chunk))
                    for key in known.keys[chunk]:
                        known.chunks.setdefault(key, set()).add(chunk)
            known.body = tree.body
        return known.chunks

    @staticmethod
    def _remove(known: _Indexed[T], chunk: Chunk) -> None:
        for key in known.keys.pop(chunk):
            known.chunks[key].remove(chunk)
            if not known.chunks[key]:
                del known.chunks[key]
