"""What pandas' columns may hold, and what its operations do to that."""

from __future__ import annotations

import importlib
import re
from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal.outline import arguments, method_name, outline
from livetype.worker.rehearsal.table_hooks import Cells, Label, TableLayout
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node, make
from livetype.worker.words import words

ORDERED, LISTS = "ordered category", "lists"  # What the names `category` and `object` leave out.
EVERY_DTYPE = (
    "float64", "object", "datetime64[ns]", "int64", "bool", "timedelta64[ns]", "datetime64[ns, UTC]", ORDERED,
    LISTS, "period[D]", "Sparse[float64]",
)  # fmt: skip
_MOVES = words("""
    head tail sample query dropna drop_duplicates sort_values sort_index nlargest nsmallest copy drop pop
    merge join concat reset_index set_index assign insert get_dummies ffill bfill filter take to_frame rename
    train_test_split shuffle getitem setitem delitem setattr
""")
_RECASE = words("lower upper title capitalize strip lstrip rstrip")
_REWRITES = words("""
    replace map apply applymap transform pipe where mask combine combine_first update infer_objects
    convert_dtypes explode squeeze eval get extract split rsplit partition reindex shift stack unstack pivot
    pivot_table transpose T set_axis to_numeric
""")
_PLAIN = re.compile(r"(u?int|float)\d+|bool|str|(datetime|timedelta)64\[\w+\]")
_DATE = re.compile(r"\d{4}(-\d\d){0,2}")


def cells(step: Node) -> Cells:
    if step.op == "attr":
        name = step.parts[1]
        return Cells.MOVED if step.parts[0].op == "table" and name != "T" else Cells.COMPUTED
    if step.op not in ("call", "operator"):
        return Cells.REWRITTEN
    name = step.parts[0] if step.op == "operator" else method_name(step)
    subject = step.parts[1] if step.op == "operator" else next(step.parts[0].inputs(), step)
    if subject.op == "attr" and subject.parts[1] == "str":
        return Cells.MOVED if name in _RECASE else Cells.REWRITTEN if name == "getitem" else _by_name(name)
    if name == "fillna":
        has_texts = any(
            outline(each).strings or outline(each).traits & {"unknown"} for _, each in arguments(step)
        )
        return Cells.REWRITTEN if has_texts else Cells.MOVED
    return Cells.MOVED if name in _MOVES else _by_name(name)


def _by_name(name: str) -> Cells:
    return Cells.REWRITTEN if name in _REWRITES else Cells.COMPUTED


def renumbers(step: Node) -> bool:
    if not method_name(step):
        return False
    named = dict(step.parts[2])
    if method_name(step) == "merge":
        return not named.keys() & {"left_index", "right_index"}
    is_whole = method_name(step) == "reset_index" and not step.parts[1] and "level" not in named
    return is_whole or named.get("ignore_index") is make("literal", True)


def is_text(dtype: str) -> bool:
    return dtype in ("str", "string", "object")


def is_plain(dtype: str) -> bool:
    return _PLAIN.fullmatch(dtype) is not None


def wordy_columns(frame: Any) -> Sequence[Label]:
    pandas = importlib.import_module("pandas")
    found = []
    for label, column in frame.items() if isinstance(frame, pandas.DataFrame) else ():
        cells = column.dropna() if is_text(str(column.dtype)) else ()
        if len(cells) and all(type(each) is str for each in cells):
            found += [label] if pandas.to_numeric(cells, errors="coerce").isna().all() else []
    return found


def relabelled(layout: TableLayout, kind: str) -> TableLayout:
    if kind == "nested columns":
        nested: Any = tuple(((label, MARK), dtype) for label, dtype in (*layout.columns, (MARK, "")))
        return layout if layout.is_series else layout._replace(columns=nested)
    names = [label for label, _ in layout.levels] or [None]
    if kind == "levels":
        return layout._replace(levels=tuple((each, "object") for each in (*names, None, None)))
    return layout._replace(
        levels=tuple((each, "object" if kind == "labels" else "datetime64[ns]") for each in names)
    )


def first_date(texts: Sequence[str]) -> str | None:
    return next((each for each in texts if _DATE.fullmatch(each) and "1700" < each < "2200"), None)
