"""DuckDB, on databases in memory that can reach no file and load no extension."""

from __future__ import annotations

import importlib
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step
from livetype.worker.rehearsal.policy_arguments import Refused, is_file_function
from livetype.worker.rehearsal.readings import Reading, Schema
from livetype.worker.rehearsal.support import Support
from livetype.worker.rehearsal.table_hooks import Effect, Filler, Layouts, TableLayout
from livetype.worker.words import words

_RELATION = "DuckDBPyRelation"
_NO_EXTENSIONS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
_CONFINED = {
    **_NO_EXTENSIONS,
    "enable_external_access": False,
    "temp_directory": "",
    "lock_configuration": True,
}
_SELECTS_ROWS = words("filter order sort limit distinct")
_FOLLOWS_LABELS = words("select project aggregate df to_df fetchdf pl to_arrow_table columns getitem")
_REFUSED = ("create_function", "install_", "to_csv", "from_csv", "from_parquet")
# In older versions a relation does not keep its database open.
_recent: deque[Any] = deque(maxlen=16)


def _connect(options: dict[str, Any]) -> Any:
    _recent.append(importlib.import_module("duckdb").connect(":memory:", config=options))
    return _recent[-1]


def _duckdb(step: Step, proceed: Proceed) -> Any:
    """The module's functions would share one database between all questions, so each gets a new one."""
    if step.op != "call":
        return proceed(step)
    if is_file_function(step.name) or step.name.startswith(_REFUSED):
        raise Refused(f"{step.name} is not rehearsed")
    if step.name == "connect":
        if (*step.args, step.kwargs.get("database", ""))[0] not in ("", ":memory:"):
            step.guessed = True  # The real one has tables that this one lacks.
        return _connect(_CONFINED)
    connection = importlib.import_module("duckdb").DuckDBPyConnection
    if step.receiver is None and callable(getattr(connection, step.name, None)):
        step.function = getattr(_connect(_CONFINED), step.name)
    elif isinstance(step.receiver, connection):
        result = proceed(step)
        step.changes_receiver = type(result).__name__ != _RELATION
        return result
    return proceed(step)


def _describe(value: Any) -> TableLayout | None:
    if type(value).__name__ != _RELATION or len({*value.columns}) < len(value.columns):
        return None
    # The members of an enumeration are data.
    names = ("VARCHAR" if "ENUM(" in str(each) else str(each) for each in value.types)
    return TableLayout("duckdb", _RELATION, tuple(zip(value.columns, names)))


def _quoted(name: object) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def _build(layout: TableLayout, filler: Filler) -> Any:
    def column(label: object, name: str) -> str:
        number = f"1 + range % {2 + filler.is_second}"
        if name == "VARCHAR":
            return f"'{filler.strings(0)[0][:-1]}' || ({number}) AS {_quoted(label)}"
        value = f"DATE '2020-01-01' + ({number})::INT" if name.startswith(("DATE", "TIMESTAMP")) else number
        name = name or ("BIGINT" if filler.is_second else "DOUBLE")
        is_plain = name.replace(" ", "").isalnum() or name.startswith("DECIMAL")
        return f"TRY_CAST({value if is_plain else 'NULL'} AS {name}) AS {_quoted(label)}"

    listed = ", ".join(column(*each) for each in layout.columns)
    return _connect(_CONFINED).sql(f"SELECT {listed} FROM range({filler.rows})")


def _effect(step: Step, result: Any) -> Effect:
    if step.name in _SELECTS_ROWS:
        return Effect.RECEIVER
    return Effect.ARGUMENTS if step.name in _FOLLOWS_LABELS else Effect.DATA


def _with_columns(relation: Any, names: Sequence[str]) -> Any:
    return relation.project(", ".join(["*", *(f"1.0 AS {_quoted(name)}" for name in names)]))


def _parse_file(reading: Reading) -> Schema:
    """Its readers take only a path, so the excerpt lies in the scratch folder for the length of the call."""

    def read(data: bytes) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "excerpt").write_bytes(data)
            reader = getattr(_connect(_NO_EXTENSIONS), reading.name)
            return reader(str(Path(folder, "excerpt")), *reading.args, **reading.kwargs)

    if reading.name == "read_parquet":
        return Schema(read(reading.data))
    # It detects the dialect from more rows than a head has.
    return Schema(reading.by_lines(read), reading.is_whole)


SUPPORT = Support(
    packages=words("duckdb _duckdb"),
    refused=words("duckdb.experimental duckdb.filesystem duckdb.query_graph duckdb.default_connection"),
    rule=_duckdb,
    layouts=Layouts(_describe, _build, _effect, _with_columns, _SELECTS_ROWS),
    parse_file=_parse_file,
)
