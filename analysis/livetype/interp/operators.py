"""Arithmetic and comparison: constants fold, library values are rehearsed, the rest use their methods."""

from __future__ import annotations

import operator
from collections.abc import Callable

import gast

from livetype.interp import flow, folding, heap, iteration, prefixes
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations, rehearsal, sizes
from livetype.syntax.operators import FUNCTIONS
from livetype.types import classes, declared
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Instance,
    SpeltPath,
    Unknown,
    Value,
    const_of,
    int_of,
    options,
    tensor_of,
)

NAMES: dict[type, str] = {getattr(gast, kind): name for kind, name in FUNCTIONS.items()}
_MIRRORS = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
MAX_PAIRS = 12


def _over_pairs(
    cx: Interpreter, left: Value, right: Value, act: Callable[[Value, Value], Value | None]
) -> Value:
    left, right = heap.current(cx, left), heap.current(cx, right)
    if len(options(left)) * len(options(right)) > MAX_PAIRS:
        left, right = without_constants(left), without_constants(right)
    pairs = [(a, b) for a in options(left) for b in options(right)][:MAX_PAIRS]
    results = [
        each for each in flow.each_of(cx, pairs, lambda pair: act(*pair) or NEVER) if each is not NEVER
    ]
    return join(results) if results or not pairs else UNKNOWN


def binary(cx: Interpreter, op: gast.AST, left: Value, right: Value) -> Value:
    return apply(cx, NAMES[type(op)], left, right)


def apply(cx: Interpreter, name: str, left: Value, right: Value) -> Value:
    return _over_pairs(cx, left, right, lambda a, b: _binary(cx, name, a, b))


def _binary(cx: Interpreter, name: str, left: Value, right: Value) -> Value | None:
    if (quick := _on_built_ins(cx, name, left, right)) is not None:
        return quick
    if operations.is_live_operand(cx, left) or operations.is_live_operand(cx, right):
        return rehearsal.operate(cx, name, (left, right), lambda: _by_method(cx, name, left, right))
    return _by_method(cx, name, left, right)


def _on_built_ins(cx: Interpreter, name: str, left: Value, right: Value) -> Value | None:
    if not isinstance(left, Instance) or not isinstance(right, Instance):
        return None
    if name in _MIRRORS or (const_of(left) and (const_of(right) or name == "mod")):
        operands = folding.python_value(cx, left), folding.python_value(cx, right)
        if folded := folding.apply(cx, getattr(operator, name), *operands):
            return folding.derived(folded, name, (left, right))
    if isinstance(left.detail, SpeltPath) or isinstance(right.detail, SpeltPath) or paths.names_data(right):
        return paths.operate(name, left, right)
    if left.cls.is_builtin("int") and right.cls is left.cls:
        settled = sizes.operate(cx, name, left, right)
        if settled or name in sizes.ARITHMETIC:
            return settled or Instance(left.cls)
    if name == "pow" and left.cls.is_builtin("int", "float") and right.cls.is_builtin("int", "float"):
        return _power(cx, left, right)
    if name == "mul" and right.cls.is_builtin("list", "tuple"):
        left, right = right, left
    if name in ("add", "mul") and left.cls.is_builtin("list", "tuple"):
        return _sequence(cx, name, left, right)
    if name == "or_" and left.cls.is_builtin("dict") and right.cls.is_builtin("dict"):
        first, exact = iteration.mapping_pairs(cx, left)
        second, also = iteration.mapping_pairs(cx, right, first)
        return heap.new_mapping(cx, [*first, *second], exact=exact and also)
    return None


def _power(cx: Interpreter, base: Instance, exponent: Instance) -> Value:
    """Typeshed says Any. A root of a negative number is too rare to mention."""
    if "float" in (base.cls.name, exponent.cls.name):
        return cx.builtin("float")
    known = int_of(exponent)
    if known is None:
        return join((cx.builtin("int"), cx.builtin("float")))
    return cx.builtin("float" if known < 0 else "int")


def _sequence(cx: Interpreter, name: str, left: Instance, right: Instance) -> Value | None:
    items = iteration.exact_items(cx, left)
    if name == "mul":
        if not right.cls.is_builtin("int", "bool"):
            return None
        count = None if heap.is_open(cx, right) else int_of(right)
        if items is not None and count is not None and count * len(items) <= heap.MAX_ITEMS:
            return heap.new_sequence(cx, left.cls, list(items) * count if items else [])
        return heap.new_sequence(cx, left.cls, [iteration.element(cx, left)], exact=False)
    if not classes.is_subclass(cx, right.cls, left.cls):
        return None
    more = iteration.exact_items(cx, right)
    if items is not None and more is not None:
        return heap.new_sequence(cx, left.cls, [*items, *more])
    if items and left.cls.is_builtin("tuple"):
        return prefixes.new_tuple(cx, items, iteration.some_element(cx, right))
    return heap.new_sequence(
        cx, left.cls, [iteration.element(cx, each) for each in (left, right)], exact=False
    )


