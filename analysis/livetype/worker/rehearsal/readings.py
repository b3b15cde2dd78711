"""What a library's `parse_file` is given, and what it may answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

# A head may end inside a quoted cell, which can span this many lines.
_MAX_CUTS = 24


class UnreadableHead(Exception):
    """Says why, in words that hold nothing from the file."""


@dataclass(frozen=True)
class Reading:
    name: str  # Of the library's function.
    function: Callable[..., Any]
    data: bytes
    is_whole: bool
    args: tuple[Any, ...]  # Those after the file.
    kwargs: dict[str, Any]

    def by_lines(self, read: Callable[[bytes], Any]) -> Any:
        """What `read` makes of the longest run of whole lines that it accepts."""
        error: Exception = UnreadableHead(
            f"its header and first row are longer than {len(self.data) >> 10} KB"
        )
        for data in [self.data] if self.is_whole else self._cuts():
            try:
                return read(data)
            except EOFError:  # No row is whole.
                continue
            except Exception as raised:  # Library code.
                error = raised
        raise error

    def _cuts(self) -> Iterator[bytes]:
        end = len(self.data)
        for _ in range(_MAX_CUTS):
            end = max(self.data.rfind(b"\n", 0, end), self.data.rfind(b"\r", 0, end))
            if end < 0:
                return
            # In a wide encoding, the zeros that follow belong to the line's end or to the next letter.
            for stop in (end + 1, end + 2, end + 4):
                if not self.data[end + 1 : stop].strip(b"\0") and (
                    stop % 2 == 0 or b"\0" not in self.data[:4]
                ):
                    yield self.data[:stop]


class Schema(NamedTuple):
    table: Any
    is_complete: bool = True  # The rest of the file can add no column.


class Unresolved:
    """Stands for a value of a configuration that only the user's run can work out."""
