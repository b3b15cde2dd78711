"""The layout of a frame or a series, how to make one up, and which operations keep its labels known."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any

from livetype.worker.libraries.pandas import contents
from livetype.worker.libraries.pandas.frames import kind_of_dtype, table_kind
from livetype.worker.rehearsal import tables
from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.table_hooks import Column, Effect, Filler, Layouts, TableLayout
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node
from livetype.worker.words import words

_SELECTS_ROWS = words(
    "head tail sample query dropna drop_duplicates sort_values sort_index nlargest nsmallest"
)
_KEEPS_LABELS = _SELECTS_ROWS | words("""
    copy astype convert_dtypes infer_objects fillna ffill bfill interpolate replace where mask clip round abs
    isna isnull notna notnull isin shift diff pct_change cumsum cumprod cummax cummin explode asfreq assign
    to_period to_timestamp tz_localize tz_convert truncate map applymap loc iloc at iat columns
""")
_FOLLOWS_LABELS = words("""
    rename rename_axis drop pop set_index reset_index reindex set_axis add_prefix add_suffix filter melt
    to_frame value_counts rolling expanding ewm resample agg aggregate sum mean median min max std var count
    size nunique first last prod quantile transform any all delitem eval pipe
""")
_TAKES_SERIES = words("DataFrame Series concat merge merge_asof merge_ordered join groupby")
_LABEL = (str, int, type(None))


def describe(value: Any) -> TableLayout | None:
    kind = table_kind(value)
    if not kind:
        return None
    pairs = [(value.name, value.dtype)] if kind == "series" else list(zip(value.columns, value.dtypes))
    levels = value.index.levels if value.index.nlevels > 1 else [value.index]
    index = [(name, level.dtype) for name, level in zip(value.index.names, levels)]
    if kind == "series" and type(value.name) not in _LABEL:
        pairs = [(MARK, value.dtype)]
    if any(type(label) not in _LABEL for label, _ in (*pairs, *index)) or len(dict(pairs)) < len(pairs):
        return None
    return TableLayout("pandas", type(value).__name__, _spelt(pairs), _spelt(index))


def _spelt(pairs: Sequence[tuple[Any, Any]]) -> tuple[Column, ...]:
    return tuple((label, str(dtype)) for label, dtype in pairs)


def build(layout: TableLayout, filler: Filler) -> Any:
    pandas = importlib.import_module("pandas")
    levels = [
        pandas.Index(_values(dtype, filler, 0, is_index=True), name=label) for label, dtype in layout.levels
    ]
    if len(levels) > 1:
        index = pandas.MultiIndex.from_arrays(levels)
    else:
        index = levels[0] if levels else pandas.RangeIndex(filler.rows)
    columns = {label: _values(dtype, filler, place) for place, (label, dtype) in enumerate(layout.columns)}
    table = (
        columns.popitem()[1].rename(layout.columns[0][0]) if layout.is_series else pandas.DataFrame(columns)
    )
    if not layout.columns:
        return pandas.DataFrame(index=index)
    table.index = index
    return table


def _values(dtype: str, filler: Filler, place: int, *, is_index: bool = False) -> Any:
    """One that is not known differs between the scenarios, so it stays unknown."""
    pandas = importlib.import_module("pandas")
    dtype = dtype or ("int64" if filler.is_second else "float64")
    name, rows = dtype.lower(), range(filler.rows)
    values: Any
    if dtype == contents.ORDERED:
        return pandas.Series(pandas.Categorical(filler.strings(place), ordered=True))
    if dtype == contents.LISTS:
        return pandas.Series([[each] for each in filler.fractions(place)])
    if name.startswith(("datetime", "timestamp", "date", "period")):
        start = contents.first_date(filler.constants(str)) or "2020-01-01"
        values = pandas.date_range(start, periods=filler.rows + filler.is_second)[filler.is_second :]
        values = values.tz_localize("UTC") if "," in name else values
    elif name.startswith(("timedelta", "duration")):
        values = pandas.to_timedelta(filler.numbers(place), unit="D")
    elif name.startswith("interval"):
        values = pandas.interval_range(int(filler.is_second), periods=filler.rows)
    elif name.startswith(("int", "uint")):
        labels = dict.fromkeys([*filler.constants(int), *(row + (row == rows[-1]) for row in rows)])
        values = list(labels)[: filler.rows] if is_index else filler.numbers(place)
    elif name.startswith(("float", "double", "complex", "sparse")):
        values = filler.fractions(place)
    elif name.startswith("bool"):
        values = filler.flags(place)
    else:
        values = filler.strings(place)
        values = [f"{each}{row}" if is_index and MARK in each else each for row, each in enumerate(values)]
    return pandas.Series(values).astype(dtype)


def effect(step: Step, result: Any) -> Effect:
    name, receiver = step.name, step.receiver
    given = (*step.args[step.op != "call" :], *step.kwargs.values())
    if name in ("getitem", "setitem"):
        return _of_subscript(step, result)
    if name == "insert" or (name in _KEEPS_LABELS and table_kind(receiver) and "axis" not in step.kwargs):
        return Effect.RECEIVER
    if name == "setattr":
        return Effect.ARGUMENTS if step.args[1] in ("columns", "index", "name") else Effect.RECEIVER
    if name == "DataFrame" and step.args and type(step.args[0]) is dict and "columns" not in step.kwargs:
        return Effect.CONSTANTS if all(type(key) is str for key in step.args[0]) else Effect.DATA
    if name == "DataFrame" and type(step.kwargs.get("columns")) is list:
        return Effect.CONSTANTS
    is_carrier = type(result).__module__.startswith(("pandas.core.window", "pandas.core.resample"))
    is_carrier |= type(result).__name__.endswith(("GroupBy", "Resampler", "Rolling"))
    # Which columns are numbers was seen in a sample only.
    if "numeric_only" in step.kwargs or not (result is None or table_kind(result) or is_carrier):
        return Effect.DATA
    if name in _TAKES_SERIES or (step.op == "operator" and name != "delitem"):
        return Effect.ARGUMENTS
    if step.op == "attr":
        return Effect.RECEIVER if table_kind(result) == "series" and name != "dtypes" else Effect.DATA
    return Effect.ARGUMENTS if name in _FOLLOWS_LABELS and not any(map(table_kind, given)) else Effect.DATA


def _of_subscript(step: Step, result: Any) -> Effect:
    key = step.args[1]
    if step.name == "setitem":
        is_named = type(key) is str or (type(key) is list and all(type(each) is str for each in key))
        return Effect.RECEIVER if is_named or table_kind(step.receiver) == "series" else Effect.DATA
    if not (table_kind(result) or type(result).__name__.endswith("GroupBy")):
        return Effect.DATA
    if type(step.receiver).__name__.endswith("Indexer"):
        if type(key) is not tuple:
            return Effect.RECEIVER
        if type(key[-1]) is str or (type(key[-1]) is slice and key[-1] == slice(None)):
            return Effect.RECEIVER
        return Effect.DATA if table_kind(key[-1]) else Effect.ARGUMENTS
    if type(key) is slice or str(getattr(key, "dtype", "")).startswith("bool"):
        return Effect.RECEIVER
    return Effect.DATA if table_kind(key) else Effect.ARGUMENTS


def with_columns(frame: Any, names: Sequence[str]) -> Any:
    return frame.assign(**dict.fromkeys(names, 1.0))


def has_named_rows(value: Any) -> bool:
    labels = list(value.index[:2])
    return bool(labels) and all(
        type(each) is str and MARK not in each and not each[:1].isdigit() for each in labels
    )


def loosen(layout: TableLayout, is_numbered: bool) -> Node:
    as_dtype = importlib.import_module("pandas").api.types.pandas_dtype
    kinds = {label: dtype and kind_of_dtype(as_dtype(dtype)) for label, dtype in layout.columns}
    if layout.is_series:
        return tables.recipe("pandas", "series", {"": kinds.popitem()[1]}, is_numbered)
    return tables.recipe(
        "pandas", "frame", {label: each for label, each in kinds.items() if type(label) is str}, is_numbered
    )


LAYOUTS = Layouts(
    describe,
    build,
    effect,
    with_columns,
    _SELECTS_ROWS,
    has_named_rows,
    loosen,
    cells=contents.cells,
    renumbers=contents.renumbers,
    every_dtype=contents.EVERY_DTYPE,
    is_text=contents.is_text,
    is_plain=contents.is_plain,
    relabelled=contents.relabelled,
    wordy_columns=contents.wordy_columns,
)
