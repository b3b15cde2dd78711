"""The part of a data file that tells its schema. The cost is bounded, whatever the file holds."""

from __future__ import annotations

import bz2
import contextlib
import gzip
import itertools
import json
import lzma
import os
import sqlite3
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from livetype.project.folders import EXCERPT_EVENT

LISTING = "listing"
HEAD_BYTES = 128 << 10  # About a thousand rows, or the header of a table ten thousand columns wide.
MAX_WHOLE_BYTES = 2 << 20  # Of a file or a footer that is no use in part. More would not be parsed in time.
MAX_CONFIG_BYTES = 256 << 10
MAX_CONFIG_FILES = 200
MAX_ENTRIES = 2000  # Of a folder, and tables of a database.
_OPENERS: dict[str, Callable[[Path], Any]] = {"gzip": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip", ".zst": "zstd", ".tar": "tar"}
_FOOTER_MARKS = (b"PAR1", b"ARROW1")  # Each follows the length of its footer.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    sqlite3.Error,
)


class Unreadable(Exception):
    """Says why, in words that hold nothing from the file."""


class Excerpt(NamedTuple):
    data: bytes
    is_whole: bool = True
    watched: tuple[Path, ...] = ()  # Other files and folders that it rests on.


def read(path: Path, form: str) -> Excerpt:
    """`form` is one of `FORMS`; or `head` or `text`, which may be followed by a colon and a compression."""
    sys.audit(EXCERPT_EVENT, path, form)
    form, _, compression = form.partition(":")
    if not (os.path.isdir(path) if form == "configs" else os.path.isfile(path)):
        raise Unreadable("it is not a regular file")
    try:
        if form in ("head", "text"):
            with _decompressed(path, compression or _COMPRESSIONS.get(path.suffix.lower(), "")) as stream:
                return _head(stream) if form == "head" else _all_of(stream, MAX_WHOLE_BYTES)
        return FORMS[form](path)
    except _DAMAGE as error:
        raise Unreadable(f"reading it raised {type(error).__name__}") from None


@contextlib.contextmanager
def _decompressed(path: Path, compression: str) -> Iterator[IO[bytes]]:
    if compression == "zip":
        with zipfile.ZipFile(path) as archive:
            if len(archive.namelist()) != 1:
                raise Unreadable("it does not hold exactly one file")
            with _member(archive, archive.infolist()[0]) as stream:
                yield stream
    elif ".tar" in path.suffixes or compression not in (*_OPENERS, "", "none"):
        raise Unreadable("its kind of compression is not supported")
    else:
        with _OPENERS[compression](path) if compression in _OPENERS else path.open("rb") as stream:
            yield stream


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """For other methods, `zipfile` expands all that it reads at once."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("its kind of compression is not supported")
    return archive.open(member)


def _head(stream: IO[bytes]) -> Excerpt:
    data = stream.read(HEAD_BYTES + 1)
    return Excerpt(data[:HEAD_BYTES], len(data) <= HEAD_BYTES)


def _all_of(stream: IO[bytes], limit: int) -> Excerpt:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise Unreadable(f"it must be read whole, and is larger than {limit >> 10} KB")
    return Excerpt(data)


def _whole(path: Path, limit: int = MAX_WHOLE_BYTES) -> Excerpt:
    with path.open("rb") as stream:
        return _all_of(stream, limit)


def _ends(path: Path) -> Excerpt:
    """The first bytes and the footer of a Parquet or Arrow file."""
    with path.open("rb") as stream:
        start = stream.read(8)
        mark = next((each for each in _FOOTER_MARKS if start.startswith(each)), None)
        if mark is None:
            raise Unreadable("it is not a Parquet or Arrow file")
        stream.seek(-4 - len(mark), os.SEEK_END)
        length = int.from_bytes(stream.read(4), "little")
        if length > MAX_WHOLE_BYTES:
            raise Unreadable("its footer is damaged or too large")
        stream.seek(-length - 4 - len(mark), os.SEEK_END)
        return Excerpt(start + stream.read(), is_whole=False)


def _array_header(stream: IO[bytes]) -> str:
    start = stream.read(8)
    if not start.startswith(b"\x93NUMPY") or len(start) < 8:
        raise Unreadable("it is not an array file")
    length = stream.read(2 if start[6] == 1 else 4)
    return (start + length + stream.read(min(int.from_bytes(length, "little"), HEAD_BYTES))).decode("latin-1")


def _arrays(path: Path) -> Excerpt:
    """JSON: the header of each array in an archive by its name, or that of a lone array."""
    if not zipfile.is_zipfile(path):
        with path.open("rb") as stream:
            return Excerpt(json.dumps(_array_header(stream)).encode())
    headers = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist()[:MAX_CONFIG_FILES]:
            with _member(archive, member) as stream:
                headers[member.filename.removesuffix(".npy")] = _array_header(stream)
    return Excerpt(json.dumps(headers).encode())


def _database(path: Path) -> Excerpt:
    """JSON: each table's columns, with their declared types. Opened so, it takes no lock."""
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
        tables = {}
        for (name,) in database.execute(listed).fetchmany(MAX_ENTRIES):
            with contextlib.suppress(sqlite3.OperationalError):  # It needs an extension.
                columns = database.execute(
                    "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", (name,)
                )
                tables[name] = columns.fetchall()
    return Excerpt(json.dumps(tables).encode())


def _configs(folder: Path) -> Excerpt:
    """JSON: the text of each YAML file beneath a folder, by its path from there. Follows no link."""
    texts, watched, room = {}, [], MAX_WHOLE_BYTES
    for place, _, names in itertools.islice(os.walk(folder), MAX_CONFIG_FILES):
        watched.append(Path(place))
        for path in (Path(place, name) for name in sorted(names) if name.endswith((".yaml", ".yml"))):
            if path.is_file() and not path.is_symlink():
                watched.append(path)
                data = _whole(path, MAX_CONFIG_BYTES).data
                texts[path.relative_to(folder).as_posix()] = data.decode("latin-1")
                room -= len(data)
            if room < 0 or len(texts) > MAX_CONFIG_FILES:
                raise Unreadable("it holds too many configurations")
    return Excerpt(json.dumps(texts, sort_keys=True).encode(), True, tuple(watched))


FORMS: dict[str, Callable[[Path], Excerpt]] = {
    "whole": _whole,
    "config": lambda path: _whole(path, MAX_CONFIG_BYTES),
    "ends": _ends,
    "arrays": _arrays,
    "database": _database,
    "configs": _configs,
}


def entries(folder: Path) -> list[str]:
    sys.audit(EXCERPT_EVENT, folder, LISTING)
    try:
        with os.scandir(folder) as listed:
            shown = (each for each in itertools.islice(listed, MAX_ENTRIES) if not each.name.startswith("."))
            return sorted(each.name + "/" * each.is_dir() for each in shown)
    except (OSError, ValueError):
        return []
