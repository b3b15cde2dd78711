"""What pandas' readers give: for the part of a file that the server has sent, or with no file at all."""

from __future__ import annotations

import importlib
import io
from collections.abc import Sequence
from typing import Any

from livetype.worker.libraries.pyarrow import without_rows
from livetype.worker.libraries.stdlib.databases import empty_database
from livetype.worker.rehearsal import tables
from livetype.worker.rehearsal.readings import Reading, Schema
from livetype.worker.wire import Node
from livetype.worker.words import words

_TABLE_READERS = words("""
    read_csv read_table read_fwf read_excel read_json read_parquet read_feather read_orc read_stata
    read_sql read_sql_query read_sql_table read_xml read_clipboard
""")
_NUMBER_THEIR_ROWS = words("read_csv read_table read_fwf read_excel read_sql read_sql_query read_sql_table")
# With one of these a reader gives something other than one frame.
_OTHER_RESULTS = frozenset({"chunksize", "iterator", "typ"})
_SAMPLED_ROWS = 200  # Of a spreadsheet, whose reader is slow.


def parse_file(reading: Reading) -> Schema:
    def read(data: bytes, **more: Any) -> Any:
        return reading.function(io.BytesIO(data), *reading.args, **{**reading.kwargs, **more})

    def read_rows(data: bytes) -> Any:
        frame = read(data)
        if not reading.is_whole and len(frame) == 0:
            raise EOFError  # The header itself may have been cut.
        return frame

    if reading.name in ("read_parquet", "read_feather"):
        return Schema(read(without_rows(reading.data)))
    if reading.name == "read_excel":
        frame = read(reading.data, nrows=_SAMPLED_ROWS)
        return Schema(frame, len(frame) < _SAMPLED_ROWS or _spans_the_sheet(frame, reading))
    if reading.name.startswith("read_sql"):
        with empty_database(reading.data) as connection:
            frame = reading.function(reading.args[0], connection, *reading.args[1:], **reading.kwargs)
        return Schema(frame, is_complete=False)  # Programs alter their databases.
    # Each line of JSON has keys of its own, and the widths of fixed columns are inferred.
    return Schema(reading.by_lines(read_rows), reading.is_whole or reading.name in ("read_csv", "read_table"))


def _spans_the_sheet(frame: Any, reading: Reading) -> bool:
    """Whether the workbook says that no later row is wider than those that were read."""
    if reading.kwargs.get("usecols") is not None:
        return False
    with importlib.import_module("pandas").ExcelFile(io.BytesIO(reading.data)) as file:
        widths = [each.max_column for each in getattr(file.book, "worksheets", ())]
    width = len(frame.columns) + (frame.index.nlevels if reading.kwargs.get("index_col") is not None else 0)
    return bool(widths) and None not in widths and bool(max(widths) == width)


def result_of(path: str, args: Sequence[Node], keywords: dict[str, Node]) -> Node | None:
    name = path.rpartition(".")[2]
    return _table(keywords, name in _NUMBER_THEIR_ROWS) if name in _TABLE_READERS else None


def _table(keywords: dict[str, Node], is_numbered: bool) -> Node | None:
    sheet = keywords.get("sheet_name")
    if keywords.keys() & _OTHER_RESULTS or (sheet and (sheet.op != "literal" or sheet.parts[0] is None)):
        return None

    def names(option: str) -> list[str]:
        node = keywords.get(option)
        items = () if node is None else node.parts if node.op in ("list", "tuple") else (node,)
        return [each.parts[0] for each in items if each.op == "literal" and type(each.parts[0]) is str]

    columns = dict.fromkeys(names("usecols") or names("names") or names("columns"), "")
    columns.update(dict.fromkeys(names("parse_dates"), "date"))
    columns = {name: kind for name, kind in columns.items() if name not in names("index_col")}
    return tables.recipe(
        "pandas", "frame", columns, is_numbered and not keywords.keys() & {"index_col", "header"}
    )
