"""The line on which suggestions or signature help are open. Its errors wait, since it is half written.

No message says that such a list has closed, so that is told from what the editor does next.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lsprotocol import types

from livetype_server.lsp.documents import Part
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.view import View

# Long enough to read through a list. One that is dismissed with no other key goes unnoticed until then.
OPEN_SECONDS = 20.0
_WORD = re.compile(r"\w*")


class _Popup(NamedTuple):
    part: Part
    line: int
    before: str  # The text up to the cursor.
    after: str

    @property
    def is_open(self) -> bool:
        """Typing on within the word only filters the list."""
        text = self.part.buffer.text
        typed = text[len(self.before) : len(text) - len(self.after)]
        return text == self.before + typed + self.after and _WORD.fullmatch(typed) is not None


class TypedLine:
    """Used on the analysis thread."""

    def __init__(self, scheduler: Scheduler, show_again: Callable[[], None]) -> None:
        self._scheduler, self._show_again = scheduler, show_again
        self._popups: dict[str, _Popup] = {}  # By the method that opened each.
        self._has_withheld = False

    def opening(self, method: str, answer: Callable[[View, Any], object], view: View, params: Any) -> object:
        """Answers a request whose reply the editor shows at the cursor."""
        reply = answer(view, params)
        if isinstance(reply, dict) and any(map(reply.get, ("signatures", "items", "isIncomplete"))):
            part, text = view.part, view.part.buffer.text
            cursor = part.offset(params.position) - part.start
            self._popups[method] = _Popup(part, params.position.line, text[:cursor], text[cursor:])
            self._scheduler.debounce("popups", OPEN_SECONDS, Priority.IDLE, self.close)
        elif self._popups.pop(method, None) and not self._popups:
            self.close()
        return reply

    def moving(self, answer: Callable[[View, Any], object], view: View, params: Any) -> object:
        """Answers a request that editors make at each move of the cursor."""
        line = (getattr(params, "position", None) or params.range.start).line
        if any((each.part, each.line) != (view.part, line) for each in self._popups.values()):
            self.close()
        return answer(view, params)

    def close(self) -> None:
        self._popups = {}
        if self._has_withheld:
            self._has_withheld = False
            self._show_again()

    def without_its_errors(self, uri: str, found: list[types.Diagnostic]) -> list[types.Diagnostic]:
        lines = {each.line for each in self._popups.values() if each.part.uri == uri and each.is_open}
        kept = [
            each
            for each in found
            if each.severity == types.DiagnosticSeverity.Hint
            or not any(each.range.start.line <= line <= each.range.end.line for line in lines)
        ]
        self._has_withheld |= len(kept) < len(found)
        return kept
