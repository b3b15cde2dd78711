"""Generators, coroutines and `map` are analysed where they are made, though their code runs later."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gast

from livetype.engine.store import Cells, Key, Layer
from livetype.interp import cells, interruptions, merging
from livetype.interp.interpreter import Interpreter
from livetype.syntax.paths import ancestors
from livetype.syntax.scopes import scope_of
from livetype.types.declarations import last_name
from livetype.values.joins import join, widen, without_constants
from livetype.values.kinds import UNKNOWN, Deferred, Function, Instance, Value

_CONSUMERS = ("list", "tuple", "set", "dict", "sum", "min", "max", "any", "all", "sorted", "join", "next")
_MAY_STOP_EARLY = ("any", "all", "next")


class Remainder(Value):
    """What a manager's generator has yet to do: each cell, as the block finds it and as it ends."""

    changes: tuple[tuple[Any, Any, Any], ...]


def is_lazy(function: Function) -> bool:
    node = function.node
    return not function.frame.in_library and (
        type(node) is gast.AsyncFunctionDef or scope_of(node).is_generator
    )


def _parent(node: gast.AST) -> gast.AST:
    return ancestors(node)[:2][-1]


def is_read_at_once(node: gast.AST) -> bool:
    match _parent(node):
        case gast.Call() as outer:
            return last_name(outer) in _CONSUMERS
        case gast.Assign(targets=[target]):
            return isinstance(target, gast.Tuple | gast.List)
        case parent:
            return isinstance(parent, gast.Starred | gast.For | gast.comprehension)


def is_kept(node: gast.AST) -> bool:
    parent = _parent(node)
    return isinstance(parent, gast.Assign | gast.AnnAssign | gast.Return) and not is_read_at_once(node)


def _is_finished_at_once(node: gast.AST) -> bool:
    parent = _parent(node)
    if isinstance(parent, gast.Await | gast.YieldFrom):
        return True
    return (
        is_read_at_once(node)
        and not isinstance(parent, gast.For)
        and last_name(parent) not in _MAY_STOP_EARLY
    )


def call(cx: Interpreter, function: Function, run: Callable[[], Value]) -> Value:
    """Of a generator function or a coroutine function."""
    node = cx.node
    if node is None or _is_finished_at_once(node) or cx.read((cx.frame, cells.STARTS_A_MANAGER)):
        return run()
    if not scope_of(function.node).is_generator and isinstance(_parent(node), gast.Call | gast.Return):
        return run()  # It is handed to whatever runs it.
    return later(cx, node, run)


def later(cx: Interpreter, node: gast.AST, run: Callable[[], Value]) -> Value:
    """`node` makes an object that will `run`, at times that are not known."""
    if not is_kept(node):
        return interruptions.in_part(cx, run)[0]
    reads: Cells = {}
    cx.store.layers.append(Layer({}, reads))
    made, effects, _ = interruptions.in_part(cx, run)
    cx.store.apply(cx.store.pop())
    if not isinstance(made, Instance) or made.address is not None:
        return made
    ending = cx.frame.scope if isinstance(_parent(node), gast.Return) else None

    def lasts(key: Key) -> bool:
        owner, name = key
        is_local = getattr(owner, "kind", "") == "comprehension" or owner is ending
        return (name is cells.STATE or cells.is_variable(name)) and not is_local

    seen = tuple((key, cx.read(key)) for key, held in reads.items() if held and lasts(key))
    shared = tuple(each for each in effects.items() if lasts(each[0]))
    if not (seen or shared):
        return made
    return Instance(made.cls, made.args, Deferred(made.detail, seen, shared))


def resumed(cx: Interpreter, value: Instance) -> tuple[Value, Value]:
    """The object as this use finds it, and as the next one does."""
    detail = value.detail
    assert isinstance(detail, Deferred)
    changed = [(then, now) for key, then in detail.reads if (now := cx.read(key)) is not then]
    for key, held in detail.effects:
        if (now := cx.read(key)) is not held:
            cx.write(key, without_constants(merging.merge(cx, key[1], [now, held])))
    args = value.args
    if changed and args:
        is_alike = all(now and _kind(cx, now) is _kind(cx, then) for then, now in changed)
        item = without_constants(args[0]) if is_alike else join((widen(args[0]), UNKNOWN))
        args = (item, *args[1:])
    present = Instance(value.cls, args, None if changed else detail.inner)
    return present, Instance(value.cls, value.args, Deferred(None, detail.reads, detail.effects))


def _kind(cx: Interpreter, held: Value) -> Value:
    return widen(held) if isinstance(held, Instance) and held.address else without_constants(held)


def up_to_a_yield(cx: Interpreter, start: Callable[[], Value]) -> tuple[Value, Remainder | None]:
    """For the generator of a context manager, whose end comes after the block."""
    key = (cx.frame, cells.STARTS_A_MANAGER)
    cx.write(key, cells.SET)
    generator, during, ends = interruptions.in_part(cx, start)
    cx.write(key, None)
    changes = tuple((key, during[key], end) for key, end in ends.items() if end is not during[key])
    return generator, Remainder(changes) if changes else None


def finish(cx: Interpreter, rest: Remainder) -> None:
    for key, during, end in rest.changes:
        now = cx.read(key)
        # What the block has changed, the generator may have built on.
        after = end if now is during else merging.merge(cx, key[1], [now, end])
        cx.write(key, after if now is during else without_constants(after))
