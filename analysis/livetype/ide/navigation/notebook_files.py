"""Where the code of a closed notebook lies in its JSON, which is all that an editor can show or change."""

from __future__ import annotations

import json
import json.scanner
import re
from bisect import bisect_right
from typing import Any

from livetype.syntax.notebooks import join_cells, read_cells

# One character of a JSON string, as it is written.
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)


class _PlacedString(str):
    __slots__ = ("written",)
    written: tuple[int, int]


class NotebookFile:
    def __init__(self, text: str) -> None:
        """Raises ValueError if `text` is no notebook."""
        self.text = text
        code = read_cells(text)
        cells = _load_with_places(text)["cells"] if code else []
        self._pieces: list[tuple[int, _PlacedString]] = []
        for (number, _), offset in zip(code, join_cells(each for _, each in code)[1], strict=True):
            lines = cells[number - 1]["source"]
            for piece in lines if isinstance(lines, list) else [lines]:
                self._pieces.append((offset, piece))
                offset += len(piece)

    def offset(self, in_code: int) -> int | None:
        """None for an offset between cells."""
        index = bisect_right(self._pieces, in_code, key=lambda piece: piece[0]) - 1
        if index < 0:
            return None
        start, piece = self._pieces[index]
        places = [
            *(each.start() for each in _CHARACTER.finditer(self.text, *piece.written)),
            piece.written[1],
        ]
        return places[in_code - start] if in_code - start < len(places) else None

    @staticmethod
    def spelling(code: str) -> str:
        return json.dumps(code, ensure_ascii=False)[1:-1]


def _load_with_places(text: str) -> Any:
    decoder: Any = json.JSONDecoder()
    parse_string = decoder.parse_string

    def parse_placed(text: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = parse_string(text, start, strict)
        placed = _PlacedString(value)
        placed.written = start, end - 1
        return placed, end

    decoder.parse_string = parse_placed
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(text)
