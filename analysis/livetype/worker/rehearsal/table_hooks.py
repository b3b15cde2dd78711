"""What a library of tables must supply, and the plain data in which it answers."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Union

from livetype.worker.rehearsal.adapter import DISTINCT, echoed
from livetype.worker.wire import Node

Label = Union[str, int, None]
Column = tuple[Label, str]  # A label and a dtype, which is empty if it is not known.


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


class Cells(enum.Enum):
    """What a step does to the cells of its tables."""

    MOVED = "it selects or arranges them"
    COMPUTED = "the dtypes of its result follow from theirs"
    REWRITTEN = "the dtypes of its result may depend on what they hold"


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
    loosen: Callable[[TableLayout, bool], Node] | None = None  # It is told whether the rows are numbered.

    # For judging failures.
    cells: Callable[[Node], Cells] | None = None
    renumbers: Callable[[Node], bool] = lambda step: False  # Its result's rows are numbered afresh.
    every_dtype: tuple[str, ...] = ()  # A number, a text and a date come first.
    is_text: Callable[[str], bool] = lambda dtype: False
    is_plain: Callable[[str], bool] = lambda dtype: False  # Its name says all that there is to say of it.
    relabelled: Callable[[TableLayout, str], TableLayout] | None = None  # With another kind of index.
    wordy_columns: Callable[[Any], Sequence[Label]] = lambda table: ()  # Text in which no cell is a number.


class Filler:
    """Made-up contents for one table. They differ between scenarios, so that none is ever claimed."""

    def __init__(
        self, rows: int, word: str, texts: str, *, is_second: bool, style: str = "", wordy: Sequence[int] = ()
    ) -> None:
        """`style` is a scenario's filler. The columns in the places `wordy` never hold numerals."""
        self.rows, self.is_second = rows, is_second
        self._word, self._texts, self._style, self._wordy = word, texts, style, wordy

    def constants(self, *kinds: type) -> list[Any]:
        """Those of the call that is on trial, which the table is to hold."""
        return [each for each in echoed(self._style) if type(each) in kinds][: self.rows]

    def _with_constants(self, values: list[Any], *kinds: type) -> list[Any]:
        constants = self.constants(*kinds)
        return [*constants, *values[len(constants) :]]

    def _counts(self, place: int) -> list[int]:
        if self._style in (DISTINCT, "zeros"):
            return [row * (self._style == DISTINCT) for row in range(self.rows)]
        return [1 + (row + place) % (2 + self.is_second) for row in range(self.rows)]

    def numbers(self, place: int) -> list[int]:
        return self._with_constants(self._counts(place), int)

    def fractions(self, place: int) -> list[float]:
        if self._style in (DISTINCT, "zeros", "labels"):
            return [float(each) for each in self._counts(place)]
        values = [(1 + (row * (place + 3) + self.is_second) * 7 % 89) / 100 for row in range(self.rows)]
        return self._with_constants(values, int, float)

    def flags(self, place: int) -> list[bool]:
        return [each <= 1 + self.is_second for each in self._counts(place)]

    def strings(self, place: int) -> list[str]:
        prefix = {"date": f"202{int(self.is_second)}-01-0", "number": "1" * self.is_second}
        texts = "word" if self._texts == "number" and place in self._wordy else self._texts
        values = [f"{prefix.get(texts, self._word + ' ')}{each}" for each in self._counts(place)]
        return self._with_constants(values, str)
