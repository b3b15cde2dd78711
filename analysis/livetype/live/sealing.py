"""Replies that may hold data are stored under a secret that only the data gives, and so go with it."""

from __future__ import annotations

import hashlib
from typing import NamedTuple


class Seal(NamedTuple):
    """For one question. With no secret, its reply is stored as it is."""

    question: str
    secret: bytes = b""

    @property
    def key(self) -> str:
        return self._stream("key", 16).hex() if self.secret else self.question

    def closed(self, reply: str) -> str:
        return self._masked(reply.encode()).hex() if self.secret else reply

    def opened(self, stored: str) -> str:
        return self._masked(bytes.fromhex(stored)).decode() if self.secret else stored

    def _masked(self, data: bytes) -> bytes:
        mask = self._stream("reply", len(data))
        return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))

    def _stream(self, purpose: str, length: int) -> bytes:
        return hashlib.shake_256(self.secret + f"{purpose} {self.question}".encode()).digest(length)
