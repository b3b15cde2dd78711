"""A sketch: all that may be said of one value in one world, noted before anything can change it."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from livetype.worker.describe import kind_of
from livetype.worker.nest import classify
from livetype.worker.rehearsal import frames
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.rehearsal.worlds import Scenario
from livetype.worker.tensors.adapter import Adapter, TensorView, is_proxy

# Longer containers are described by the classes of their contents.
_MAX_ITEMS = 32
_MAX_SKETCHES = 300
_MAX_KEYS = 500
_SAMPLED_ITEMS = 1000
_COUNTED = (list, tuple, dict, set, frozenset, range, deque)
SCALARS = (type(None), bool, int, float, complex, str, bytes)
# Listing the keys of their mappings runs nothing that the policy would refuse.
_MAPPING_PACKAGES = frozenset({"builtins", "collections", "flax", "h5py", "networkx", "xarray", "matplotlib"})


class Sketch:
    def __init__(
        self, value: Any, world: Scenario, adapters: Sequence[Adapter], room: list[int] | None = None
    ):
        """`room` is given to an item of a container: it holds how many more items may be sketched."""
        self.value, self.world = value, world
        self.is_inner = room is not None
        self.kind = kind_of(value)
        self.cls: type = type(value)
        self.view: TensorView | None = None
        self.library = self.table = self.nest = self.loose_nest = ""
        self.has_data = self.can_stand_in = False
        self.length: int | None = None
        self.parameter_count: int | None = None
        self.items: list[Sketch] | None = None
        self.entries: dict[str | int, Sketch] | None = None
        self.arguments: list[list[type]] = []
        self.keys: list[str] = []
        self.columns: dict[str, str] = {}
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
        if self.view is None:
            counts = (adapter.parameter_count(value) for adapter in adapters)
            self.parameter_count = next((count for count in counts if count is not None), None)
        if issubclass(self.cls, dict) and self.cls is not type(value) and not is_proxy(value):
            return  # An adapter's placeholder for a dict whose entries it does not know.
        self._note_keys()
        if issubclass(type(value), _COUNTED):
            self._note_contents(adapters, [_MAX_SKETCHES] if room is None else room)

    def _note_keys(self) -> None:
        value, package = self.value, module_of(self.cls).partition(".")[0]
        self.table = frames.table_kind(value)
        keys: Any = ()
        if self.table:
            self.columns = frames.contents(value)
            self.is_selection = self.table == "frame" and not frames.has_made_up_columns(value)
            keys = self.columns if self.table == "frame" else value.index[:_MAX_KEYS]
        elif self.library == "numpy":
            keys = value.dtype.names or ()
        elif package == "xarray" and self.cls.__name__ in ("Dataset", "DataArray"):
            keys = getattr(value, "variables", value.coords)
        elif self.cls.__name__ == "DataFrameGroupBy":
            keys = value.obj.columns
        elif issubclass(self.cls, dict) or (issubclass(self.cls, Mapping) and package in _MAPPING_PACKAGES):
            keys = value
        found = itertools.islice(keys, _MAX_KEYS)
        self.keys = [key for key in found if type(key) is str and frames.MARK not in key]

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
            self.items = [Sketch(each, self.world, adapters, room) for each in value]
        elif isinstance(value, dict) and all(type(key) in (str, int) for key in value):
            self.entries = {key: Sketch(each, self.world, adapters, room) for key, each in value.items()}


def real_class(value: Any, adapters: Sequence[Adapter]) -> type:
    cls = type(value)
    if cls in SCALARS:
        return cls
    for adapter in adapters:
        real = adapter.real_class(value)
        if real is not None:
            return real
    return cls.__mro__[1] if kind_of(value) == "instance" and is_proxy(value) else cls
