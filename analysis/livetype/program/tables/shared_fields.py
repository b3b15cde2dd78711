"""The cells that tell any run what the project stores on a library's objects, such as Flask's `g`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.flow import terms
from livetype.flow.tables import Entry, FlowTables, Place, joined
from livetype.program.tables import spelling
from livetype.types import classes
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Class, Value

if TYPE_CHECKING:
    from livetype.program.program import Program


class SharedFields:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._tables: FlowTables | None = None
        self._rows: dict[Key, Entry | tuple[str, ...] | None] = {}  # Those that have been read.

    def read(self, key: Key) -> Any:
        if not self._rows:
            self._tables = self._program.tables()
        if key not in self._rows:
            self._rows[key] = self._row(key)
        row: Any = self._rows[key]
        return row if row is None or _subject(key)[1] is None else self._value(row)

    def take_changes(self) -> list[Key]:
        if not self._rows or (tables := self._program.tables()) is self._tables:
            return []
        self._tables, before = tables, self._rows
        self._rows = {key: self._row(key) for key in before}
        return [key for key, row in before.items() if self._rows[key] != row]

    def _row(self, key: Key) -> Entry | tuple[str, ...] | None:
        label, name = _subject(key)
        stored = self._tables.stored_on_libraries if self._tables else {}
        if name is None:
            places = {place for rows in stored.values() for place, _ in rows}
            fitting = {each for each in places if self._is_a(label, each)}
            return tuple(each for each, rows in stored.items() if not fitting.isdisjoint(dict(rows)))
        entries = [entry for place, entry in stored.get(name, ()) if self._is_a(label, place)]
        return joined(entries) if entries else None

    def _is_a(self, label: str, place: Place) -> bool:
        cx = self._program.scratch(module_frame(self._program.nowhere))
        is_likely = place[0].partition(".")[0] == label.partition(":")[0]
        found = spelling.one_value(cx, (terms.CLASS, *place, ())) if is_likely else None
        return isinstance(found, Class) and classes.derives_from(cx, found.cls, label)

    def _value(self, entry: Entry) -> Value:
        """With `Unknown` unless that is all there is, so that no check rests on it."""
        found, is_guess = entry
        cx = self._program.interpreter(module_frame(self._program.nowhere), Memo(), self._foreign)
        cx.static = True
        value = spelling.value_of(cx, spelling.without_stand_ins(found, "any.py"))
        is_open = is_guess or terms.says_nothing(found) or any(each[0] == terms.OPAQUE for each in found)
        return join((value, UNKNOWN)) if is_open else value

    def _foreign(self, key: Key) -> Any:
        return self._program.read_foreign(key, None)


def _subject(key: Key) -> tuple[str, str | None]:
    """The library's class and the attribute."""
    return cast("tuple[str, str, str | None]", key[1])[1:]
