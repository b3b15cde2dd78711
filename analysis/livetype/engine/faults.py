"""What becomes of a bug of ours: it costs one statement, and fails a test."""

from __future__ import annotations

import logging
import os

_log = logging.getLogger("livetype")


def contain(error: Exception, where: str) -> None:
    if isinstance(error, RecursionError):
        return  # Absurdly deep code, not a bug.
    if os.environ.get("LIVETYPE_RAISE"):
        raise error
    _log.error("could not analyse %s", where, exc_info=error)