def _by_method(cx: Interpreter, name: str, left: Value, right: Value) -> Value | None:
    if isinstance(left, Unknown):
        is_text = name == "add" and isinstance(right, Instance) and right.cls.is_builtin("str")
        return declared.guessed_text(cx) if is_text else left
    bare = name.rstrip("_")
    reflection = f"__{_MIRRORS.get(name, 'r' + bare)}__"
    attempts = [(left, f"__{bare}__", right), (right, reflection, left)]
    if isinstance(left, Instance):
        if isinstance(right, Unknown) and left.cls.is_builtin("int", "float", "bool", "complex"):
            return right  # It may well be an array.
        if (
            isinstance(right, Instance)
            and right.cls is not left.cls
            and classes.is_subclass(cx, right.cls, left.cls)
        ):
            mirrored = classes.lookup(cx, right.cls, reflection)
            if mirrored and not classes.is_subclass(cx, left.cls, mirrored.owner):
                attempts.reverse()
    for receiver, method, other in attempts:
        if (result := _try_method(cx, receiver, method, other)) is not None:
            return result
    return cx.builtin("bool") if name in _MIRRORS else None


def _try_method(cx: Interpreter, receiver: Value, name: str, other: Value) -> Value | None:
    method = cx.special_method(receiver, name)
    result = cx.if_accepted(method, Arguments((other,))) if method else None
    kept = [each for each in options(result or NEVER) if not _is_not_implemented(each)]
    return join(kept) if kept else None


def _is_not_implemented(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls.name.endswith("NotImplementedType")


def in_place(cx: Interpreter, op: gast.AST, left: Value, right: Value) -> Value:
    name = NAMES[type(op)]
    return _over_pairs(cx, left, right, lambda target, operand: _in_place(cx, name, target, operand))


def _in_place(cx: Interpreter, name: str, target: Value, operand: Value) -> Value | None:
    own_name = "i" + name.rstrip("_")
    method = f"__{own_name}__"
    if tensor_of(target) and operations.is_live_operand(cx, target):
        return rehearsal.operate(cx, own_name, (target, operand), lambda: target)
    member = classes.lookup(cx, target.cls, method) if isinstance(target, Instance) else None
    container = heap.current(cx, heap.contents(cx, target))
    if (
        member
        and not member.owner.in_workspace
        and isinstance(container, Instance)
        and _is_modelled_container(cx, container)
    ):
        _change_container(cx, name, container, operand)
        return heap.handle(target)
    if isinstance(target, Instance) and target.cls.in_workspace:
        return _try_method(cx, target, method, operand) or _binary(cx, name, target, operand)
    return _binary(cx, name, target, operand) or _try_method(cx, target, method, operand)


def _is_modelled_container(cx: Interpreter, value: Instance) -> bool:
    if value.address is None or not value.args:
        return False
    return value.cls.package in ("builtins", "collections") or heap.is_library_container(cx, value)


def _change_container(cx: Interpreter, name: str, container: Instance, operand: Value) -> None:
    """So that its aliases see the change."""
    if container.cls.name == "Counter" or name in ("or_", "xor"):
        cx.method(container, "update", operand)
    elif name == "add":
        cx.method(container, "extend", operand)
    else:
        repeated = _binary(cx, name, container, operand) if name == "mul" else None
        heap.set_items(cx, container, (), heap.items_of(cx, repeated))


def unary(cx: Interpreter, op: gast.AST, operand: Value) -> Value:
    name = NAMES[type(op)]

    def act(value: Value) -> Value:
        constant = const_of(value)
        if constant and (folded := folding.apply(cx, getattr(operator, name), constant.value)):
            return folding.derived(folded, "sub" if name == "neg" else name, (cx.constant(0), value))
        if name == "neg" and (negated := sizes.operate(cx, "sub", cx.constant(0), value)):
            return negated

        def by_method() -> Value:
            return cx.special(value, f"__{name}__") or UNKNOWN

        live = operations.is_live_operand(cx, value)
        return (rehearsal.operate(cx, name, (value,), by_method) if live else by_method()) or UNKNOWN

    return join(flow.each_of(cx, options(heap.current(cx, operand)), act))


def contains(cx: Interpreter, container: Value, item: Value) -> bool | None:
    wanted = folding.python_value(cx, item)
    state = heap.current(cx, container)
    if isinstance(state, Instance) and state.cls.in_workspace:
        cx.special(state, "__contains__", item)
        return None
    if wanted is folding.NOT_CONSTANT or heap.is_open(cx, item):
        return None
    if constant := const_of(state):
        found = const_of(folding.apply(cx, operator.contains, constant.value, wanted))
        return bool(found.value) if found else None
    is_built_in = isinstance(state, Instance) and state.cls.module == "builtins"
    items = iteration.exact_items(cx, state) if is_built_in else None
    if items is None:
        return None
    held = [folding.python_value(cx, each) for each in items]
    if wanted in held:
        return True
    return None if any(each is folding.NOT_CONSTANT for each in held) else False
