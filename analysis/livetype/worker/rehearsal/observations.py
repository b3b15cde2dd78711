"""An observation: all that may be said of one value in one scenario, noted before anything can change it."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from livetype.worker.describe import kind_of
from livetype.worker.nest import classify
from livetype.worker.rehearsal.adapter import ARRAYS, Adapter, TensorView, is_proxy
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.layouts import layouts_of
from livetype.worker.rehearsal.scenarios import Scenario
from livetype.worker.rehearsal.support import combined, support_for
from livetype.worker.rehearsal.table_hooks import TableLayout
from livetype.worker.rehearsal.tables import MARK, tables_of

# Longer containers are described by the classes of their contents.
_MAX_ITEMS = 32
_MAX_OBSERVATIONS = 300
_MAX_KEYS = 500
_SAMPLED_ITEMS = 1000
_COUNTED = (list, tuple, dict, set, frozenset, range, deque)
SCALARS = (type(None), bool, int, float, complex, str, bytes)


class Observation:
    def __init__(
        self, value: Any, scenario: Scenario, adapters: Sequence[Adapter], room: list[int] | None = None
    ):
        """`room` is given to an item of a container: it holds how many more items may be observed."""
        self.value, self.scenario = value, scenario
        self.is_inner = room is not None
        self.kind = kind_of(value)
        self.cls: type = type(value)
        self.view: TensorView | None = None
        self.library = self.table = self.nest = self.loose_nest = ""
        self.has_data = self.can_stand_in = False
        self.length: int | None = None
        self.parameter_count: int | None = None
        self.items: list[Observation] | None = None
        self.entries: dict[str | int, Observation] | None = None
        self.arguments: list[list[type]] = []
        self.keys: list[str] = []
        self.columns: dict[str, str] = {}
        self.layout: TableLayout | None = None
        self.has_named_rows = False
        self.placement: dict[str, Any] | None = None
        self.is_selection = False  # A frame with none of a stand-in's made-up columns left.
        if self.kind != "instance" or self.cls in SCALARS:
            return
        self.cls = real_class(value, adapters)
        if room is None:
            self.nest = self.loose_nest = classify(value)
            if isinstance(value, (list, tuple, Mapping)):
                self.loose_nest = classify(value, lengths_known=False)
        for adapter in adapters:
            self.view = adapter.view(value)
            if self.view is not None:
                self.library = adapter.library
                if room is not None:
                    self.nest = self.loose_nest = classify(value)
                self.has_data, self.can_stand_in = adapter.has_data(value), adapter.can_stand_in(value)
                break
        placements = (adapter.placement(value) for adapter in adapters)
        self.placement = next((each for each in placements if each is not None), None)
        if self.view is None:
            counts = (adapter.parameter_count(value) for adapter in adapters)
            self.parameter_count = next((count for count in counts if count is not None), None)
        if issubclass(self.cls, dict) and self.cls is not type(value) and not is_proxy(value):
            return  # An adapter's placeholder for a dict whose entries it does not know.
        self._note_keys()
        if issubclass(type(value), _COUNTED):
            self._note_contents(adapters, [_MAX_OBSERVATIONS] if room is None else room)

    def _note_keys(self) -> None:
        value, package = self.value, module_of(self.cls).partition(".")[0]
        tables, list_keys = tables_of(value), support_for(package).keys
        if (hooks := layouts_of(value)) is not None:
            self.layout = hooks.describe(value)
            self.has_named_rows = self.layout is not None and hooks.has_named_rows(value)
        if tables is not None:
            self.table, self.columns = tables.kind(value), tables.contents(value)
            self.is_selection = self.table == "frame" and not tables.has_made_up_columns(value)
        keys = value.dtype.names or () if self.library == ARRAYS else list_keys and list_keys(value)
        if keys is None:
            is_plain = issubclass(self.cls, Mapping) and package in combined().plain_mappings
            keys = value if is_plain or issubclass(self.cls, dict) else ()
        found = itertools.islice(keys, _MAX_KEYS)
        self.keys = [key for key in found if type(key) is str and MARK not in key]

    def _note_contents(self, adapters: Sequence[Adapter], room: list[int]) -> None:
        value = self.value
        if isinstance(value, range) and value[_SAMPLED_ITEMS**3 :]:  # `len` would overflow.
            return
        self.length = len(value)
        parts = (value.keys(), value.values()) if isinstance(value, dict) else (value,)
        self.arguments = [
            list(dict.fromkeys(real_class(each, adapters) for each in itertools.islice(part, _SAMPLED_ITEMS)))
            for part in parts
        ]
        if self.length > min(_MAX_ITEMS, room[0]):
            return
        room[0] -= self.length
        if isinstance(value, (list, tuple)):
            self.items = [Observation(each, self.scenario, adapters, room) for each in value]
        elif isinstance(value, dict) and all(type(key) in (str, int) for key in value):
            self.entries = {
                key: Observation(each, self.scenario, adapters, room) for key, each in value.items()
            }


def real_class(value: Any, adapters: Sequence[Adapter]) -> type:
    cls = type(value)
    if cls in SCALARS:
        return cls
    for adapter in adapters:
        real = adapter.real_class(value)
        if real is not None:
            return real
    return cls.__mro__[1] if kind_of(value) == "instance" and is_proxy(value) else cls


def is_alike(one: Observation, other: Observation) -> bool:
    """Whether two results differ in no more than their sizes."""
    views = [each.view and (each.view.dtype, len(each.view.dims or ())) for each in (one, other)]
    return one.cls is other.cls and views[0] == views[1]
