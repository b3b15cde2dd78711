"""Which real name was meant."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

# In a shorter name, one other letter makes another word.
LEAST_LETTERS_FOR_A_NEAR_MISS = 4
LEAST_LETTERS_FOR_A_SWAP = 6  # `trial` and `trail` are both words.
LEAST_LIKENESS = 0.7


def nearest(name: str, real: Iterable[str]) -> str | None:
    choices = sorted(each for each in real if each != name and each.startswith("__") == name.startswith("__"))
    public_first = sorted(choices, key=lambda each: each.startswith("_") != name.startswith("_"))
    near_misses = (each for each in public_first if is_near_miss(name, each))
    alike = [each for each in choices if each.startswith("_") == name.startswith("_")]
    return next(near_misses, None) or next(
        iter(difflib.get_close_matches(name, alike, 1, LEAST_LIKENESS)), None
    )


def is_near_miss(written: str, real: str | None) -> bool:
    """Whether they differ by one key, two swapped keys, or underscores. `fc2` is no near miss for `fc1`."""
    if real is None or written.startswith("_") != real.startswith("_"):
        return False
    if written.replace("_", "") == real.replace("_", ""):
        return True
    if max(len(written), len(real)) < LEAST_LETTERS_FOR_A_NEAR_MISS:
        return False
    while written and real and written[0] == real[0]:
        written, real = written[1:], real[1:]
    while written and real and written[-1] == real[-1]:
        written, real = written[:-1], real[:-1]
    if len(written) == len(real) == 2:
        return written == real[::-1]
    return len(written) <= 1 and len(real) <= 1 and not (written + real).isdigit()


def is_swap(written: str, real: str) -> bool:
    """Code that makes up names may give `set_x` beside `get_x`, but never the same letters out of order."""
    is_long = len(written) >= LEAST_LETTERS_FOR_A_SWAP and not any(map(str.isdigit, written))
    return is_long and is_near_miss(written, real) and sorted(written) == sorted(real)


def quoted(advice: str, real: Iterable[str]) -> str | None:
    """The one real name that a library's message puts in backquotes."""
    named = {each.rpartition(".")[2] for each in advice.split("`")[1::2]}.intersection(real)
    return named.pop() if len(named) == 1 else None


def suggesting(message: str, meant: str | None) -> str:
    return f"{message}; did you mean '{meant}'?" if meant else message
