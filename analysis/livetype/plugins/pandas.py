"""pandas: its readers, changes made through a frame's indexers and axes, and the user's accessors."""

from __future__ import annotations

from livetype.interp import heap, subscripts
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, refusals, rehearsal
from livetype.plugins import accessors, columns
from livetype.plugins.data_files import Reader
from livetype.plugins.frames import WithTables
from livetype.plugins.registry import model
from livetype.values.kinds import UNKNOWN, Class, Instance, Value, fact_of, text_of

_FRAME, _AXIS = "the frame", "the axis"  # Of an indexer or an index.
_READERS = {
    **dict.fromkeys(("read_csv", "read_table", "read_fwf"), Reader("head")),
    **dict.fromkeys(("read_parquet", "read_feather"), Reader("ends")),
    **dict.fromkeys(("read_sql", "read_sql_query"), Reader("database", position=1)),
    "read_json": Reader("text"),
    "read_excel": Reader("whole"),
}


class Pandas(accessors.WithAccessors, WithTables):
    data_attributes = ("pandas:DataFrame", "pandas:Series")
    everyday_classes = ("pandas:DataFrame", "pandas:Series")

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        if name not in ("loc", "at", "index", "columns") or not isinstance(owner, Instance):
            return super().attribute(cx, owner, name)
        if owner.address is None or not columns.table_of(cx, owner):
            return None
        found = rehearsal.attribute(cx, owner, name)
        if isinstance(found, Instance) and found.address is not None:
            cx.write((found.address, _FRAME), heap.handle(owner))
            cx.write((found.address, _AXIS), cx.constant(name))
        return found

    def store(self, cx: Interpreter, owner: Instance, name: str, value: Value) -> bool:
        frame, axis = heap.field(cx, owner, _FRAME), heap.field(cx, owner, _AXIS)
        if isinstance(frame, Instance) and text_of(axis) == "index" and name in ("name", "names"):
            renamed = cx.method(frame, "rename_axis", value) or UNKNOWN
            _become(cx, frame, heap.current(cx, renamed))
        elif name == "columns" and columns.table_of(cx, owner):
            rehearsal.change(cx, "setattr", (owner, cx.constant(name), value))
            if heap.current(cx, heap.handle(owner)) is owner:  # The worker could not follow it.
                observation.forget(cx, owner)
            return True
        return False

    def store_item(self, cx: Interpreter, owner: Instance, index: Value, value: Value) -> bool:
        """`frame.loc[rows, column] = value` adds the column, if it is new."""
        frame, place = heap.field(cx, owner, _FRAME), heap.items_of(cx, index) or ()
        refusals.doubt_the_whole(cx, owner)
        table = frame and columns.table_of(cx, frame)
        if frame is None or not table or text_of(heap.field(cx, owner, _AXIS)) not in ("loc", "at"):
            return False
        if len(place) == 2 and not table.is_series and not _is_slice(place[1]):
            present = {label for label, _ in table.columns}
            for column in heap.items_of(cx, place[1]) or place[1:]:
                if text_of(column) is None or text_of(column) not in present:
                    is_typed = text_of(value) is not None or fact_of(heap.current(cx, value))
                    subscripts.store(cx, frame, column, value if is_typed else UNKNOWN)
        return True


def _is_slice(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls.is_builtin("slice")


def _become(cx: Interpreter, frame: Instance, state: Value) -> None:
    heap.become(cx, frame, state if isinstance(state, Instance) else Instance(frame.cls))


PLUGIN = Pandas("pandas", _READERS)

for _name in ("DataFrame", "Series", "Index"):
    model(f"pandas:register_{_name.lower()}_accessor")(accessors.registrar("pandas", _name))
