"""Replies on disk, in SQLite. Never raises and never waits: a store in trouble is only slower."""

from __future__ import annotations

import contextlib
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Callable
from pathlib import Path

from livetype.live import cache

# Some hundred thousand replies. When it is reached, the older half goes.
MAX_STORE_BYTES = 128 << 20
# Replies come in bursts; this gathers one into a single transaction.
_GATHER_SECONDS = 0.25
# Another server holds the lock only for its own short transaction.
_LOCK_WAIT_SECONDS = 0.5
# While the store cannot be written, this many replies wait for another try.
_MAX_UNWRITTEN = 10_000
_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class ReplyStore:
    """`get` is for one thread at a time. `put` returns at once, and a thread of the store's writes."""

    def __init__(self, folder: Path, on_trouble: Callable[[str], None], cap: int = MAX_STORE_BYTES) -> None:
        self._folder = folder
        self._path = folder / "replies.sqlite"
        self._on_trouble = on_trouble
        self._cap = cap
        self._reader: sqlite3.Connection | None = None
        self._reading = threading.Lock()
        self._changed = threading.Condition()
        self._unwritten: dict[str, str] = {}
        self._is_due = False
        self._is_closed = False
        self._is_damaged = False
        self._writer: threading.Thread | None = None

    def get(self, key: str) -> str | None:
        if (reply := self._unwritten.get(key)) is not None:
            return reply
        with self._reading:
            try:
                if self._reader is None:
                    if self._is_closed or self._is_damaged or not self._path.exists():
                        return None
                    self._reader = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
                    with contextlib.suppress(OSError):
                        cache.claim(self._folder)
                row = self._reader.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
                return None if row is None else zlib.decompress(row[0]).decode()
            except sqlite3.Error as error:
                self._is_damaged = _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
                self._close_reader()
            except (OSError, zlib.error, TypeError):  # The fresh reply will replace a bad row.
                pass
        return None

    def put(self, key: str, reply: str) -> None:
        with self._changed:
            if self._is_closed:
                return
            if len(self._unwritten) < _MAX_UNWRITTEN:  # A reply that is dropped still prompts another try.
                self._unwritten[key] = reply
            if self._writer is None:
                self._writer = threading.Thread(target=self._keep_writing, name="livetype-store", daemon=True)
                self._writer.start()
            if not self._is_due:
                self._is_due = True
                self._changed.notify()

    def close(self) -> None:
        """Write what is left."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        if self._writer is not None:
            self._writer.join()
        with self._reading:
            self._close_reader()

    def _close_reader(self) -> None:
        if self._reader is not None:
            self._reader.close()
            self._reader = None

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            with self._changed:
                self._changed.wait_for(lambda: self._is_due or self._is_closed)
                self._changed.wait_for(lambda: self._is_closed, _GATHER_SECONDS)
                batch, self._is_due, is_last = dict(self._unwritten), False, self._is_closed
            if batch and self._write(batch):
                with self._changed:
                    for key in batch:
                        del self._unwritten[key]

    def _write(self, batch: dict[str, str]) -> bool:
        rows = [(key, zlib.compress(reply.encode(), 1)) for key, reply in batch.items()]
        for may_retry in (True, False):
            try:
                if self._is_damaged:
                    with self._reading:
                        self._close_reader()
                        shutil.rmtree(self._folder, ignore_errors=True)
                        self._is_damaged = False
                self._insert(rows)
                return True
            except (sqlite3.Error, OSError) as error:
                if _code(error) in _BUSY:
                    break
                if not may_retry or _code(error) not in _DAMAGED:
                    self._on_trouble(str(error))
                    break
                self._is_damaged = True
        return False

    def _insert(self, rows: list[tuple[str, bytes]]) -> None:
        # A connection for each batch, so that a cache that was cleared meanwhile is simply made again.
        if not self._path.exists():
            with self._reading:
                self._close_reader()
        cache.claim(self._folder)
        cache.touch(self._path)  # SQLite gives its other files the same permissions.
        with contextlib.closing(sqlite3.connect(self._path, timeout=_LOCK_WAIT_SECONDS)) as database:
            database.execute("PRAGMA synchronous = OFF")  # What a power cut damages is asked again.
            database.execute("PRAGMA journal_mode = WAL")
            with database:
                database.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply BLOB)")
                database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)
                pages, free, page_size = (
                    database.execute(f"PRAGMA {name}").fetchone()[0]
                    for name in ("page_count", "freelist_count", "page_size")
                )
                if (pages - free) * page_size > self._cap:
                    middle = "SELECT (min(rowid) + max(rowid)) / 2 FROM replies"
                    database.execute(f"DELETE FROM replies WHERE rowid <= ({middle})")


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
