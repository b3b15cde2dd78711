"""PyArrow: its readers."""

from __future__ import annotations

from livetype.plugins.data_files import Reader
from livetype.plugins.frames import WithTables

PLUGIN = WithTables(
    "pyarrow",
    {
        **dict.fromkeys(("read_csv", "read_json"), Reader("head", "Table")),
        "read_table": Reader("ends", "Table"),
        "read_feather": Reader("ends", ""),
    },
)
