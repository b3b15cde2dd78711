"""In a run on assumed inputs, a size that no formula gives gets a name, so that later lines can keep it.

Nothing is named in code that stands for any number of turns: one name would then mean several sizes.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from livetype.algebra import fresh
from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import sizes
from livetype.values.kinds import Const, Instance, Sampled, Value

_ALLOWED = "names its sizes"


def allow(cx: Interpreter) -> None:
    cx.write((cx.home, _ALLOWED), cells.SET)


def is_allowed(cx: Interpreter) -> bool:
    return cx.read((cx.home, _ALLOWED)) is not None


@contextmanager
def withheld(cx: Interpreter) -> Iterator[None]:
    if not is_allowed(cx):
        yield
        return
    cx.write((cx.home, _ALLOWED), None)
    yield
    allow(cx)


def new(cx: Interpreter, stem: str, *, is_variant: bool = False) -> str:
    """A variant leaves the bare stem to the size that it came from."""
    return fresh.symbol(stem, cx.count((_ALLOWED, stem)) + 1 + is_variant)


def named(cx: Interpreter, name: str, value: Value) -> Value:
    """An int with no formula, such as `int(ratio * width)`, goes by the variable that holds it."""
    if type(value) is not Instance or not value.cls.is_builtin("int") or sizes.formula_of(value):
        return value
    detail, stem = value.detail, name.lstrip("_")
    if not stem.isidentifier() or not is_allowed(cx):
        return value
    if isinstance(detail, Sampled):
        return Instance(value.cls, (), Sampled(detail.value, int, new(cx, stem)))
    return value if isinstance(detail, Const) else sizes.size_value(cx, new(cx, stem))
