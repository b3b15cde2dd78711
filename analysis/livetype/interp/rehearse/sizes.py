"""Ints that are sizes: their formulas, and arithmetic on them. Asks the worker nothing."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from livetype.algebra.formulas import Formula, can_be_equal, formula
from livetype.interp import heap, settings
from livetype.interp.interpreter import Interpreter
from livetype.values import recipes
from livetype.values.kinds import (
    Assumed,
    Configured,
    Instance,
    Items,
    Made,
    Observed,
    Sampled,
    Value,
    const_of,
    tensor_of,
)

ARITHMETIC = ("add", "sub", "mul", "floordiv", "mod")
# A longer formula tells the reader less than `?` does, and each step of a loop would lengthen it.
MAX_FORMULA_LENGTH = 72
_UNNAMED = "?"
_SAMPLES = "the samples"


class SampledSetting(NamedTuple):
    """A value for an argument that nothing describes, or the length of the list that it is."""

    name: str
    number: int
    kind: Literal["count", "list", "geometry", "choice", "rate"]
    text: str = ""  # Of a choice.


Samples: TypeAlias = frozenset[SampledSetting]


def formula_of(value: Value | None) -> Formula | None:
    if not isinstance(value, Instance) or not value.cls.is_builtin("int"):
        return None
    detail = value.detail
    if isinstance(detail, Configured) and detail.size:
        return formula(detail.size)
    if isinstance(detail, Sampled):
        return None if detail.size is None else formula(detail.size)
    if constant := const_of(value):
        return formula(constant.value)
    if not isinstance(detail, Made | Observed) or (isinstance(detail, Observed) and detail.guessed):
        return None
    text = detail.recipe.parts[0] if detail.recipe.op == "size" else None
    return formula(text) if isinstance(text, str) and _UNNAMED not in text else None


def has_sizes(value: Value) -> bool:
    """Whether it is a tensor with a number or a formula for every axis."""
    tensor = tensor_of(value)
    return (
        tensor is not None
        and bool(tensor.dims)
        and not {None, recipes.ANY_LEADING_SIZES} & {*(tensor.dims or ())}
    )


def size_value(cx: Interpreter, size: Formula | recipes.Dim) -> Instance:
    dim = size.dim if isinstance(size, Formula) else size
    if isinstance(dim, int):
        return cx.constant(dim)
    if dim is not None and (known := settings.of_size(cx, formula(dim))):
        return known
    is_told = dim is not None and len(dim) <= MAX_FORMULA_LENGTH
    return Instance(cx.builtin("int").cls, (), Made(recipes.size(dim if is_told else None)))


def _combined(name: str, left: Value, right: Value) -> Formula | None:
    one, other = formula_of(left), formula_of(right)
    if one is None or other is None or (name in ("floordiv", "mod") and not other.terms):
        return None
    if name == "pow":
        is_small = not other.symbols and other.constant in (2, 3)
        return one * one * (one if other.constant == 3 else 1) if is_small else None
    return getattr(operator, name)(one, other) if name in ARITHMETIC else None


def operate(cx: Interpreter, name: str, left: Value, right: Value) -> Value | None:
    """Arithmetic or a comparison on two ints, if their formulas settle it."""
    if name not in ("eq", "ne"):
        found = _combined(name, left, right)
        return None if found is None else size_value(cx, found)
    one, other = formula_of(left), formula_of(right)
    if one is None or other is None or (one != other and not _always_differ(one, other)):
        return None
    return cx.constant((one == other) == (name == "eq"))


def _always_differ(one: Formula, other: Formula) -> bool:
    """Any size may be 0, and an argument may be a negative flag."""
    return bool(one.symbols and other.symbols) and not can_be_equal(one, other)


def is_sampled(value: Value) -> bool:
    detail = getattr(value, "detail", None)
    return any(map(is_sampled, detail.values)) if isinstance(detail, Items) else isinstance(detail, Sampled)


def folded(result: Value, name: str, operands: Sequence[Value]) -> Value:
    """A number that is computed from a default is one more sample, and no constant."""
    constant = const_of(result)
    if constant is None or constant.kind not in (int, float) or not isinstance(result, Instance):
        return result
    # An exponent counts stages, and the model has already been built with that many.
    counted = operands[:1] if name in ("pow", "lshift") else operands
    if not any(map(is_sampled, counted)):
        return result
    size = _combined(name, *operands) if len(operands) == 2 else None
    if size is not None and not size.symbols:
        return result
    text = str(size) if size is not None and len(str(size)) <= MAX_FORMULA_LENGTH else None
    return Instance(result.cls, (), Sampled(constant.value, constant.kind, text))


def take_samples(cx: Interpreter, samples: Samples) -> None:
    cx.write((cx.home, (_SAMPLES,)), tuple(sorted(samples)))


def _samples(cx: Interpreter) -> tuple[SampledSetting, ...]:
    return cx.read((cx.home, (_SAMPLES,))) or ()


def samples_taken(cx: Interpreter) -> tuple[SampledSetting, ...]:
    """A rate is only taken for a float, and gets no value."""
    return tuple(each for each in _samples(cx) if each.kind != "rate")


def assumed(cx: Interpreter, name: str, prefix: str, taken: frozenset[str] = frozenset()) -> Instance:
    cls = cx.builtin("int").cls
    sample = next((each for each in _samples(cx) if each.name == name), None)
    if sample is None:
        return Instance(cls, (), Assumed(recipes.size(name), prefix, taken))
    if sample.kind == "geometry":  # As a symbol it would bury each size.
        return cx.constant(sample.number)
    if sample.kind == "rate":
        return cx.builtin("float")
    if sample.kind == "choice":
        return cx.constant(sample.text)
    if sample.kind == "count":
        return Instance(cls, (), Sampled(sample.number, int, name))
    items = [assumed(cx, f"{name}.{at}", f"{name}.{at}.") for at in range(sample.number)]
    return heap.new_list(cx, items)


def is_assumed(value: Value | None) -> bool:
    return isinstance(value, Instance) and isinstance(value.detail, Assumed)


def part_of(cx: Interpreter, owner: Value, key: object) -> Instance | None:
    """An attribute or an item of an argument that has turned out to be a configuration."""
    detail = owner.detail if isinstance(owner, Instance) else None
    if not isinstance(detail, Assumed):
        return None
    is_name = isinstance(key, str) and key.isidentifier()
    if not is_name and (type(key) is not int or key < 0):
        return None
    is_bare = is_name and key not in detail.taken
    name = f"{detail.prefix if is_bare else f'{detail.recipe.parts[0]}.'}{key}"
    return assumed(cx, name, f"{name}.")
