"""Accessors that the user registers with pandas or xarray. Their classes never reach the worker."""

from __future__ import annotations

from livetype.interp import calls, cells, heap, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.kinds import UNKNOWN, Instance, Value, text_of

_TARGETS = {
    "pandas:register_dataframe_accessor": "DataFrame",
    "pandas:register_series_accessor": "Series",
    "pandas:register_index_accessor": "Index",
    "xarray:register_dataarray_accessor": "DataArray",
    "xarray:register_dataset_accessor": "Dataset",
}


def registered(cx: Interpreter, owner: Instance) -> dict[str, Value]:
    if owner.cls.package not in ("pandas", "xarray"):
        return {}
    return dict(cx.read((cx.home, cells.registry(owner.cls.package, owner.cls.name))) or ())


@model(*_TARGETS)
def _decorator(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    name = calls.model_name(callee)
    return wrappers.native(
        _register, cells.registry(name.partition(":")[0], _TARGETS[name]), text_of(passed.get(0, "name"))
    )


def _register(cx: Interpreter, cell: object, name: str | None, passed: Arguments) -> Value:
    accessor = passed.get(0) or UNKNOWN
    if name is not None:
        cx.write((cx.home, cell), (*(cx.read((cx.home, cell)) or ()), (name, accessor)))
    return accessor


def find(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    accessor = registered(cx, owner).get(name)
    return calls.probe(cx, accessor, Arguments((heap.handle(owner),))) if accessor else None
