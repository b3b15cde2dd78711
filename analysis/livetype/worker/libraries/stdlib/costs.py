"""Keeps built-ins from making results that are too large."""

from __future__ import annotations

import itertools
import sys
from typing import Any

from livetype.worker.rehearsal.adapter import Declined, Proceed, Step
from livetype.worker.words import words

# Compiled loops cannot be interrupted, so no built-in may make more items or bits than this.
_MAX_BUILT_IN_SIZE = 1_000_000
_CONSUMERS = words("""
    list tuple set frozenset dict sorted sum min max any all join Counter deque
""")
_SIZED_BY_NUMBER = words("""
    bytes bytearray factorial comb perm zfill ljust rjust center choices
""")


def bounded(step: Step, proceed: Proceed) -> Any:
    numbers = [abs(each) for each in step.args if type(each) is int]
    size = 0
    if step.name in _CONSUMERS:
        size = max(map(_count, step.args), default=0)
    elif step.name in _SIZED_BY_NUMBER:
        size = max(numbers, default=0) * 100
    elif step.name in ("pow", "ipow", "lshift", "ilshift") and len(numbers) == 2:
        size = numbers[0].bit_length() * numbers[1]
    elif step.name in ("mul", "imul") and len(numbers) == 1:
        size = numbers[0] * sum(len(each) for each in step.args if type(each) in (str, bytes, list, tuple))
    if size > _MAX_BUILT_IN_SIZE:
        raise Declined("the result is too large")
    return proceed(step)


def _count(iterable: Any) -> int:
    if isinstance(iterable, range):
        return abs(iterable.stop - iterable.start) // abs(iterable.step)
    return sys.maxsize if isinstance(iterable, (itertools.count, itertools.cycle, itertools.repeat)) else 0
