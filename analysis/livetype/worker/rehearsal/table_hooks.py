"""What a library of tables must supply, and the plain data in which it answers."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Union

from livetype.worker.wire import Node

Column = tuple[Union[str, int, None], str]  # A label and a dtype, which is empty if it is not known.


class TableLayout(NamedTuple):
    library: str
    kind: str  # The name of its class.
    columns: tuple[Column, ...]  # A series is one column.
    levels: tuple[Column, ...] = ()  # Of its index.

    @property
    def is_series(self) -> bool:
        return self.kind == "Series"


class Effect(enum.Enum):
    """What the labels of a step's result follow from."""

    RECEIVER = "those of the table that it works on, whatever the other arguments are"
    ARGUMENTS = "the labels in all of its inputs"
    CONSTANTS = "strings among its arguments, which show by differing between scenarios if they are made up"
    DATA = "anything"


@dataclass(frozen=True)
class Layouts:
    """A library's tables."""

    describe: Callable[[Any], TableLayout | None]  # None for any other value.
    build: Callable[[TableLayout, Filler], Any]
    effect: Callable[[Any, Any], Effect]  # Given a `Step` and its result.
    with_columns: Callable[[Any, Sequence[str]], Any]
    selects_rows: frozenset[str] = frozenset()  # Methods that give a table of the same layout, if they work.
    # Whether its rows are labelled by the names of columns, which a layout does not hold.
    has_named_rows: Callable[[Any], bool] = lambda value: False
    # A stand-in that takes any label and any contents, for when the table's own will not do.
    loosen: Callable[[TableLayout], Node] | None = None


class Filler:
    """Made-up contents for one table. They differ between scenarios, so that none is ever claimed."""

    def __init__(self, rows: int, word: str, texts: str, *, is_second: bool) -> None:
        self.rows, self.is_second = rows, is_second
        self._word, self._texts = word, texts

    def numbers(self, place: int) -> list[int]:
        return [1 + (row + place) % (2 + self.is_second) for row in range(self.rows)]

    def fractions(self, place: int) -> list[float]:
        return [(1 + (row * (place + 3) + self.is_second) * 7 % 89) / 100 for row in range(self.rows)]

    def flags(self, place: int) -> list[bool]:
        return [each <= 1 + self.is_second for each in self.numbers(place)]

    def strings(self, place: int) -> list[str]:
        prefix = {"date": f"202{int(self.is_second)}-01-0", "number": "1" * self.is_second}
        return [f"{prefix.get(self._texts, self._word + ' ')}{each}" for each in self.numbers(place)]
