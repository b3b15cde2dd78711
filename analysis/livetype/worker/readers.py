"""Which library calls give a table whose labels are a file's or a query's own. Imports no library."""

from __future__ import annotations

from typing import Literal

# A header names its columns. A dump holds whatever was put in it, which may be keyed by anything.
Reading = Literal["header", "dump", "query", "concatenation"]

_TABLES = """read_csv read_table read_fwf read_excel read_ods read_parquet read_feather read_ipc read_orc
    read_avro read_delta read_ndjson read_stata read_sas read_spss read_xml read_csv_batched scan_csv
    scan_parquet scan_ipc scan_ndjson scan_delta"""
_QUERIES = "read_sql read_sql_query read_sql_table read_database read_database_uri"
_CALLS: list[tuple[str, str, Reading]] = [
    ("pandas polars pyarrow duckdb", _TABLES, "header"),
    ("pandas", "TextFileReader", "header"),
    ("numpy", "genfromtxt", "header"),
    ("csv", "DictReader", "header"),
    ("pandas polars", _QUERIES, "query"),
    ("duckdb", "sql query execute table module_sql", "query"),
    ("pandas polars", "read_json read_pickle read_hdf", "dump"),
    ("pickle joblib torch numpy", "load", "dump"),
    ("pandas polars", "concat", "concatenation"),
]
_READINGS = {
    (package, name): reading
    for packages, names, reading in _CALLS
    for package in packages.split()
    for name in names.split()
}
# No method among these makes a label out of a cell.
_KEEP_LABELS = """astype assign cast collect convert_dtypes copy df drop drop_duplicates drop_nulls dropna
    fetch_df fetchdf fill_null fillna filter head lazy limit pl query rename reset_index sample select
    set_index sort sort_index sort_values tail to_df to_pandas unique with_columns"""
KEEP_LABELS = frozenset(_KEEP_LABELS.split())


def reading_by(module: str, name: str) -> Reading | None:
    """`name` is that of a function, a class or a method in the module."""
    return _READINGS.get((module.partition(".")[0].lstrip("_"), name))
