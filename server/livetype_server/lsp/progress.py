"""Tell the editor how far some long work has come."""

from __future__ import annotations

import time
from concurrent.futures import Future
from typing import Any

from lsprotocol import types

from livetype_server.lsp.connection import REFUSED, Connection

# Work that is over sooner than this would only make the status bar flicker.
_SECONDS_BETWEEN_REPORTS = 0.2


class Progress:
    """Uses the token that the editor gave, or else asks it to accept `own_token`, or else says nothing."""

    def __init__(
        self, connection: Connection, title: str, given_token: int | str | None, own_token: str | None
    ) -> None:
        self._connection = connection
        self._title = title
        self._is_given = given_token is not None
        self._token = given_token if self._is_given else own_token
        self._accepted: Future[Any] | None = None
        self._next_report = time.monotonic() + (0 if self._is_given else _SECONDS_BETWEEN_REPORTS)
        self._percentage = 0

    def begin(self, **more: object) -> None:
        if self._token is None:
            return
        if self._is_given:
            self._accepted = Future()
            self._accepted.set_result(None)
        else:
            asked = types.WorkDoneProgressCreateParams(self._token)
            self._accepted = self._connection.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, asked)
        self._send(kind="begin", title=self._title, **more)

    def advance(self, done: int, total: int) -> None:
        """Cheap enough to call for each file."""
        if (now := time.monotonic()) < self._next_report:
            return
        self._next_report = now + _SECONDS_BETWEEN_REPORTS
        # Work that gave way starts again, but the protocol wants a figure that only rises.
        self._percentage = max(self._percentage, 100 * done // max(total, 1))
        state = {"message": f"{done:,} of {total:,} files", "percentage": self._percentage}
        self._send(kind="report", **state) if self._accepted else self.begin(**state)

    def end(self) -> None:
        self._send(kind="end")
        self._token = self._accepted = None

    def _send(self, **value: object) -> None:
        message: dict[str, object] = {"token": self._token, "value": value}

        def send(accepted: Future[Any]) -> None:
            if accepted.result() is not REFUSED:
                self._connection.send_plain(types.PROGRESS, message)

        if self._accepted:  # A token may be used only once the editor has accepted it. These run in order.
            self._accepted.add_done_callback(send)
