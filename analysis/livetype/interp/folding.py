"""Compute with constants. Every operation is bounded, whatever the source says."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from livetype.interp import heap, settings
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import sizes
from livetype.types.arguments import Arguments
from livetype.values.joins import presumed
from livetype.values.kinds import Configured, Const, Instance, Items, Value, const_of, is_none, is_presumed

MAX_TEXT = 2_000
MAX_BITS = 128
MAX_NESTING = 2
NOT_CONSTANT: Any = object()

# None of these can make a result much larger than its arguments.
_TEXT_METHODS = frozenset({
    "capitalize", "casefold", "count", "decode", "encode", "endswith", "find", "index", "isalpha", "isdigit",
    "islower", "isupper", "join", "lower", "lstrip", "partition", "removeprefix", "removesuffix", "replace",
    "rfind", "rpartition", "rsplit", "rstrip", "split", "splitlines", "startswith", "strip", "title", "upper",
    "format",
})  # fmt: skip
# Given that many arguments, these take any iterable as the last, and see only its items.
_ITERATES_OVER_LAST: dict[object, int] = {sorted: 1, min: 1, max: 1, str.join: 2, bytes.join: 2}
_WIDE_FORMAT = re.compile(r"\d{3}|\*|[.\[][A-Za-z_\"']|:[^}]*\{")


def python_value(cx: Interpreter, value: Value, depth: int = 0) -> Any:
    """The constant, or the tuple, list or slice of constants; otherwise NOT_CONSTANT."""
    if constant := const_of(value):
        return constant.value
    if is_none(value):
        return None
    if not isinstance(value, Instance) or not value.cls.is_builtin("tuple", "list", "slice"):
        return NOT_CONSTANT
    if depth >= MAX_NESTING or (items := heap.items_of(cx, value)) is None:
        return NOT_CONSTANT
    values = [python_value(cx, each, depth + 1) for each in items]
    if any(each is NOT_CONSTANT for each in values):
        return NOT_CONSTANT
    if value.cls.is_builtin("slice"):
        return slice(*values)
    return values if value.cls.is_builtin("list") else tuple(values)


def result(cx: Interpreter, value: Any) -> Value:
    if isinstance(value, tuple):
        return heap.new_tuple(cx, [result(cx, each) for each in value])
    if isinstance(value, list):
        return heap.new_list(cx, [result(cx, each) for each in value])
    if isinstance(value, dict):
        return heap.new_mapping(cx, [(result(cx, key), result(cx, each)) for key, each in value.items()])
    if isinstance(value, set):
        return heap.new_sequence(
            cx, cx.builtin("set").cls, [result(cx, each) for each in sorted(value, key=repr)]
        )
    too_long = isinstance(value, str | bytes) and len(value) > MAX_TEXT
    too_large = isinstance(value, int) and value.bit_length() > MAX_BITS
    # Constants are interned by equality, under which NaN is not itself and -0.0 is 0.0.
    if too_long or too_large or value != value or repr(value) == "-0.0":
        return cx.builtin(type(value).__name__)
    return cx.constant(value)


def apply(cx: Interpreter, function: Callable[..., Any], *operands: Any, **keywords: Any) -> Value | None:
    """None if an operand is not constant, or if the real program would raise."""
    if any(each is NOT_CONSTANT for each in (*operands, *keywords.values())) or _is_dear(function, operands):
        return None
    try:
        return result(cx, function(*operands, **keywords))
    except (ArithmeticError, LookupError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return None


def derived(found: Value, name: str, operands: Sequence[Value]) -> Value:
    """What is computed from constants is no more certain than they are."""
    basis = settings.source_among(operands)
    if basis is None or any(map(sizes.is_sampled, operands)):
        return as_certain_as(sizes.folded(found, name, operands), operands)
    return settings.derived(found, name, operands, basis)


def as_certain_as(found: Value, operands: Sequence[Value]) -> Value:
    constant, basis = const_of(found), settings.source_among(operands)
    if basis and isinstance(found, Instance) and type(constant) is Const:
        return Instance(found.cls, (), Configured(constant.value, constant.kind, basis))
    for each in operands:
        detail = each.detail if type(each) is Instance else None
        if is_presumed(each) or (type(detail) is Items and any(map(is_presumed, detail.values))):
            return presumed(found)
    return found


def _is_dear(function: Callable[..., Any], operands: Sequence[Any]) -> bool:
    if any(isinstance(each, str | bytes) and len(each) > MAX_TEXT for each in operands):
        return True
    sizes = [abs(each) for each in operands if isinstance(each, int)]
    if function in (operator.pow, operator.lshift, round):
        return isinstance(operands[-1], int) and abs(operands[-1]) > MAX_BITS
    if (
        function is operator.mul
        and len(sizes) == 1
        and any(isinstance(each, str | bytes) for each in operands)
    ):
        return sizes[0] > MAX_TEXT
    is_format = function in (operator.mod, str.format) and isinstance(operands[0], str | bytes)
    return is_format and bool(_WIDE_FORMAT.search(str(operands[0])))


def call(cx: Interpreter, function: Callable[..., Any], arguments: Arguments) -> Value | None:
    if not arguments.is_exact:
        return None
    keywords = {name: python_value(cx, value) for name, value in arguments.keywords}
    positional = list(arguments.positional)
    if _ITERATES_OVER_LAST.get(function) == len(positional) and (items := heap.items_of(cx, positional[-1])):
        positional[-1] = heap.new_tuple(cx, items)
    found = apply(cx, function, *(python_value(cx, each) for each in positional), **keywords)
    if found is None or function is len:
        return found and as_certain_as(found, positional)
    if (
        isinstance(found, Instance)
        and settings.source_among(positional)
        and (parts := heap.items_of(cx, found))
    ):
        return heap.new_sequence(cx, found.cls, [derived(each, "", positional) for each in parts])
    return derived(found, function.__name__, positional)


def text_method(cx: Interpreter, name: str, arguments: Arguments) -> Value | None:
    receiver = const_of(arguments.get(0))
    if receiver is None or receiver.kind not in (str, bytes) or name not in _TEXT_METHODS:
        return None
    method = getattr(receiver.kind, name, None)
    return call(cx, method, arguments) if method else None
