"""Which code is the project's own, and the syntax of each such file or notebook cell."""

from __future__ import annotations

import ast
import linecache
import os
import re
import sys
import tokenize
import warnings
from os.path import normcase, realpath
from types import CodeType, FrameType
from typing import Any

from .layout import ANY_NOTEBOOK, digest
from .places import DEFINITIONS, blocks_of, kind_of
from .plans import Plan

_INSTALL_FOLDERS = ("site-packages", "dist-packages", "node_modules")
# Beyond this a file is generated data, and parsing it again would hold the program up.
_MAX_SOURCE_SIZE = 2 * 1024 * 1024
_PARSED_AS = "<livetype>"
# The program's own parse has given its warnings. `catch_warnings` would make others show twice.
_SILENCE = ("ignore", None, Warning, re.compile(_PARSED_AS), 0)


class ParsedSource:
    def __init__(self, file: str, text: str, *, is_cell: bool = False) -> None:
        self.file, self.is_cell = file, is_cell
        self.text, self.digest = text, digest(text)
        self.runs = 0  # How often a cell has been run again.
        self._lines = text.encode("utf-8", "surrogatepass").split(b"\n")
        self.tree = _parse(text)
        self._definitions: dict[tuple[int, str], tuple[str, Any]] = {}
        self._plans: dict[Any, Plan] = {}
        self._index(self.tree.body, "")

    def plan_for(self, code: CodeType) -> Plan | None:
        if code.co_name == "<module>" or code.co_name.startswith("<cell line"):
            found = "", self.tree
        elif (code.co_firstlineno, code.co_name) in self._definitions:
            found = self._definitions[code.co_firstlineno, code.co_name]
        else:
            return None
        scope, node = found
        if node not in self._plans:
            self._plans[node] = Plan(scope, node, self.text_of)
        return self._plans[node]

    def text_of(self, node: Any) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        return b"\n".join(lines)[node.col_offset :].decode("utf-8", "surrogatepass")

    def start_afresh(self) -> None:
        self._plans.clear()
        self.runs += 1

    def _index(self, block: list[Any], scope: str) -> None:
        for statement in block:
            inner = scope
            if kind_of(statement) in DEFINITIONS:
                inner = f"{scope}.{statement.name}" if scope else statement.name
                for first in (statement, *statement.decorator_list[:1]):
                    self._definitions[first.lineno, statement.name] = inner, statement
            if hasattr(statement, "body") or hasattr(statement, "cases"):
                for each in blocks_of(statement):
                    self._index(each, inner)


class OwnCode:
    def __init__(self, root: str) -> None:
        self.foreign: set[str] = set()  # The `co_filename`s that hold none of it.
        self._root = os.path.join(root, "")
        self._first_folder = os.getcwd()  # A kernel starts in its notebook's.
        prefixes = {os.path.join(realpath(each), "") for each in (sys.prefix, sys.base_prefix)}
        self._installed = tuple(each for each in prefixes if not self._root.startswith(each))
        self._files: dict[str, str | None] = {}
        self._sources: dict[str, ParsedSource] = {}
        self._cell_number = 0

    def file_of(self, filename: str) -> str | None:
        """Its path from the root, if it is one of the project's own."""
        if filename not in self._files:
            self._files[filename] = self._relative(filename)
        return self._files[filename]

    def known(self, filename: str) -> ParsedSource | None:
        return self._sources.get(filename)

    def source_of(self, frame: FrameType) -> ParsedSource | None:
        filename = frame.f_code.co_filename
        source = self._sources.get(filename)
        if source and source.is_cell:
            self._notice_cell(source, frame)
        elif source is None or frame.f_code.co_name == "<module>":  # A reload may follow an edit.
            self.foreign.add(filename)  # It stays there if it cannot be read.
            source = self._read_cell(frame) or self._read_file(filename)
            if source:
                self._sources[filename] = source
                self.foreign.discard(filename)
        return source

    def _relative(self, filename: str) -> str | None:
        if filename.startswith(("<", *self._installed)) or any(each in filename for each in _INSTALL_FOLDERS):
            return None
        path = realpath(filename)
        if not normcase(path).startswith(normcase(self._root)) or path.startswith(self._installed):
            return None
        return path[len(self._root) :].replace(os.sep, "/")

    def _read_file(self, filename: str) -> ParsedSource | None:
        file = self.file_of(filename) if filename.endswith((".py", ".pyw")) else None
        if file is None or not os.path.isfile(filename):
            return None
        with tokenize.open(filename) as stream:
            text = stream.read(_MAX_SOURCE_SIZE + 1)
        known = self._sources.get(filename)
        if known and known.text == text:
            return known
        return ParsedSource(file, text) if len(text) <= _MAX_SOURCE_SIZE else None

    def _read_cell(self, frame: FrameType) -> ParsedSource | None:
        names = frame.f_globals
        entry: Any = linecache.cache.get(frame.f_code.co_filename, ())
        if "_ih" not in names or "get_ipython" not in names or len(entry) != 4 or entry[1] is not None:
            return None
        told = names.get("__vsc_ipynb_file__") or names.get("__session__") or ""
        name = os.path.basename(told) if told.endswith(".ipynb") else ANY_NOTEBOOK
        file = self.file_of(told if os.path.isabs(told) and name != ANY_NOTEBOOK else self._beside(name))
        self._cell_number = len(names["_ih"])
        return ParsedSource(file, "".join(entry[2]), is_cell=True) if file else None

    def _beside(self, name: str) -> str:
        return os.path.join(self._first_folder, name)

    def _notice_cell(self, source: ParsedSource, frame: FrameType) -> None:
        """A cell that is run again may well hold other data."""
        number = len(frame.f_globals.get("_ih", ()))
        if frame.f_code.co_name.startswith(("<module", "<cell")) and number != self._cell_number:
            self._cell_number = number
            source.start_afresh()


def _parse(text: str) -> ast.Module:
    filters: Any = warnings.filters
    filters.insert(0, _SILENCE)
    try:
        return ast.parse(text, _PARSED_AS)
    finally:
        filters.remove(_SILENCE)
