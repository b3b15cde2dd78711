"""A SQLite database in memory, with the tables of a user's and one made-up row in each."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from livetype.worker.rehearsal.tables import MARK

_RECURSIVE = 33  # SQLite's code for a recursive query, which Python names only from 3.11.


@contextlib.contextmanager
def empty_database(schema: bytes) -> Iterator[Any]:
    """`schema` is JSON: for each table, its columns and their declared types. It can only be queried."""
    import sqlite3

    allowed = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, _RECURSIVE)
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        for table, columns in json.loads(schema).items():
            names = ", ".join(_quoted(name) for name, _ in columns)
            connection.execute(f"CREATE TABLE {_quoted(table)} ({names})")
            row = [_sample(declared.upper()) for _, declared in columns]
            connection.execute(f"INSERT INTO {_quoted(table)} VALUES ({', '.join('?' * len(row))})", row)
        connection.commit()
        connection.set_authorizer(lambda action, *_: 0 if action in allowed else sqlite3.SQLITE_DENY)
        yield connection


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _sample(declared: str) -> object:
    """By SQLite's rules for the affinity of a column."""
    if "INT" in declared or "BOOL" in declared:
        return 1
    if any(each in declared for each in ("REAL", "FLOA", "DOUB", "NUMERIC", "DECIMAL")):
        return 0.5
    return None if not declared else b"" if "BLOB" in declared else MARK
