"""Let Python judge its own operations: make them on stand-ins, and note those that always fail alike."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import gast

from livetype.interp import heap, hooks, stand_ins
from livetype.interp.findings import FailedTrial
from livetype.interp.folding import MAX_TEXT
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import refusals
from livetype.types.arguments import Arguments
from livetype.types.samples import ANYTHING, PURE, is_small_format
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    Const,
    Entries,
    Function,
    Instance,
    Items,
    Overloaded,
    Unknown,
    Value,
    const_of,
    is_none,
    options,
    text_of,
)

MAX_COMBINATIONS = 6  # Of the options of the operands that are unions.
_TAKE_ANYTHING = (list.append, list.count)  # Common enough that trying them would cost.
_FORMATTERS = (operator.mod, operator.imod)  # To these, an unknown value is not just one value.
_NUMBERS = ("int", "float", "bool")
_NUMERIC = frozenset({"add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lt", "le", "gt", "ge"})

Operand = tuple[gast.expr, Value]
Failure = tuple[str, str]  # The error's class, and its words.


def operate(cx: Interpreter, node: gast.AST, name: str, *operands: Operand) -> None:
    """`name` is that of a function in `operator`."""
    values = [value for _, value in operands]
    if cx.frame.in_library or name in ("eq", "ne"):
        return
    first, last = values[0], values[-1]
    if name == "contains" and heap.items_of(cx, first) and refusals.has_many_items(heap.current(cx, last)):
        refusals.try_operation(cx, name, values, node)  # It is compared with each item.
        return
    is_format = name in ("mod", "imod") and _is_text(first)
    if is_format and (const_of(first) is None or not _has_known_length(cx, last) or _is_wide(first)):
        return
    if not is_format and (
        any(type(each) is Unknown for each in values)
        or (name.removeprefix("i") in _NUMERIC and all(map(_is_number, values)))
    ):
        return
    _judge(cx, node, getattr(operator, name), operands, reads_a_format=is_format)


def look_up(cx: Interpreter, node: gast.Subscript, owner: Value, index: Value) -> None:
    state = heap.current(cx, owner)
    if cx.frame.in_library or not isinstance(state, Instance):
        return
    if state.cls.module != "builtins" and not heap.is_library_container(cx, state):
        return
    operands = (node.value, owner), (node.slice, index)
    key, detail = const_of(index), state.detail
    if key and isinstance(detail, Entries) and detail.complete:
        held = [const_of(each) for each, _ in detail.pairs]
        if held and all(each and each.value != key.value for each in held):
            keys = tuple(each.value for each in held if each and each.kind is str)
            cx.suspect(FailedTrial("KeyError", f"no key {key.value!r}", operands, keys), node)
    elif key and key.kind is int and isinstance(detail, Items) and _is_a_sequence(state):
        if not -(length := len(detail.values)) <= key.value < length:
            words = f"no index {key.value} in a {state.cls.name} of {length} item{'s' * (length != 1)}"
            cx.suspect(FailedTrial("IndexError", words, operands), node)
    elif type(index) is not Unknown and state.cls.name in ("list", "tuple", "str", "bytes", "dict"):
        _judge(cx, node, operator.getitem, (_without_contents(*operands[0]), operands[1]))


def _is_a_sequence(state: Instance) -> bool:
    """Of Python's, or a library's container of layers."""
    return state.cls.module != "builtins" or state.cls.name in ("list", "tuple")


def store_item(cx: Interpreter, node: gast.Subscript, owner: Value, index: Value) -> None:
    if not cx.frame.in_library and isinstance(owner, Instance) and owner.cls.module == "builtins":
        _judge(cx, node, _store_item, (_without_contents(node.value, owner), (node.slice, index)))


def _store_item(owner: Any, index: Any) -> None:
    owner[index] = ANYTHING


def format_value(cx: Interpreter, node: gast.FormattedValue, value: Value, spec: Value) -> None:
    text = text_of(spec)
    if not text or node.conversion != -1 or cx.frame.in_library or _is_wide(spec):
        return
    if refusals.has_many_items(heap.current(cx, value)):
        refusals.try_format(cx, node, value, text)
    else:
        _judge(cx, node, lambda each: format(each, text), [(node.value, value)], reads_a_format=True)


def call(cx: Interpreter, node: gast.Call, callee: Value, passed: Arguments) -> None:
    """The arguments are as the user wrote them, with no stars."""
    if cx.frame.in_library or type(callee) not in (Bound, Class, Function, Overloaded):
        return
    function = PURE.get(hooks.model_name(callee))
    if function is None or (function in _TAKE_ANYTHING and len(node.args) == 1):
        return
    nodes = [*node.args, *(each.value for each in node.keywords)]
    operands = list(zip(nodes, passed.values(), strict=True))
    if isinstance(callee, Bound):
        receiver = callee.receiver
        is_plain = isinstance(receiver, Instance) and receiver.cls.module in ("builtins", "datetime")
        if not is_plain or not isinstance(node.func, gast.Attribute):
            return
        operands.insert(0, (node.func.value, receiver))
    is_format = function in (str.format, format)
    template = operands[-(function is format)][1] if is_format and operands else None
    if is_format and (template is None or text_of(template) is None or _is_wide(template)):
        return
    count, names = len(operands) - len(passed.keywords), [name for name, _ in passed.keywords]

    def act(*given: Any) -> object:
        return function(*given[:count], **dict(zip(names, given[count:], strict=True)))

    if operands and (function is len or getattr(function, "__objclass__", None) in (dict, set)):
        operands[0] = _without_contents(*operands[0])
    _judge(cx, node, act, operands, reads_a_format=is_format)


def _without_contents(node: gast.expr, value: Value) -> Operand:
    """For an operation that does not look at them. They are dear to make."""
    is_container = type(value) is Instance and value.cls.is_builtin("list", "dict", "set", "tuple")
    return node, Instance(value.cls) if is_container and isinstance(value, Instance) else value


def _is_number(value: Value) -> bool:
    return type(value) is Instance and value.cls.is_builtin(*_NUMBERS)


def _is_text(value: Value) -> bool:
    return any(isinstance(each, Instance) and each.cls.is_builtin("str", "bytes") for each in options(value))


def _is_wide(template: Value) -> bool:
    constant = const_of(template)
    text = str(constant.value) if constant else ""
    return len(text) > MAX_TEXT or not is_small_format(text)


def _has_known_length(cx: Interpreter, given: Value) -> bool:
    """To `%`, a tuple is all of the values, a mapping their names, and anything else just one."""
    state = heap.current(cx, given)
    if not isinstance(state, Instance) or state.cls.module not in ("builtins", "datetime", "types"):
        return False
    if state.cls.is_builtin("dict"):
        return (
            isinstance(state.detail, Entries)
            and state.detail.complete
            and all(const_of(key) for key, _ in state.detail.pairs)
            and len(state.detail.pairs) <= stand_ins.MAX_ITEMS
        )
    if state.cls.is_builtin("tuple"):
        return isinstance(state.detail, Items) and len(state.detail.values) <= stand_ins.MAX_ITEMS
    return is_none(state) or (state.cls.module != "types" and not state.cls.is_builtin("object"))


def _judge(
    cx: Interpreter,
    node: gast.AST,
    act: Callable[..., object],
    operands: Sequence[Operand],
    *,
    reads_a_format: bool = False,
) -> None:
    choices = [options(heap.current(cx, value)) for _, value in operands]
    if not 0 < math.prod(map(len, choices)) <= MAX_COMBINATIONS:
        return
    failures = []
    for values in itertools.product(*choices):
        for choice in range(MAX_COMBINATIONS + 1):
            makers = _every_turn(cx, choice, values)
            failure = _failure(makers, act, values, reads_a_format)
            if failure is None or choice == MAX_COMBINATIONS:
                return
            failures.append(failure)
            if choice + 1 >= makers[0].choices:
                break
    needed = list(operands)
    for at in reversed(range(len(operands)) if len(set(failures)) == 1 and act not in _FORMATTERS else ()):
        others = [UNKNOWN if index == at else each[0] for index, each in enumerate(choices)]
        if _failure(_every_turn(cx, 0, others), act, others, reads_a_format) == failures[0] and at:
            del needed[at]  # It fails whatever this one is.
    cx.suspect(FailedTrial(*failures[0], tuple(needed)), node)


def _every_turn(cx: Interpreter, choice: int, values: Sequence[Value]) -> list[stand_ins.StandIns]:
    has_bytes = any(type(each) is Instance and each.cls.is_builtin("bytes") for each in values)
    return [stand_ins.StandIns(cx, turn, choice, takes_buffers=has_bytes) for turn in range(stand_ins.TURNS)]


def _failure(
    makers: Sequence[stand_ins.StandIns],
    act: Callable[..., object],
    values: Sequence[Value],
    reads_a_format: bool,
) -> Failure | None:
    """What it raises, if that is the same whatever is unknown about the values."""
    seen: set[Failure] = set()
    for maker in makers:
        given = [maker.make(each) for each in values]
        try:
            act(*given)
        except TypeError as error:
            seen.add(("TypeError", str(error)))
        except (ValueError, LookupError) as error:
            # These are about contents, and a stand-in's are made up.
            is_all_constant = all(type(const_of(each)) is Const for each in values) and maker.is_exact
            if not reads_a_format and (act is operator.getitem or not is_all_constant):
                return None
            words = f"no value is given for {error}" if isinstance(error, KeyError) else str(error)
            seen.add((type(error).__name__, words))
        except (ArithmeticError, AttributeError, OSError, RecursionError, StopIteration):
            return None
        else:
            return None
        if len(seen) > 1:
            return None
    return seen.pop()
