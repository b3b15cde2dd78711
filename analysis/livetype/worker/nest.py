"""Sum up the nest predicates in a few words, for hover. Bounded, and consumes nothing."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from . import nest_predicates as predicates
from .nest_registry import is_kind
from .nest_structure import children

# Nobody reads a larger count, and the bound also ends the walk of a nest that holds itself.
MAX_COUNTED = 1000

# The first that holds wins: a dataset's iterator is also composite, and a parameter also a tensor.
_LABELS = (
    (predicates.is_owned_iterator, "iterator"),
    (predicates.is_resource_variable, "resource variable"),
    (predicates.is_variable, "variable"),
    (predicates.is_composite_tensor, "composite tensor"),
    (predicates.is_tensor, "tensor"),
    (lambda value: predicates.is_tensor_spec(value) or is_kind(value, "TypeSpec"), "type spec"),
    (predicates.is_mapping, "mapping"),
    (predicates.is_mapping_view, "mapping view"),
    (predicates.is_attrs, "attrs instance"),
    (lambda value: isinstance(value, Iterator) and not isinstance(value, io.IOBase), "iterator"),
)


def classify(value: object, *, lengths_known: bool = True) -> str:
    """Such as `mapping` or `namedtuple · 3 leaves`; empty if there is nothing to say.

    Without `lengths_known`, the lists and dicts inside `value` may have other lengths in a real run.
    """
    if predicates.is_namedtuple(value):
        count = _count_leaves(value, lengths_known)
        if count is None:
            return "namedtuple"
        return f"namedtuple · {count} {'leaf' if count == 1 else 'leaves'}"
    return next((label for holds, label in _LABELS if holds(value)), "")


def _count_leaves(value: object, lengths_known: bool) -> int | None:
    """None if there are too many, or if counting would run a container's own code."""
    leaves, steps = 0, 0
    waiting: list[Any] = [value]
    while waiting:
        item = waiting.pop()
        if not predicates.is_nested(item):
            leaves += 1
            continue
        if isinstance(item, tuple) or (lengths_known and type(item) in (list, dict)):
            steps += len(item)
            if steps > MAX_COUNTED:
                return None
            waiting.extend(item.values() if isinstance(item, dict) else item)
        elif predicates.is_attrs(item) and steps < MAX_COUNTED:
            steps += 1
            waiting.extend(children(item))
        else:
            return None
    return leaves
