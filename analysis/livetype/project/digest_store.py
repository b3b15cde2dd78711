"""Keep the digests of libraries' files on disk, by content. Never raises: without them it is only slower."""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
import sys
import tempfile
import threading
import zlib
from functools import cache as once
from pathlib import Path
from typing import Any

import gast

from livetype import syntax, text
from livetype.live import cache
from livetype.syntax.digests import Digest

# A file's digest grows in bursts, one chunk at a time. This gathers a burst into one write.
_GATHER_SECONDS = 1.0
_CHECKSUM_BYTES = 4


class DigestStore:
    """`get` is for one thread. What its digests gain is written by another, and by `save`."""

    def __init__(self, cache_folder: Path) -> None:
        self._unit = cache_folder / cache.FACTS / f"syntax-{_code_version()}"
        self._folder = self._unit / "digests"  # Each start lists a unit's own entries, so they must be few.
        self._digests: dict[str, Digest] = {}
        self._unsaved: set[str] = set()
        self._timer: threading.Timer | None = None
        self._saving = threading.Lock()
        with contextlib.suppress(OSError):
            os.utime(self._unit)  # The units that were used longest ago are pruned first.

    def get(self, source_text: str) -> Digest:
        """An empty one, if none was kept or it is damaged."""
        name = hashlib.blake2b(source_text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()
        if name not in self._digests:
            self._digests[name] = Digest(lambda: self._note_growth(name), *self._read(name))
        return self._digests[name]

    def save(self) -> None:
        with self._saving:
            timer, self._timer = self._timer, None
            if timer is not None:
                timer.cancel()
            with contextlib.suppress(OSError):
                if self._unsaved:
                    cache.claim(self._unit)
                    cache.make_folder(self._folder)
                for _ in range(len(self._unsaved)):
                    self._write(self._unsaved.pop())

    def _note_growth(self, name: str) -> None:
        self._unsaved.add(name)
        if self._timer is None:
            timer = threading.Timer(_GATHER_SECONDS, self.save)
            timer.name, timer.daemon = "livetype-digests", True
            self._timer = timer
            timer.start()

    def _read(self, name: str) -> list[Any]:
        with contextlib.suppress(OSError):
            content = (self._folder / name).read_bytes()
            data = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == _checksum(name, data):  # marshal trusts what it is given.
                return list(marshal.loads(data))
        return []

    def _write(self, name: str) -> None:
        digest = self._digests[name]
        parts: list[dict[int, Any]] = [digest.blocks.copy(), digest.clauses.copy(), digest.chunks.copy()]
        for ours, theirs in zip(
            parts, self._read(name), strict=False
        ):  # Another process may have added some.
            ours.update(theirs)
        data = marshal.dumps(parts)
        descriptor, draft = tempfile.mkstemp(dir=self._folder)  # For its owner only.
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(name, data) + data)
            os.replace(draft, self._folder / name)
        except OSError:
            os.unlink(draft)
            raise


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)


@once
def _code_version() -> str:
    """Differs whenever the same text may give other nodes."""
    folders = (folder for package in (syntax, text, gast) for folder in package.__path__)
    files = [Path(__file__), *(file for folder in folders for file in sorted(Path(folder).glob("*.py")))]
    return cache.digest(sys.version, [zlib.crc32(file.read_bytes()) for file in files])
