"""Tell a name from data. A key, a column or an attribute is data until something shows it to be a name."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

_LONGEST_NAME = 64
_NUMBER, _TEXT = "number", "text"
# A table of scores may hold any of the numbers.
SCALAR_KINDS = {id(bool): _NUMBER, id(int): _NUMBER, id(float): _NUMBER, id(str): _TEXT}


class SketchedField(NamedTuple):
    """Enough of a dict's value to compare it with a sibling's. It stays in memory."""

    kind: object
    mark: int  # Equal for a copy.
    inner: Sketch | None


Sketch = dict[str, SketchedField]


class Schemas:
    def __init__(self, spelt: Collection[str], keeps_all: bool) -> None:
        self._spelt, self._keeps_all = spelt, keeps_all
        self._learnt: set[str] = set()
        self._cells: set[str] = set()  # Labels of frames that nothing vouched for.

    def is_name(self, text: str) -> bool:
        return self._keeps_all or text in self._spelt or text in self._learnt

    def note_header(self, labels: Collection[str]) -> None:
        """A file without a header gives its first row in place of one."""
        if all(map(_may_be_name, labels)):
            self._learnt.update(labels)

    def note_dump(self, labels: Collection[str]) -> None:
        if self._cells.isdisjoint(labels):
            self.note_header(labels)

    def note_cells(self, labels: Iterable[str]) -> None:
        self._cells.update(each for each in labels if not self.is_name(each))

    def note_siblings(self, records: Sequence[Sketch], *, are_listed: bool) -> None:
        """Unless one list holds them, dicts of like values are more often versions of one table."""
        if len(records) < 2:
            return
        first, *others = records
        shared = [key for key in first if all(key in each for each in others)]
        are_copies = all(first[key] == each[key] for key in shared for each in others)
        if are_copies or any(2 * len(shared) <= len(each) for each in records):
            return
        kinds = {first[key].kind for key in shared} - {None}
        if are_listed or len(kinds) > 1 or kinds == {_TEXT}:
            self.note_dump(shared)
            for key in shared:
                self.note_siblings(
                    [inner for each in records if (inner := each[key].inner)], are_listed=False
                )


def _may_be_name(text: str) -> bool:
    """Not a number, a date, an address or a sentence."""
    is_plain = len(text) <= _LONGEST_NAME and "@" not in text and "://" not in text
    return is_plain and not text.lstrip(" +-.$(")[:1].isdigit()
