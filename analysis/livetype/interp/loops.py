"""Loops. A short, known sequence is followed item by item; any other loop runs to a fixed point."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import gast

from livetype.engine.store import Cells
from livetype.interp import (
    assignments,
    candidates,
    cells,
    flow,
    heap,
    hooks,
    iteration,
    narrowing,
    protocols,
    statements,
)
from livetype.interp.interpreter import Interpreter
from livetype.syntax.nodes import walk
from livetype.syntax.shape_uses import shape_use
from livetype.types.declarations import last_name
from livetype.values.joins import join
from livetype.values.kinds import NEVER, UNKNOWN, Instance, Value

MAX_UNROLLED_ITEMS = 64  # Enough for the layers of a large network.
MAX_UNROLLED_COUNTING = 3  # A longer `range` is followed only if its loop builds something, or picks layers.
MAX_UNROLLED_STEPS = 20_000
MAX_RANK = 8
_BUILDERS = frozenset({"append", "extend", "insert", "add", "setattr"})


def run_for(cx: Interpreter, node: gast.For | gast.AsyncFor) -> None:
    iterable = cx.evaluate(node.iter)
    cx.node = node.iter
    candidates.use(cx, node.iter, node.iter, iterable, "iterate over")
    if isinstance(node, gast.AsyncFor):
        items, element = None, protocols.async_element(cx, iterable)
    else:
        items = iteration.exact_items(cx, iterable)
        element = iteration.element(cx, iterable) if items is None else join(items)

    def visit(item: Value) -> None:
        assignments.assign(cx, node.target, item)
        cx.run_block(node.body)

    if element is NEVER and (items is None or statements.holds_target(cx, [node.target, *node.body])):
        state = heap.current(cx, iterable)
        declared = state.args[0] if isinstance(state, Instance) and state.args else NEVER
        items, element = None, UNKNOWN if declared is NEVER else declared
        if isinstance(state, Instance) and state.cls.is_builtin("enumerate"):
            element = heap.new_tuple(cx, (cx.builtin("int"), element))
    if items is not None and _is_worth_unrolling(cx, node, iterable, items):
        breaks = unroll(cx, items, visit)
    else:
        breaks = repeat(cx, lambda: visit(element), at_least_once=bool(items))
    _finish(cx, node.orelse, breaks)


def _is_worth_unrolling(
    cx: Interpreter, node: gast.For | gast.AsyncFor, iterable: Value, items: Sequence[Value]
) -> bool:
    if len(items) <= 1:
        return True
    if not (isinstance(iterable, Instance) and iterable.cls.is_builtin("range")):
        return len(items) <= MAX_UNROLLED_ITEMS
    inside = [each for statement in node.body for each in walk(statement)]
    called = {last_name(each) for each in inside if isinstance(each, gast.Call)}
    has_loop = any(isinstance(each, gast.For | gast.While) for each in inside)
    receiver = cx.read((cx.frame, cells.RECEIVER))
    is_in_a_network = isinstance(receiver, Instance) and hooks.is_network(cx, receiver.cls)
    if (has_loop and not is_in_a_network) or called & cx.plugins.training_calls:
        return False  # A training loop: every turn is alike, and dear.
    picks_layers = is_in_a_network and any(_picks_a_part(each, node.target) for each in inside)
    is_varied = picks_layers or called & (_BUILDERS | cx.plugins.layer_adders)
    return len(items) <= (MAX_UNROLLED_ITEMS if is_varied else MAX_UNROLLED_COUNTING * (not has_loop))


def _picks_a_part(node: gast.AST, counter: gast.expr) -> bool:
    """`self.layers[i]`, or `getattr(self, f"layer{i}")`."""
    match node:
        case (
            gast.Subscript(slice=gast.Name() | gast.BinOp() as index)
            | gast.Call(func=gast.Name(id="getattr"), args=[_, index])
        ):
            return any(isinstance(each, gast.Name) and each.id == last_name(counter) for each in walk(index))
    return False


def unroll(cx: Interpreter, items: Sequence[Value], visit: Callable[[Value], None]) -> list[Cells]:
    """Leaves the state at the loop's normal end, and returns those at its breaks."""
    began, floor = cx.recorder.steps, cx.store.push()
    breaks: list[Cells] = []
    for index, item in enumerate(items):
        if cx.recorder.steps - began > MAX_UNROLLED_STEPS or not cx.recorder.has_room():
            visit_rest, before = partial(visit, join(items[index:])), cx.store.since(floor)
            breaks += [before | each for each in repeat(cx, visit_rest, at_least_once=True)]
            break
        again, broke = flow.one_pass(cx, partial(visit, item))
        breaks += [cx.store.since(floor) | each for each in broke]
        flow.resume(cx, again)
        if not cx.alive:
            break
    return _conclude(cx, breaks)


def _conclude(cx: Interpreter, breaks: list[Cells]) -> list[Cells]:
    """Apply the top overlay, and restate the breaks so that they undo what they did not see."""
    changes = cx.store.pop()
    if breaks:
        undo = {key: cx.read(key) for key in changes}
        breaks = [undo | each for each in breaks]
    cx.store.apply(changes)
    return breaks


def repeat(cx: Interpreter, body: Callable[[], None], *, at_least_once: bool = False) -> list[Cells]:
    """Like `unroll`, for an unknown number of turns."""
    head, again, breaks = flow.fixed_point(cx, body)
    cx.store.push()
    flow.resume(cx, again if at_least_once else [head])
    return _conclude(cx, breaks)


def _follow_ranks(cx: Interpreter, node: gast.While) -> None:
    """`while mask.ndim < x.ndim` is followed turn by turn, for as long as it is sure to go on."""
    is_on_ranks = any((use := shape_use(each)) and use.kind == "rank" for each in walk(node.test))
    if is_on_ranks and all(isinstance(each, gast.Assign) for each in node.body):
        for _ in range(MAX_RANK):
            if not cx.alive or narrowing.test(cx, node.test)[2] is not None:
                break
            cx.run_block(node.body)


def run_while(cx: Interpreter, node: gast.While) -> None:
    _follow_ranks(cx, node)
    if not cx.alive:
        return
    is_entered: list[bool] = []  # For each round, whether its test cannot fail.

    def turn() -> None:
        _, yes, no = narrowing.test(cx, node.test)
        is_entered.append(no is None)
        flow.branch(cx, statements.arm(cx, yes, node.body))

    head, again, breaks = flow.fixed_point(cx, turn)
    cx.store.push()
    flow.resume(cx, again if is_entered[0] and again else [head])
    breaks = _conclude(cx, breaks)
    _, _, no = narrowing.test(cx, node.test)
    if no is None and (breaks or isinstance(node.test, gast.Constant)):
        cx.alive = False
    cx.store.push(no)
    _finish(cx, node.orelse, _conclude(cx, breaks))


def _finish(cx: Interpreter, orelse: Sequence[gast.stmt], breaks: list[Cells]) -> None:
    cx.store.push()
    if breaks and orelse:
        with cx.guarded():
            cx.run_block(orelse)
    else:
        cx.run_block(orelse)
    changes = cx.store.pop()
    flow.resume(cx, [changes, *breaks] if cx.alive else breaks)
