"""The live objects behind recipes, and how to notice that one has changed.

A recipe always means the same state. So when a call changes an object, every entry that may share
state with it is withdrawn, and is rebuilt from its recipe if it is wanted again.
"""

from __future__ import annotations

import enum
import functools
import types
from collections import OrderedDict, deque
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from livetype.worker.describe import kind_of
from livetype.worker.public_names import static_attribute
from livetype.worker.rehearsal.adapter import Adapter
from livetype.worker.rehearsal.identity import covers, module_of
from livetype.worker.rehearsal.support import combined, support_for

# Several open files' worth of values, and of array data a small share of the worker's memory cap.
MAX_ENTRIES = 4000
MAX_BYTES = 128 * 2**20
# A change further into an object than this is noticed only by the method's name.
_MAX_COMPARED_VALUES = 250
_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice, type(...)})


class Lease:
    """Alive for as long as an object is in the state that its recipe means."""

    __slots__ = ("alive",)

    def __init__(self) -> None:
        self.alive = True


class Held:
    """A live value, with how far to trust it."""

    __slots__ = (
        "changed",
        "changed_arguments",
        "device",
        "leases",
        "memory",
        "others",
        "receiver",
        "shared",
        "uncertainty",
        "value",
        "warning",
        "was_called",
    )

    def __init__(self, value: Any, uncertainty: int = 0, leases: tuple[Lease, ...] = ()) -> None:
        self.value = value
        self.uncertainty = uncertainty
        self.leases = leases  # Its own first, then those of the objects that it may share state with.
        self.shared = False  # It belongs to a module, so it cannot be rebuilt and must never change.
        self.receiver: Any = None  # Of the call or operator that gave it.
        self.was_called = False  # The receiver is the callee itself, such as a layer.
        self.changed = False  # That changed the receiver in a way worth reporting.
        self.changed_arguments = False
        self.device = self.memory = ""  # As for its step.
        self.others: tuple[Any, ...] = ()
        self.warning = ""  # What the library said of the step that gave it, if that points to a mistake.

    @property
    def is_current(self) -> bool:
        return all(lease.alive for lease in self.leases)

    def withdraw(self, *, alone: bool = False) -> None:
        for lease in self.leases[: 1 if alone else None]:
            lease.alive = False


def is_immutable(value: Any) -> bool:
    return type(value) in _SCALARS or isinstance(value, (types.ModuleType, types.FunctionType, enum.Enum))


def uncertainty_of(inputs: Iterable[Held]) -> int:
    uncertainty = 0
    for each in inputs:
        uncertainty |= each.uncertainty
    return uncertainty


def inherited_leases(inputs: Iterable[Held]) -> tuple[Lease, ...]:
    return tuple(dict.fromkeys(lease for each in inputs for lease in each.leases if lease.alive))


class ObjectCache:
    """Least recently used first out."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, tuple[Held, int]] = OrderedDict()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> Held | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        if not entry[0].is_current:
            self.discard(key)
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def put(self, key: Hashable, held: Held) -> None:
        self.discard(key)
        weight = _weight(held.value)
        self._entries[key] = held, weight
        self._bytes += weight
        while len(self._entries) > MAX_ENTRIES or self._bytes > MAX_BYTES:
            self.discard(next(iter(self._entries)))

    def discard(self, key: Hashable) -> None:
        self._bytes -= self._entries.pop(key, (None, 0))[1]


def _weight(value: Any) -> int:
    cls = type(value)
    if cls is tuple:
        return sum(map(_weight, value[:4]))
    weigh = support_for(module_of(cls).partition(".")[0]).weight
    return 0 if weigh is None else weigh(value)


def fingerprint(value: Any, adapters: Sequence[Adapter]) -> list[Any]:
    """The state of an object, breadth first and bounded, less its caches."""
    marks: list[Any] = []
    queue, seen = [value], set()
    for each in queue:
        cls = type(each)
        if cls in _SCALARS:
            marks.append(each if each == each else "nan")
            continue
        if id(each) in seen:
            continue
        seen.add(id(each))
        room = max(0, _MAX_COMPARED_VALUES - len(queue))
        if cls in (list, tuple, set, deque):
            marks.append(len(each))
            queue += [item for item, _ in zip(each, range(room))]
        elif cls is dict or cls is OrderedDict:
            marks.append(len(each))
            queue += [item for item, _ in zip(each.values(), range(room))]
        elif (state := _library_state(each, adapters)) is not None:
            marks.append(state)
        elif kind_of(each) != "instance" or covers(combined().state_is_hidden, module_of(cls)):
            marks.append(id(each))
        else:
            attributes = _attributes(each)
            marks.append((cls, len(each) if isinstance(each, (list, dict, set)) else 0, *attributes))
            queue += [*attributes.values()][:room]
    return marks


def _library_state(value: Any, adapters: Sequence[Adapter]) -> Hashable | None:
    for adapter in adapters:
        state = adapter.state(value)
        if state is None:
            state = adapter.view(value)
        if state is not None:
            return state
    return None


def _attributes(value: Any) -> dict[str, Any]:
    try:
        namespace = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    cls: Any = type(value)
    return {name: each for name, each in namespace.items() if not _is_cache(cls, name)}


@functools.lru_cache(4096)
def _is_cache(cls: type, name: str) -> bool:
    return "cache" in str(name).lower() or "cache" in type(static_attribute(cls, name)).__name__.lower()
