"""Seeds the global sources of randomness, and tells whether a call drew on them."""

from __future__ import annotations

import random
import sys
from typing import Any

from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.identity import covers, module_of
from livetype.worker.rehearsal.support import all_libraries, combined


def is_random_source(value: Any) -> bool:
    cls = type(value)
    return issubclass(cls, random.Random) or covers(combined().random_modules, module_of(cls))


class RandomSources:
    """A call has drawn from a source if the next number is no longer the first that its seed gives."""

    def __init__(self) -> None:
        self._seed = 0
        self._sources: list[Any] = []
        self._first_numbers: dict[tuple[Any, int], float] = {}
        self._entropy_was_drawn = False

    def reset(self, seed: int) -> None:
        self._seed, self._entropy_was_drawn = seed, False
        self._sources = [sys.modules[name] for name in combined().random_modules if name in sys.modules]
        for support in all_libraries().values():
            if support.take_entropy_from is not None:
                support.take_entropy_from(self._entropy)
        for source in self._sources:
            if (source, seed) not in self._first_numbers:
                source.seed(seed)
                self._first_numbers[source, seed] = source.random()
            source.seed(seed)

    def were_drawn_on(self, step: Step) -> bool:
        if any(source.random() != self._first_numbers[source, self._seed] for source in self._sources):
            return True
        if not self._entropy_was_drawn:
            return False
        # `RandomState(0)` asks for entropy too, and then discards it.
        seeds = step.kwargs.get("random_state"), getattr(step.receiver, "random_state", None)
        return not any(type(seed) is int for seed in seeds)

    def _entropy(self, bits: int) -> int:
        self._entropy_was_drawn = True
        return self._seed
