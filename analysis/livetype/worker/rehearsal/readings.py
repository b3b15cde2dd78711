"""What a library's `parse_file` is given, and what it may answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

# A head may end inside a quoted cell, which can span this many lines.
_MAX_CUTS = 24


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
        error: Exception = ValueError()
        for data in [self.data] if self.is_whole else self._cuts():
            try:
                return read(data)
            except Exception as raised:  # Library code.
                error = raised
        raise error

    def _cuts(self) -> Iterator[bytes]:
        end = len(self.data)
        for _ in range(_MAX_CUTS):
            end = max(self.data.rfind(b"\n", 0, end), self.data.rfind(b"\r", 0, end))
            if end < 0:
                return
            # In a wide encoding the zeros that follow are part of the line's end.
            yield self.data[: end + 2 if self.data[end + 1 : end + 2] == b"\0" else end + 1]


class Schema(NamedTuple):
    table: Any
    is_complete: bool = True  # The rest of the file can add no column.


class Unresolved:
    """Stands for a value of a configuration that only the user's run can work out."""
