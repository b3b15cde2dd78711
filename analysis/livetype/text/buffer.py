"""An editable text, and the mapping between its offsets and an editor's lines and columns."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

# Not str.splitlines: a form feed or U+2028 ends no line, for Python or for an editor.
_LINE_BREAK = re.compile(r"\r\n?|\n")


def line_starts(text: str) -> list[int]:
    """The offset at which each line starts."""
    return [0, *(match.end() for match in _LINE_BREAK.finditer(text))]


def line_start(text: str, offset: int) -> int:
    """The start of the line that holds `offset`."""
    after_feed = text.rfind("\n", 0, offset) + 1
    return max(after_feed, text.rfind("\r", after_feed, offset) + 1)


def line_end(text: str, offset: int) -> int:
    """The end of the line that holds `offset`, before its line break."""
    match = _LINE_BREAK.search(text, offset)
    return match.start() if match else len(text)


def line_break_of(text: str) -> str:
    """The kind that the text's first line ends with, or else LF."""
    match = _LINE_BREAK.search(text)
    return match[0] if match else "\n"


def width(text: str, encoding: str) -> int:
    """The length of `text` in code units of "utf-8", "utf-16" or "utf-32"."""
    if text.isascii() or encoding == "utf-32":
        return len(text)
    if encoding == "utf-8":
        return len(text.encode("utf-8", "surrogatepass"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def index_of_column(line: str, column: int, encoding: str) -> int:
    """The index at a column. Past the end is the end; inside a character is that character."""
    if line.isascii() or encoding == "utf-32":
        return min(column, len(line))
    return bisect_right(range(len(line) + 1), column, key=lambda index: width(line[:index], encoding)) - 1


class Buffer:
    """Lines and columns count from 0. Whatever is out of range is clamped."""

    __slots__ = ("_starts", "text")

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._starts: list[int] | None = None

    def replace(self, start: int, end: int, new: str) -> None:
        start = max(0, min(start, len(self.text)))
        end = max(start, min(end, len(self.text)))
        self.text = text = "".join((self.text[:start], new, self.text[end:]))
        if (starts := self._starts) is None:
            return
        # Look one character beyond each side: the edit may join or part a CR and an LF.
        growth = len(new) - (end - start)
        first, last = max(1, bisect_left(starts, start)), bisect_right(starts, end + 1)
        limit = end + growth + 1
        near = (match.end() for match in _LINE_BREAK.finditer(text, max(0, start - 1), limit + 1))
        starts[first:] = [each for each in near if each <= limit] + [each + growth for each in starts[last:]]

    def offset(self, line: int, column: int, encoding: str = "utf-16") -> int:
        starts = self._line_starts()
        if line < 0:
            return 0
        if line >= len(starts):
            return len(self.text)
        start = starts[line]
        content = self.text[start : line_end(self.text, start)]
        return start + index_of_column(content, max(0, column), encoding)

    def position(self, offset: int, encoding: str = "utf-16") -> tuple[int, int]:
        starts = self._line_starts()
        offset = max(0, min(offset, len(self.text)))
        line = bisect_right(starts, offset) - 1
        return line, width(self.text[starts[line] : offset].rstrip("\r"), encoding)

    def _line_starts(self) -> list[int]:
        if self._starts is None:
            self._starts = line_starts(self.text)
        return self._starts


def with_line_feeds(text: str) -> str:
    """For regular expressions, to which a CR does not end a line. Offsets stay as they are."""
    return text.replace("\r", "\n")
