"""A scenario: one way of filling in all that a recipe leaves unknown."""

from __future__ import annotations

import zlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from livetype.algebra.formulas import formula
from livetype.worker.rehearsal.outline import UNNAMED, ValueOutline
from livetype.worker.rehearsal.samples import Numbers, Samples, value_of
from livetype.worker.wire import Node

FIRST, SECOND, TINY = range(3)

_UNNAMED_SIZES = (12, 24)  # In the first two scenarios.
# In the third scenario a slice such as `x[:5]` comes up short, which shows that its size is not fixed.
_TINY_SIZE = 2

# Besides a candidate for each stand-in, the choices may hold these adjustments.
# ("equal",), ("scale", factor), ("pin", axis or "int" or "all", size), ("name", name, size), or
# ("apart", "int" or "axes"), in which unnamed sizes differ from each other, or ("first",) for other data
# in the sizes of the first scenario.
SIZES = "sizes"
FILLER = "filler"  # "orderly", "labels", "zeros", or `DEFAULTS`.
DEFAULTS = "defaults"  # Keyword arguments that hold stand-ins are left out.

Choices = Mapping[str, Any]


@dataclass(frozen=True)
class Scenario:
    index: int
    choices: Choices
    answers: frozenset[tuple[str, Node]]  # What the proxies return.
    columns: tuple[str, ...]  # The names that an open frame is given.
    samples: Samples  # For the named sizes of the question.
    irregular: int | None = None  # Which of the irregular samples to use, if not the usual ones.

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
            (self.samples, self.irregular) if calls_back else tuple(self.numbers(shape.sizes).items()),
        )

    def size(self, dim: str | None, place: int | str = "int", rank: int = 0) -> int:
        """The number for an unknown size at an axis of a tensor, or on its own as an `int`."""
        kind, *details = self.choices.get(SIZES, ("",))
        if kind == "pin":
            where, pinned = details
            if where in ("all", place) or (isinstance(place, int) and where == place - rank):
                return int(pinned)
        size = formula(dim or UNNAMED)
        numbers = self.numbers(size.symbols)
        if kind == "apart" and UNNAMED in numbers and (place == "int") == (details[0] == "int"):
            is_axis = isinstance(place, int)
            numbers[UNNAMED] = numbers[UNNAMED] * (rank - int(place) + 1) if is_axis else _TINY_SIZE
        return value_of(size, numbers)

    def numbers(self, symbols: Iterable[str]) -> Numbers:
        kind, *details = self.choices.get(SIZES, ("",))
        scale = int(details[0]) if kind == "scale" else 1
        found = {name: scale * self._base(UNNAMED if kind == "equal" else name) for name in sorted(symbols)}
        if kind == "name" and details[0] in found:
            found[details[0]] = details[1]
        return found

    @property
    def pinned_int(self) -> int | None:
        """The number that every unknown int is given, since at least one of them must be that."""
        kind, *details = self.choices.get(SIZES, ("",))
        return int(details[1]) if kind == "pin" and details[0] == "int" else None

    def _base(self, name: str) -> int:
        index = FIRST if self.choices.get(SIZES) == ("first",) else self.index
        if index == TINY:
            return _TINY_SIZE
        if name == UNNAMED:
            return _UNNAMED_SIZES[index]
        known = (
            self.samples.usual(index) if self.irregular is None else self.samples.irregular()[self.irregular]
        )
        # A proxy's answer may name a size that the question does not.
        return known.get(name) or _UNNAMED_SIZES[index] + 4 * (1 + zlib.crc32(name.encode()) % 16)

    @property
    def filler(self) -> str:
        return str(self.choices.get(FILLER, ""))

    def choosing(self, stand_in: Node, candidate: Any) -> Scenario:
        """This scenario, with a candidate for one stand-in."""
        if candidate is None:
            return self
        return replace(self, choices={**self.choices, stand_in.key: candidate})
