"""Polars: its readers, eager and lazy, and the user's namespaces."""

from __future__ import annotations

from livetype.plugins import accessors
from livetype.plugins.data_files import Reader
from livetype.plugins.frames import WithTables
from livetype.plugins.registry import model

_CLASSES = ("DataFrame", "LazyFrame", "Series", "Expr")
_FORMS = {"csv": "head", "ndjson": "head", "parquet": "ends", "ipc": "ends"}


class Polars(accessors.WithAccessors, WithTables):
    plain_attributes = tuple(f"polars:{name}" for name in _CLASSES)


PLUGIN = Polars(
    "polars",
    {
        **{f"read_{name}": Reader(form) for name, form in _FORMS.items()},
        **{f"scan_{name}": Reader(form, "LazyFrame") for name, form in _FORMS.items()},
        "read_json": Reader("text"),
        "read_excel": Reader("whole"),
    },
)

for _name in _CLASSES:
    model(f"polars:register_{_name.lower()}_namespace")(accessors.registrar("polars", _name))
