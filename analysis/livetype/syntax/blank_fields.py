"""The dictionary that a new node starts from."""

from __future__ import annotations

from functools import cache
from typing import Any

import gast

# CPython gives a class's instances the smallest shared-key dictionaries once it has seen this many.
_INSTANCES_TO_SETTLE = 30


@cache
def blank_fields(kind: type[gast.AST]) -> dict[str, Any]:
    """A dictionary whose copies share their keys, which halves the size of a node."""
    holder_class = type("Fields", (), {})
    for _ in range(_INSTANCES_TO_SETTLE):
        holder = holder_class()
        for name in (*kind._fields, "chunk", "start", "end"):
            setattr(holder, name, None)
    fields: dict[str, Any] = vars(holder)
    return fields
