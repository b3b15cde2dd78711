"""A scenario: one way of filling in all that a recipe leaves unknown."""

from __future__ import annotations

import math
import zlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from livetype.worker.rehearsal.outline import UNNAMED, ValueOutline, split_dim
from livetype.worker.wire import Node

FIRST, SECOND, TINY = range(3)

# Sizes in the first two scenarios. They divide well, and each pair has a ratio of its own, so that a
# multiple of one is never taken for a multiple of another.
_UNNAMED_SIZES = (12, 24)
_NAMED_SIZES = ((8, 20), (16, 28), (20, 32), (28, 36), (32, 44), (36, 40), (44, 52))
# In the third scenario a slice such as `x[:5]` comes up short, which shows that its size is not fixed.
_TINY_SIZE = 2

# Besides a candidate for each stand-in, the choices may hold these adjustments.
SIZES = "sizes"  # ("equal",), ("scale", factor), ("pin", axis or "int" or "all", size), ("name", name, size).
FILLER = "filler"  # "orderly", "labels", "zeros", or `DEFAULTS`.
DEFAULTS = "defaults"  # Keyword arguments that hold stand-ins are left out.

Choices = Mapping[str, Any]


@dataclass(frozen=True)
class Scenario:
    index: int
    choices: Choices
    answers: frozenset[tuple[str, Node]]  # What the proxies return.
    columns: tuple[str, ...]  # The names that an open frame is given.
    names: tuple[str, ...]  # The named sizes of the question.

    def key(self, shape: ValueOutline) -> Hashable:
        """All of this scenario that a node with this outline can observe."""
        calls_back = "callback" in shape.traits
        chosen = frozenset(
            each
            for each in self.choices.items()
            if calls_back or each[0] in shape.choices or each[0] in (SIZES, FILLER)
        )
        return (
            self.index,
            chosen,
            self.answers if calls_back else None,
            self.columns if calls_back or "frame" in shape.traits else None,
            self.names if calls_back or shape.sizes else None,
        )

    def size(self, dim: str | None, place: int | str = "int", rank: int = 0) -> int:
        """The number for an unknown size at an axis of a tensor, or on its own as an `int`."""
        factor, names = split_dim(dim)
        kind, *details = self.choices.get(SIZES, ("",))
        if kind == "pin":
            where, pinned = details
            if where in ("all", place) or (isinstance(place, int) and where == place - rank):
                return int(pinned)
        if kind == "name":
            return factor * math.prod(
                details[1] if name == details[0] else self._base(name) for name in names
            )
        scale = int(details[0]) if kind == "scale" else 1
        return factor * math.prod(scale * self._base(UNNAMED if kind == "equal" else name) for name in names)

    @property
    def pinned_int(self) -> int | None:
        """The number that every unknown int is given, since at least one of them must be that."""
        kind, *details = self.choices.get(SIZES, ("",))
        return int(details[1]) if kind == "pin" and details[0] == "int" else None

    def _base(self, name: str) -> int:
        if self.index == TINY:
            return _TINY_SIZE
        if name == UNNAMED:
            return _UNNAMED_SIZES[self.index]
        place = self.names.index(name) if name in self.names else zlib.crc32(name.encode())
        return _NAMED_SIZES[place % len(_NAMED_SIZES)][self.index]

    @property
    def filler(self) -> str:
        return str(self.choices.get(FILLER, ""))

    def choosing(self, stand_in: Node, candidate: Any) -> Scenario:
        """This scenario, with a candidate for one stand-in."""
        if candidate is None:
            return self
        return replace(self, choices={**self.choices, stand_in.key: candidate})
