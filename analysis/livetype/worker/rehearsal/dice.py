"""Seeds the global sources of randomness, and tells whether a call drew on them."""

from __future__ import annotations

import random
import sys
from typing import Any

from livetype.worker.rehearsal.identity import module_of
from livetype.worker.tensors.adapter import Step


def is_random_source(value: Any) -> bool:
    cls = type(value)
    return issubclass(cls, random.Random) or module_of(cls).startswith("numpy.random")


class Dice:
    """A call has drawn from a source if the next number is no longer the first that its seed gives."""

    def __init__(self) -> None:
        self._seed = 0
        self._sources: list[Any] = []
        self._first_numbers: dict[tuple[Any, int], float] = {}
        self._entropy_was_drawn = False

    def reset(self, seed: int) -> None:
        self._seed, self._sources, self._entropy_was_drawn = seed, [random], False
        numpy_random = sys.modules.get("numpy.random")
        if numpy_random is not None:
            numpy_random.bit_generator.randbits = self._entropy  # What an unseeded generator asks.
            self._sources.append(numpy_random)
        for source in self._sources:
            if (source, seed) not in self._first_numbers:
                source.seed(seed)
                self._first_numbers[source, seed] = source.random()
            source.seed(seed)

    def were_rolled(self, step: Step) -> bool:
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
