"""Keep what was derived from a chunk's text, for as long as the chunk lives."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from livetype.syntax.chunks import Chunk

T = TypeVar("T")


def per_chunk(derive: Callable[[Chunk], T]) -> Callable[[Chunk], T]:
    @wraps(derive)
    def remembered(chunk: Chunk) -> T:
        if derive not in chunk.memo:
            chunk.memo[derive] = derive(chunk)
        result: T = chunk.memo[derive]
        return result

    return remembered
