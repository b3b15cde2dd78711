"""Polars, eager and lazy."""

from __future__ import annotations

import ast
import importlib
import io
from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal import layouts
from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.layouts import TableStandIn
from livetype.worker.rehearsal.policy_arguments import IDENTIFIER, Refused, is_file_function
from livetype.worker.rehearsal.readings import Reading, Schema
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.table_hooks import Effect, Filler, Layouts, TableLayout
from livetype.worker.rehearsal.tables import MARK
from livetype.worker.wire import Node
from livetype.worker.words import words

_SELECTS_ROWS = words(
    "filter remove head tail limit slice sample sort top_k bottom_k unique drop_nulls drop_nans"
)
_KEEPS_LABELS = _SELECTS_ROWS | words("""
    clone lazy collect cache rechunk reverse shift cast fill_null fill_nan interpolate explode gather_every
    columns to_pandas to_arrow
""")
_FOLLOWS_LABELS = words("""
    select with_columns with_row_index rename drop join join_asof concat hstack vstack group_by
    group_by_dynamic rolling agg len count sum mean median min max first last n_unique null_count unpivot melt
    get_column to_frame value_counts alias getitem from_pandas from_arrow DataFrame LazyFrame
""")
_READERS = words("csv parquet ipc json ndjson excel database database_uri delta avro ods iceberg clipboard")


def _polars(step: Step, proceed: Proceed) -> Any:
    """A lazy frame checks its plan when it is asked for its columns, so it is asked at once."""
    result = proceed(step)
    if type(result).__name__ == "LazyFrame":
        _schema(result)
    return result


def _schema(frame: Any) -> Any:
    return frame.collect_schema() if hasattr(type(frame), "collect_schema") else frame.schema


def _describe(value: Any) -> TableLayout | None:
    kind = type(value).__name__
    if kind not in ("DataFrame", "LazyFrame", "Series"):
        return None
    schema = {value.name: value.dtype} if kind == "Series" else _schema(value)
    # The categories of an enumeration are data.
    names = (
        (label, "Categorical" if "Enum(" in repr(each) else repr(each)) for label, each in schema.items()
    )
    return TableLayout(
        "polars", kind, tuple((label, "" if name == "Null" else name) for label, name in names)
    )


def _dtype(node: ast.expr) -> Any:
    """From its `repr`, in which only the names of dtypes are called."""
    if isinstance(node, ast.Name):
        return getattr(importlib.import_module("polars.datatypes"), node.id)
    if isinstance(node, ast.Call):
        keywords = {each.arg or "": _dtype(each.value) for each in node.keywords}
        return _dtype(node.func)(*map(_dtype, node.args), **keywords)
    if isinstance(node, ast.Dict):
        return {_dtype(key): _dtype(each) for key, each in zip(node.keys, node.values) if key}
    return ast.literal_eval(node)


def _build(layout: TableLayout, filler: Filler) -> Any:
    polars = importlib.import_module("polars")

    def column(label: Any, name: str, place: int) -> Any:
        name = name or ("Int64" if filler.is_second else "Float64")
        dtype = _dtype(ast.parse(name, mode="eval").body)
        if dtype.is_nested() or name == "Object":
            return polars.Series(label or "", [None] * filler.rows, dtype)
        is_text = name.startswith(("String", "Utf8", "Categorical", "Binary"))
        values = filler.strings(place) if is_text else filler.flags(place) if name == "Boolean" else None
        return polars.Series(label or "", values or filler.numbers(place)).cast(dtype)

    columns = [column(label, name, place) for place, (label, name) in enumerate(layout.columns)]
    return columns[0] if layout.is_series else getattr(polars, layout.kind)(columns)


def _effect(step: Step, result: Any) -> Effect:
    is_table = type(result).__name__.endswith(("Frame", "Series", "GroupBy", "Table"))
    if step.name in _KEEPS_LABELS and (is_table or step.name == "columns") and step.receiver is not None:
        return Effect.RECEIVER
    return Effect.ARGUMENTS if step.name in _FOLLOWS_LABELS and is_table else Effect.DATA


def _with_columns(frame: Any, names: Sequence[str]) -> Any:
    return frame.with_columns(importlib.import_module("polars").lit(1.0).alias(name) for name in names)


def _parse_file(reading: Reading) -> Schema:
    polars = importlib.import_module("polars")

    def read(data: bytes) -> Any:
        frame = reading.function(io.BytesIO(data), *reading.args, **reading.kwargs)
        _schema(frame)
        return frame

    form = reading.name.partition("_")[2]
    if form in ("parquet", "ipc"):
        written = io.BytesIO()
        schema = _schema(getattr(polars, f"scan_{form}")(io.BytesIO(reading.data)))
        getattr(polars.DataFrame(schema=schema), f"write_{form}")(written)
        return Schema(read(written.getvalue()))
    return Schema(reading.by_lines(read), reading.is_whole or form == "csv")


def _unread(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    verb, _, form = path.removeprefix("polars.").partition("_")
    if verb not in ("read", "scan") or form not in _READERS or keywords.keys() & {"sheet_id", "iter_batches"}:
        return None
    return TableStandIn(TableLayout("polars", "DataFrame" if verb == "read" else "LazyFrame", ()), False).node


def _check_text(text: str, who: Identity) -> None:
    is_query = who.name in ("sql", "sql_expr", "execute", "execute_global")
    if is_query and any(map(is_file_function, IDENTIFIER.findall(text.lower()))):
        raise Refused("this query may read a file")


def _any_table(kind: str) -> Any:
    return lambda cls, scenario: layouts.build(
        TableStandIn(TableLayout("polars", kind, ((MARK, ""),)), False), scenario
    )


SUPPORT = Support(
    packages=words("polars"),
    refused=words("""
        polars.io polars.catalog polars.plugins polars.config polars.api polars.string_cache
        polars.sql.functions polars.meta polars.testing polars.lazyframe.frame.LazyFrame.remote
        polars.lazyframe.frame.LazyFrame.deserialize polars.dataframe.frame.DataFrame.deserialize
        polars.expr.expr.Expr.deserialize polars.lazyframe.frame.LazyFrame.collect_async
        polars.functions.lazy.collect_all_async polars.dataframe.frame.DataFrame.glimpse
    """),
    check_text=_check_text,
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    rule=_polars,
    samples={("polars", kind): _any_table(kind) for kind in ("DataFrame", "LazyFrame", "Series")},
    reader=_unread,
    layouts=Layouts(_describe, _build, _effect, _with_columns, _SELECTS_ROWS),
    parse_file=_parse_file,
    state_is_hidden=words("polars"),
    environment={"POLARS_MAX_THREADS": "1"},
)
