"""Lists of names, written as plain text."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Iterable
from typing import Any


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def matcher(patterns: Iterable[str]) -> Callable[[str], Any]:
    """A test of whether a name matches any of these `fnmatch` patterns."""
    return re.compile("|".join(map(fnmatch.translate, sorted(patterns)))).match
