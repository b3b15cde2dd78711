"""Cells in a stack of overlays. A layer that records notes every read that passes through it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Key: TypeAlias = tuple[Any, object]  # An owner, and a name within it.
Cells: TypeAlias = dict[Key, Any]  # None marks a cell as absent.
Write: TypeAlias = tuple[Key, Any]

_MISS = object()


class Layer:
    __slots__ = ("cells", "owner", "reads")

    def __init__(self, cells: Cells, reads: Cells | None = None, owner: object = None) -> None:
        self.cells = cells
        self.reads = reads
        self.owner = owner  # Its cells start here, so no read of them need go further down.


class Store:
    def __init__(self, outside: Callable[[Key], Any]) -> None:
        self.layers = [Layer({})]
        self.log: list[Write] | None = None  # Kept only while a journal is open.
        self._outside = outside

    def read(self, key: Key) -> Any:
        passed = []
        for layer in reversed(self.layers):
            value = layer.cells.get(key, _MISS)
            if value is not _MISS:
                break
            reads = layer.reads
            if reads is not None:
                if layer.owner is key[0]:
                    value = None
                    break
                value = reads.get(key, _MISS)
                if value is not _MISS:
                    break
                passed.append(reads)
        else:
            value = self._outside(key)
        for reads in passed:
            reads[key] = value
        return value

    def write(self, key: Key, value: object) -> None:
        self.layers[-1].cells[key] = value
        if self.log is not None:
            self.log.append((key, value))

    @contextmanager
    def journal(self) -> Iterator[list[Write]]:
        """Lists every write, also those that are overwritten or abandoned."""
        outer = self.log
        writes: list[Write] = []
        self.log = writes
        try:
            yield writes
        finally:
            self.log = outer
            if outer is not None:
                outer += writes

    def apply(self, cells: Cells) -> None:
        self.layers[-1].cells.update(cells)

    def push(self, cells: Cells | None = None) -> int:
        """Open an overlay, and return its floor for `since`."""
        self.layers.append(Layer(dict(cells) if cells else {}))
        return len(self.layers) - 1

    def pop(self) -> Cells:
        return self.layers.pop().cells

    def since(self, floor: int) -> Cells:
        """All that has been written from the layer at `floor` upwards."""
        changes: Cells = {}
        for layer in self.layers[floor:]:
            changes.update(layer.cells)
        return changes
