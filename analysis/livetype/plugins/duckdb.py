"""DuckDB: its readers."""

from __future__ import annotations

from livetype.plugins import data_files
from livetype.plugins.data_files import Reader
from livetype.plugins.frames import WithTables

_READERS = {
    "read_csv": Reader("head", ""),
    "read_json": Reader("head", ""),
    "read_parquet": Reader("ends", ""),
}

PLUGIN = WithTables("_duckdb", _READERS)
# Before 1.4 they are in the package itself, and from version 2 they are there under other names.
data_files.register("duckdb", _READERS | {f"module_{name}": each for name, each in _READERS.items()})
