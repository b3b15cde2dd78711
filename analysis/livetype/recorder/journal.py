"""Append to a recording. Nothing is buffered or held open, so a kill or a fork loses nothing."""

from __future__ import annotations

import json
import os
from os import access, close, utime, write  # Bound now, since the program's tests may replace them.
from os import open as open_file
from time import time

from .layout import HEADER

_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Journal:
    def __init__(self, folder: str) -> None:
        self._prefix = os.path.join(folder, "")
        with open(self._prefix + HEADER, encoding="utf-8") as stream:
            self._header = stream.read()
        header = json.loads(self._header)
        self.root: str = header["root"]
        self.keeps_names = header.get("keep_names") is True
        self._begun = os.stat(self._prefix + HEADER).st_mtime
        self.clearings = 0

    def elapsed(self) -> int:
        return max(0, int(time() - self._begun))

    def has(self, name: str) -> bool:
        return access(self._prefix + name, os.F_OK)

    def append(self, name: str, line: str) -> None:
        """One write, so that the lines of several processes do not mix."""
        try:
            file = open_file(self._prefix + name, _APPEND, 0o600)
        except FileNotFoundError:  # It was cleared while a kernel, say, goes on.
            os.mkdir(self._prefix, 0o700)
            self.clearings += 1
            self.append(HEADER, self._header)
            file = open_file(self._prefix + name, _APPEND, 0o600)
        try:
            write(file, f"{line}\n".encode())
        finally:
            close(file)
        utime(self._prefix)  # So that an editor need watch only the folder.
