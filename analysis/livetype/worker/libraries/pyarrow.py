"""PyArrow, in memory."""

from __future__ import annotations

import importlib
import io
import re
from collections.abc import Sequence
from typing import Any

from livetype.worker.rehearsal.adapter import Step
from livetype.worker.rehearsal.readings import Reading, Schema
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.table_hooks import Effect, Filler, Layouts, TableLayout
from livetype.worker.words import words

_SELECTS_ROWS = words("filter take slice sort_by drop_null combine_chunks")
_FOLLOWS_LABELS = words("""
    select drop drop_columns rename_columns remove_column join group_by aggregate concat_tables table
    from_pandas to_pandas column_names
""")
_TIMESTAMP = re.compile(r"timestamp\[(\w+), tz=(.+)\]")
_LIST = re.compile(r"(?:large_)?list<\w+: (.+)>")


def without_rows(ends: bytes) -> bytes:
    """A whole Parquet or Feather file with no rows, given the start and the footer of one."""
    pyarrow, written = importlib.import_module("pyarrow"), io.BytesIO()
    if ends.startswith(b"PAR1"):
        parquet = importlib.import_module("pyarrow.parquet")
        parquet.write_table(parquet.read_schema(io.BytesIO(ends)).empty_table(), written)
    else:
        pyarrow.ipc.new_file(written, pyarrow.ipc.open_file(io.BytesIO(ends)).schema).close()
    return written.getvalue()


def _parse_file(reading: Reading) -> Schema:
    def read(data: bytes) -> Any:
        return reading.function(
            importlib.import_module("pyarrow").BufferReader(data), *reading.args, **reading.kwargs
        )

    if reading.name in ("read_csv", "read_json"):
        return Schema(reading.by_lines(read), reading.is_whole or reading.name == "read_csv")
    return Schema(read(without_rows(reading.data)))


def _describe(value: Any) -> TableLayout | None:
    if type(value).__name__ != "Table" or len({*value.schema.names}) < len(value.schema):
        return None
    return TableLayout("pyarrow", "Table", tuple((field.name, str(field.type)) for field in value.schema))


def _type(name: str) -> Any:
    """None for one that cannot be made from its name."""
    pyarrow = importlib.import_module("pyarrow")
    if match := _TIMESTAMP.fullmatch(name):
        return pyarrow.timestamp(*match.groups())
    if match := _LIST.fullmatch(name):
        return pyarrow.list_(_type(match[1]) or pyarrow.null())
    try:
        return pyarrow.type_for_alias(name)
    except ValueError:
        return None


def _build(layout: TableLayout, filler: Filler) -> Any:
    pyarrow = importlib.import_module("pyarrow")

    def column(name: str, place: int) -> Any:
        dtype = _type(name) or (pyarrow.int64() if filler.is_second else pyarrow.float64())
        if name.startswith(("list", "large_list", "null")):
            return pyarrow.nulls(filler.rows, dtype)
        is_text = "string" in str(dtype) or "binary" in str(dtype)
        values = filler.strings(place) if is_text else filler.flags(place) if name == "bool" else None
        return pyarrow.array(values or filler.numbers(place), dtype)

    return pyarrow.table({label: column(name, place) for place, (label, name) in enumerate(layout.columns)})


def _effect(step: Step, result: Any) -> Effect:
    if step.name in _SELECTS_ROWS or step.name in ("append_column", "add_column", "set_column", "cast"):
        return Effect.RECEIVER
    return Effect.ARGUMENTS if step.name in _FOLLOWS_LABELS else Effect.DATA


def _with_columns(table: Any, names: Sequence[str]) -> Any:
    for name in names:
        table = table.append_column(name, [[1.0] * len(table)])
    return table


SUPPORT = Support(
    packages=words("pyarrow"),
    refused=words("""
        pyarrow.fs pyarrow._fs pyarrow._s3fs pyarrow._gcsfs pyarrow._azurefs pyarrow._hdfs pyarrow.flight
        pyarrow._flight pyarrow.dataset pyarrow._dataset pyarrow._dataset_parquet pyarrow.parquet
        pyarrow._parquet pyarrow.orc pyarrow._orc pyarrow.feather pyarrow._feather pyarrow.cuda pyarrow.jvm
        pyarrow.cffi pyarrow.substrait pyarrow._substrait pyarrow.util pyarrow.ipc pyarrow._csv.CSVWriter
        pyarrow.lib.OSFile pyarrow.lib.memory_map pyarrow.lib.MemoryMappedFile pyarrow.lib.create_memory_map
        pyarrow.lib.input_stream pyarrow.lib.output_stream pyarrow.lib.CompressedInputStream
        pyarrow.lib.CompressedOutputStream pyarrow.lib.foreign_buffer pyarrow.create_library_symlinks
    """),
    outside_parameters=words("sink source where"),
    takes_tensors_of="numpy",
    converts_to_arrays=True,
    layouts=Layouts(_describe, _build, _effect, _with_columns, _SELECTS_ROWS),
    parse_file=_parse_file,
    environment={"ARROW_DEFAULT_MEMORY_POOL": "system", "ARROW_IO_THREADS": "1"},
)
