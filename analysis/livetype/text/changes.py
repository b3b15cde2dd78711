"""Find the one span in which two versions of a text differ."""

from __future__ import annotations

from collections.abc import Callable


def common_ends(old: str, new: str) -> tuple[int, int]:
    """The lengths of the longest common prefix, and of the longest common suffix of the rest."""
    shorter = min(len(old), len(new))
    prefix = _longest(shorter, lambda low, high: new.startswith(old[low:high], low))
    suffix = _longest(
        shorter - prefix,
        lambda low, high: new.startswith(old[len(old) - high : len(old) - low], len(new) - high),
    )
    return prefix, suffix


def _longest(limit: int, agree: Callable[[int, int], bool]) -> int:
    # Halving leaves the comparison of characters to C, and compares each about once.
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        if agree(low, middle):
            low = middle
        else:
            high = middle - 1
    return low
