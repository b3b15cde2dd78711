"""Tuples whose first items are known although their length is not, such as `(x, y) + tuple(parameters)`."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.interp import folding, heap
from livetype.interp.interpreter import Interpreter
from livetype.values.kinds import Detail, Instance, Value


class Prefix(Detail):
    first: tuple[Value, ...]
    rest: Value  # Any number of items like this follow.


def of(value: Value) -> Prefix | None:
    return value.detail if isinstance(value, Instance) and isinstance(value.detail, Prefix) else None


def new_tuple(cx: Interpreter, first: Sequence[Value], rest: Value) -> Instance:
    whole = heap.new_sequence(cx, cx.builtin("tuple").cls, [*first, rest], exact=False)
    return Instance(whole.cls, whole.args, Prefix(tuple(first), rest)) if first else whole


def item(cx: Interpreter, owner: Value, index: Value) -> Value | None:
    """None unless the index counts from the start."""
    known = of(owner)
    place = folding.python_value(cx, index) if known else None
    if known is None or not isinstance(place, int | slice):
        return None
    if isinstance(place, int):
        return None if place < 0 else known.first[place] if place < len(known.first) else known.rest
    start, stop = place.start or 0, place.stop
    if place.step is not None or not isinstance(start, int) or start < 0:
        return None
    if stop is None:
        return new_tuple(cx, known.first[start:], known.rest)
    is_within = isinstance(stop, int) and 0 <= stop <= len(known.first)
    return heap.new_tuple(cx, known.first[start:stop]) if is_within else None
