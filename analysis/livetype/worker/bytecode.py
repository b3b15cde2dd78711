"""Use the environment's bytecode where it is fresh, and keep our own only for the rest.

Compiling TensorFlow takes five times as long as importing it, and many installers leave no
bytecode. `PYTHONPYCACHEPREFIX` would ignore what there is, so the choice is made for each file.
"""

from __future__ import annotations

import functools
import importlib
import os
import struct
import sys
from collections.abc import Iterable
from typing import Any

_HEADER = struct.Struct("<4sIII")  # Magic number, flags, the source's time, the source's size.


def keep_in(folder: str, edited: Iterable[str]) -> None:
    """What lies in `edited` gets none: an edit may keep the size and time by which bytecode is judged."""
    starts = tuple(os.path.join(each, "") for each in edited)
    machinery: Any = importlib._bootstrap_external
    beside_source = machinery.cache_from_source

    @functools.lru_cache(16)  # The import system asks several times for each module.
    def cache_from_source(path: str, *arguments: Any, **keywords: Any) -> str:
        if os.path.join(path, "").startswith(starts):
            raise NotImplementedError  # The import system then reads the source.
        usual: str = beside_source(path, *arguments, **keywords)
        if _is_fresh(usual, path):
            return usual
        parent = os.path.splitdrive(os.path.abspath(os.path.dirname(path)))[1].lstrip(os.sep)
        return os.path.join(folder, parent, os.path.basename(usual))

    machinery.cache_from_source = cache_from_source
    sys.dont_write_bytecode = False


def _is_fresh(bytecode: str, source: str) -> bool:
    try:
        with open(bytecode, "rb", buffering=0) as file:
            _, is_hashed, time, size = _HEADER.unpack(file.read(_HEADER.size))
        status = os.stat(source)
    except (OSError, struct.error):
        return False
    return bool(is_hashed) or (time, size) == (int(status.st_mtime) & 0xFFFFFFFF, status.st_size & 0xFFFFFFFF)
