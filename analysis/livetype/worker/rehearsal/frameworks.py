"""What the adapters for torch, TensorFlow, Keras and JAX have in common."""

from __future__ import annotations

import dataclasses
import math
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from livetype.worker.rehearsal.adapter import (
    VERDICTS,
    Declined,
    Proceed,
    Rule,
    StandInRequest,
    Step,
    TensorView,
    adapter_for,
)
from livetype.worker.rehearsal.support import support_for

# Up to this many elements, computing for real is faster than any data-less mode, and its errors are
# the real ones. It is 128 kB of float32, so the thousands that a session caches still fit in memory.
SMALL = 2**15
# A longer list of Python numbers is data, and searching it for tensors would be wasted.
_MAX_SEARCHED_ITEMS = 4096

_PLAIN = (int, float, complex, str, bytes, slice, range, type, type(...), list)


def is_small(sizes: Iterable[Any]) -> bool:
    sizes = tuple(sizes)
    return all(type(size) is int for size in sizes) and math.prod(sizes) <= SMALL


def is_array(value: Any) -> bool:
    """Whether it is a NumPy array, without importing NumPy."""
    return type(value).__name__ == "ndarray" and type(value).__module__ == "numpy"


def is_plain(value: Any) -> bool:
    """Whether it is an option or an array, rather than an object with data of its own inside."""
    return value is None or isinstance(value, _PLAIN) or type(value).__module__ == "numpy"


def is_large_array(value: Any) -> bool:
    return is_array(value) and value.size > SMALL


def _is_container(value: Any) -> bool:
    if type(value) in (list, tuple):
        return len(value) <= _MAX_SEARCHED_ITEMS or not isinstance(value[0], (int, float, str))
    return type(value) is dict or (isinstance(value, tuple) and hasattr(value, "_make"))


def leaves(value: Any) -> Iterator[Any]:
    """All that is inside plain lists, tuples, namedtuples and dicts."""
    if _is_container(value):
        for item in value.values() if type(value) is dict else value:
            yield from leaves(item)
    else:
        yield value


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """A container in which nothing changes stays the same object."""
    if not _is_container(value):
        return function(value)
    old = list(value.values() if type(value) is dict else value)
    new = [map_leaves(function, item) for item in old]
    if all(a is b for a, b in zip(old, new)):
        return value
    if type(value) is dict:
        return dict(zip(value, new))
    return value._make(new) if hasattr(value, "_make") else type(value)(new)


def inputs(step: Step) -> list[Any]:
    """The leaves of a step's arguments, and a method's receiver."""
    found = list(leaves((step.args, step.kwargs)))
    return [step.receiver, *found] if step.op == "call" and step.receiver is not None else found


def with_inputs(step: Step, function: Callable[[Any], Any]) -> Step:
    """A copy of `step` with `function` applied to each input."""
    args, kwargs = map_leaves(function, (step.args, step.kwargs))
    copy = dataclasses.replace(step, args=args, kwargs=kwargs)
    if step.op != "call":
        copy.receiver = args[0] if args else None
    elif step.receiver is not None and (receiver := function(step.receiver)) is not step.receiver:
        copy.receiver, copy.function = receiver, getattr(receiver, step.name)
    return copy


def proceed_with(step: Step, proceed: Proceed, function: Callable[[Any], Any]) -> Any:
    """Perform `step` on other inputs, keeping what later rules say of the result."""
    copy = with_inputs(step, function)
    result = proceed(copy)
    for verdict in VERDICTS:
        setattr(step, verdict, getattr(copy, verdict))
    return result


def reads_arrays(step: Step) -> bool:
    """Whether it calls a library that converts any tensor to a NumPy array."""
    return step.op == "call" and support_for(step.package).converts_to_arrays


def argument(step: Step, place: int, name: str, default: Any = None) -> Any:
    return step.args[place] if place < len(step.args) else step.kwargs.get(name, default)


def module_of(function: Any) -> str:
    module = getattr(function, "__module__", None) or type(getattr(function, "__self__", function)).__module__
    return module if isinstance(module, str) else ""


def numpy_like(view: TensorView, seed: int) -> Any:
    """A NumPy stand-in with a tensor's dtype and sizes."""
    if view.dtype is None or view.dims is None or None in view.dims:
        raise Declined("the tensor's sizes are unknown")
    sizes: Any = view.dims
    return adapter_for("numpy").stand_in(StandInRequest(view.dtype, sizes, sizes, "", seed))


def batch_sizes(length: int, size: int, drops_last: bool) -> list[int]:
    """The distinct sizes of the batches that `length` items make, in order."""
    if length == size == 2 and not drops_last:
        return [2, 1]  # Every stand-in for an unknown length is even, and the smallest is 2.
    if drops_last or length % size == 0:
        return [size]
    return [size, length % size] if length > size else [length]


def classify_error(error: Exception, patterns: Mapping[str, re.Pattern[str]]) -> str | None:
    """The first kind of mistake whose pattern is in the message."""
    message = str(error)
    return next((kind for kind, pattern in patterns.items() if pattern.search(message)), None)


def any_of(lines: str) -> re.Pattern[str]:
    """One regular expression from one on each line."""
    return re.compile("|".join(line.strip() for line in lines.strip().splitlines()))


def skip(step: Step, proceed: Proceed) -> None:
    """The rule for a call that returns nothing, and changes only data."""
    step.changes_receiver = False


def invent(step: Step, proceed: Proceed) -> Any:
    """The rule for a result that may have another value in the user's run."""
    step.invented = True
    return proceed(step)


def rule_table(rules: Sequence[tuple[str, Rule]]) -> dict[str, Rule]:
    return {name: rule for text, rule in rules for name in text.split()}


class IdentitySet:
    """A weak set of tensors, which cannot be hashed or compared as other objects can."""

    def __init__(self) -> None:
        self._members: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def add(self, value: Any) -> None:
        self._members[id(value)] = value

    def discard(self, value: Any) -> None:
        self._members.pop(id(value), None)

    def __contains__(self, value: Any) -> bool:
        return id(value) in self._members
