"""Hand Python's parser an edited copy of some text, and map its positions back to the real text."""

from __future__ import annotations

import ast
import re
import sys
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

from livetype.syntax.parsing import SyntaxProblem
from livetype.text.buffer import line_starts

_FILENAME = "<livetype>"
_OUR_MODULE = re.compile(_FILENAME)

_UNPARSABLE_CHARACTER = re.compile("[\0\ud800-\udfff]")
_LONE_RETURN = re.compile(r"\r(?!\n)")
_LIMIT_MESSAGES = ("too many nested", "too many levels", "too complex")
_LINE_NUMBER = re.compile(r" \(detected at line \d+\)| on line \d+")

Locate = Callable[[int, int], int]  # From the parser's line and UTF-8 column, to a real offset.


class TooComplex(Exception):
    """The code may be valid, but it is beyond the parser's limits."""


class Patch(NamedTuple):
    start: int
    end: int
    new: str


def parse_text(code: str, version: tuple[int, int] | None = None) -> ast.Module:
    """Raises SyntaxError or TooComplex."""
    if version is not None and version >= sys.version_info[:2]:
        version = None
    # A bad escape in the code that we read is no warning of this process's, and must never become an error.
    if not warnings.filters or warnings.filters[0][3] != _OUR_MODULE:
        warnings.filterwarnings("ignore", module=_FILENAME)
    try:
        return ast.parse(code, _FILENAME, feature_version=version and max(version, (3, 8)))
    except (RecursionError, MemoryError) as error:
        raise TooComplex from error
    except SyntaxError as error:
        if any(words in error.msg for words in _LIMIT_MESSAGES):
            raise TooComplex from error
        raise
    except ValueError as error:
        raise SyntaxError(str(error)) from error


class Draft:
    """`text[start:end]` with `edits` made, between `before` and `after`."""

    def __init__(
        self, text: str, start: int, end: int, edits: Iterable[Patch] = (), before: str = "", after: str = ""
    ) -> None:
        parts = [before]
        self._origins = [(start, start, False)]  # For each part: its real span, and whether it is a copy.
        for edit in sorted(edits, key=lambda each: each[:2]):
            if edit.start >= start:
                parts += text[start : edit.start], edit.new
                self._origins += (start, edit.start, True), (edit.start, edit.end, False)
                start = edit.end
        end = max(start, end)
        parts += text[start:end], after
        self._origins += (start, end, True), (end, end, False)
        self._part_starts = [0, *accumulate(map(len, parts[:-1]))]
        self._is_plain_copy = len(parts) == 3 and not after
        self.code = _same_length_but_parsable("".join(parts))

    def real_start(self, index: int) -> int:
        part = bisect_right(self._part_starts, index) - 1
        start, _, is_copy = self._origins[part]
        return start + index - self._part_starts[part] if is_copy else start

    def real_end(self, index: int) -> int:
        part = max(0, bisect_right(self._part_starts, index - 1) - 1)
        start, end, is_copy = self._origins[part]
        return min(end, start + index - self._part_starts[part]) if is_copy else end

    def locators(self) -> tuple[Locate, Locate]:
        """How to find the real start of a node, and its real end."""
        code = self.code
        starts = [0, *line_starts(code), len(code)]
        if self._is_plain_copy and code.isascii():
            shift = self._origins[1][0] - self._part_starts[1]
            shifted = [each + shift for each in starts]

            def directly(line: int, column: int) -> int:
                return shifted[line] + column

            return directly, directly

        tables: dict[int, list[int] | None] = {}

        def index(line: int, column: int) -> int:
            if line not in tables:
                content = code[starts[line] : starts[line + 1]]
                tables[line] = None if content.isascii() else [*accumulate(len(c.encode()) for c in content)]
            table = tables[line]
            return starts[line] + (column if table is None else bisect_right(table, column))

        return (
            lambda line, column: self.real_start(index(line, column)),
            lambda line, column: self.real_end(index(line, column)),
        )

    def problem(self, error: SyntaxError) -> SyntaxProblem:
        starts = line_starts(self.code)

        def index(line: int | None, column: int | None) -> int:
            line_start = starts[max(0, min((line or 1), len(starts)) - 1)]
            return min(len(self.code), line_start + max(0, (column or 1) - 1))

        start = self.real_start(index(error.lineno, error.offset))
        end = self.real_end(index(error.end_lineno, error.end_offset))
        return SyntaxProblem(start, max(start, end), _LINE_NUMBER.sub("", error.msg))


def _same_length_but_parsable(code: str) -> str:
    if "\r" in code:
        code = _LONE_RETURN.sub("\n", code)
    if "\0" in code or not code.isascii():
        code = _UNPARSABLE_CHARACTER.sub("\ufffd", code)
    return code
