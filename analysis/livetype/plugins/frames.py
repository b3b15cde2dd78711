"""What the plugins of the libraries of tables and plots have in common."""

from __future__ import annotations

from collections.abc import Mapping

from livetype.interp.hooks import Names, Plugin, Slot, ValueOf
from livetype.interp.interpreter import Interpreter
from livetype.plugins import columns, data_files
from livetype.plugins.data_files import Reader


class WithTables(Plugin):
    computes = True

    def __init__(self, package: str = "", readers: Mapping[str, Reader] | None = None) -> None:
        self._readers = readers or {}
        data_files.register(package, self._readers)

    def names_at(self, cx: Interpreter, slot: Slot, typed: str, value_of: ValueOf) -> Names:
        files = data_files.file_names(cx, slot, typed, self._readers)
        return files or columns.column_names(cx, slot, typed, value_of)
