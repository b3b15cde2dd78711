"""Polars: its readers, eager and lazy."""

from __future__ import annotations

from livetype.plugins.data_files import Reader
from livetype.plugins.frames import WithTables

_FORMS = {"csv": "head", "ndjson": "head", "parquet": "ends", "ipc": "ends"}

PLUGIN = WithTables(
    "polars",
    {
        **{f"read_{name}": Reader(form) for name, form in _FORMS.items()},
        **{f"scan_{name}": Reader(form, "LazyFrame") for name, form in _FORMS.items()},
        "read_json": Reader("text"),
        "read_excel": Reader("whole"),
    },
)
PLUGIN.plain_attributes = ("polars:DataFrame", "polars:LazyFrame", "polars:Series", "polars:Expr")
