"""Patterns in .gitignore's syntax. A bad one costs only itself, as it does in git."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_REMEMBERED_LISTS = 64  # Each project has one in its settings, and a few in its .gitignore files.


class Patterns(NamedTuple):
    spec: GitIgnoreSpec
    bad: tuple[str, ...]  # The lines that were left out.


@lru_cache(_REMEMBERED_LISTS)
def read_patterns(lines: tuple[str, ...]) -> Patterns:
    from pathspec import GitIgnoreSpec  # Slow to import, and not needed for a first answer.

    bad = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            bad.append(line)
    return Patterns(GitIgnoreSpec.from_lines(line for line in lines if line not in bad), tuple(bad))
