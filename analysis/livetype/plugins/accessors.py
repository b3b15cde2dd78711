"""Accessors that the user registers with pandas, Polars or xarray. Their classes never reach the worker."""

from __future__ import annotations

from collections.abc import Iterable

from livetype.interp import cells, heap, hooks
from livetype.interp.hooks import Model, Plugin
from livetype.interp.interpreter import Interpreter
from livetype.types.arguments import Arguments
from livetype.values.kinds import UNKNOWN, Class, Instance, Value, text_of


class WithAccessors(Plugin):
    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        accessor = _registered(cx, owner).get(name)
        return cx.probe(accessor, Arguments((heap.handle(owner),))) if accessor else None

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        return _registered(cx, owner)


def registrar(package: str, class_name: str) -> Model:
    """The model of a decorator that registers an accessor on that class."""
    cell = cells.registry(package, class_name)
    return lambda cx, callee, passed: hooks.native(_register, cell, text_of(passed.get(0, "name")))


def _registered(cx: Interpreter, owner: Instance | Class) -> dict[str, Value]:
    if not isinstance(owner, Instance) or not cx.is_live:
        return {}
    return dict(cx.read((cx.home, cells.registry(owner.cls.package, owner.cls.name))) or ())


def _register(cx: Interpreter, cell: object, name: str | None, passed: Arguments) -> Value:
    accessor = passed.get(0) or UNKNOWN
    if name is not None:
        cx.write((cx.home, cell), (*(cx.read((cx.home, cell)) or ()), (name, accessor)))
    return accessor
