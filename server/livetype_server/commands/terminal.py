"""How commands word and print things. Colour and a progress line appear on a terminal only."""

from __future__ import annotations

import os
import re
import shutil
import sys
import threading
from pathlib import Path
from typing import TextIO

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "cyan": "36"}
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def styled(text: str, style: str) -> str:
    """For standard output."""
    if not text or not is_terminal(sys.stdout) or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"


def printable(text: str) -> str:
    """One line, of the same length, with nothing that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def shown(path: Path) -> str:
    """Relative to the current folder, if it lies there."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def reason(error: Exception) -> str:
    return (isinstance(error, OSError) and error.strerror) or str(error)


class Console:
    """Notices and progress go to standard error, the progress line last. Any thread may call it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._task = ""
        self._loading: list[str] = []
        self.notices: list[str] = []

    def print(self, text: str) -> None:
        with self._lock:
            self._draw("")
            print(text, flush=True)
            self._redraw()

    def notice(self, message: str) -> None:
        with self._lock:
            if message not in self.notices:
                self.notices.append(message)
                self._draw("")
                print(f"livetype: {message}", file=sys.stderr)
                self._redraw()

    def working_on(self, task: str) -> None:
        """An empty task takes the line away."""
        with self._lock:
            self._task = task
            self._redraw()

    def loading(self, package: str, started: bool) -> None:
        with self._lock:
            self._loading = [each for each in self._loading if each != package] + [package] * started
            self._redraw()

    def _redraw(self) -> None:
        waiting = f" (loading {', '.join(self._loading)})" if self._loading and self._task else ""
        self._draw(self._task + waiting)

    def _draw(self, line: str) -> None:
        if is_terminal(sys.stderr):
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{printable(line)[:width]}", end="", file=sys.stderr, flush=True)
