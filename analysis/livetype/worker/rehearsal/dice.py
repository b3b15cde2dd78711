"""Seeds the global sources of randomness, and tells whether a call drew on them."""

from __future__ import annotations

import random
import sys
from typing import Any

from livetype.worker.tensors.adapter import Step


def is_random_source(value: Any) -> bool:
    cls = type(value)
    return issubclass(cls, random.Random) or cls.__module__.startswith("numpy.random")


class Dice:
    def __init__(self) -> None:
        self._seed: int | None = None
        self._fresh: tuple[Any, ...] = (None, None)
        self._entropy_was_drawn = False

    def reset(self, seed: int) -> None:
        numpy_random = sys.modules.get("numpy.random")
        self._entropy_was_drawn = False
        if seed != self._seed or (numpy_random is None) != (self._fresh[1] is None):
            random.seed(seed)
            if numpy_random is not None:
                numpy_random.seed(seed)
                numpy_random.bit_generator.randbits = self._entropy  # What an unseeded generator asks.
            self._seed, self._fresh = seed, _position()

    def were_rolled(self, step: Step) -> bool:
        if _position() != self._fresh:
            self._seed = None
            return True
        if not self._entropy_was_drawn:
            return False
        # `RandomState(0)` asks for entropy too, and then discards it.
        seeds = step.kwargs.get("random_state"), getattr(step.receiver, "random_state", None)
        return not any(type(seed) is int for seed in seeds)

    def _entropy(self, bits: int) -> int:
        self._entropy_was_drawn = True
        return self._seed or 0


def _position() -> tuple[Any, ...]:
    numpy_random = sys.modules.get("numpy.random")
    state = None if numpy_random is None else numpy_random.get_state()
    return random.getstate(), state and (state[1][0], state[2])
