"""Comprehensions and generator expressions. Over known items, their results are known too."""

from __future__ import annotations

import gast

from livetype.interp import (
    assignments,
    candidates,
    flow,
    heap,
    iteration,
    laziness,
    loops,
    narrowing,
    protocols,
)
from livetype.interp.interpreter import Interpreter
from livetype.values.joins import item_type, join
from livetype.values.kinds import NEVER, UNKNOWN, Frame, Instance, Items, Value

Comprehension = gast.ListComp | gast.SetComp | gast.DictComp | gast.GeneratorExp


class _Collector:
    def __init__(self, cx: Interpreter, node: Comprehension) -> None:
        self.cx = cx
        self.node = node
        self.rows: list[tuple[Value, Value]] = []
        self.exact = True

    def clause(self, index: int, iterable: Value) -> None:
        cx, clause = self.cx, self.node.generators[index]
        if not clause.is_async:
            candidates.use(cx, clause.iter, clause.iter, iterable, "iterate over")
        items = None if clause.is_async else iteration.exact_items(cx, iterable)
        items = iteration.labels(cx, iterable) if items is None and clause.ifs else items
        room = loops.MAX_UNROLLED_ITEMS - len(self.rows) if cx.recorder.has_room() else 1
        if items is None or len(items) > room or (not items and self.node in cx.target):
            read = protocols.async_element if clause.is_async else iteration.element
            self.visit_many(index, read(cx, iterable))
            return
        began = cx.recorder.steps
        for position, item in enumerate(items):
            if cx.recorder.steps - began > loops.MAX_UNROLLED_STEPS:
                self.visit_many(index, join(items[position:]))
                break
            self.visit(index, item)

    def visit(self, index: int, item: Value) -> None:
        assignments.assign(self.cx, self.node.generators[index].target, item)
        self.filter(index, 0)

    def visit_many(self, index: int, item: Value) -> None:
        self.exact = False
        flow.any_number_of_times(self.cx, lambda: self.visit(index, UNKNOWN if item is NEVER else item))

    def filter(self, index: int, position: int) -> None:
        cx, clauses = self.cx, self.node.generators
        if position < len(clauses[index].ifs):
            _, yes, no = narrowing.test(cx, clauses[index].ifs[position])
            if yes is not None or self.node in cx.target:
                self.exact &= no is None
                arms: list[flow.Arm] = [(yes or {}, lambda: self.filter(index, position + 1))]
                flow.branch(cx, arms if no is None else [*arms, ({}, lambda: None)], is_tested=True)
        elif index + 1 < len(clauses):
            self.clause(index + 1, cx.evaluate(clauses[index + 1].iter))
        else:
            rows, is_exact = self.produce()
            self.rows += rows
            self.exact &= is_exact

    def produce(self) -> tuple[list[tuple[Value, Value]], bool]:
        """The rows of one turn, and whether they are exactly those."""
        cx, node = self.cx, self.node
        if isinstance(node, gast.DictComp):
            if node.value is None:  # `{**key for ...}`
                return iteration.mapping_pairs(cx, cx.evaluate(node.key), self.rows)
            return [(cx.evaluate(node.key), cx.evaluate(node.value))], True
        value = cx.evaluate(node.elt)
        if not isinstance(node.elt, gast.Starred):
            return [(NEVER, value)], True
        items = iteration.exact_items(cx, value)
        if items is None:
            return [(NEVER, iteration.element(cx, value))], False
        return [(NEVER, each) for each in items], True


def evaluate(cx: Interpreter, node: Comprehension) -> Value:
    first = cx.evaluate(node.generators[0].iter)
    candidates.use(cx, node.generators[0].iter, node.generators[0].iter, first, "iterate over")
    if not isinstance(node, gast.GeneratorExp) or laziness.is_read_at_once(node):
        return _collect(cx, node, first)
    with cx.guarded():  # It reads its variables when it is used, and they may have changed by then.
        return laziness.later(cx, node, lambda: _collect(cx, node, first))


def _collect(cx: Interpreter, node: Comprehension, first: Value) -> Value:
    outer = cx.frame
    place = hash((node.chunk.text, node.start))
    collector = _Collector(cx, node)
    frame = Frame(outer.tree, cx.home.tree, "comprehension", outer, outer.name, place)
    with cx.inside(frame):
        collector.clause(0, first)
    values, exact = [value for _, value in collector.rows], collector.exact
    exact &= NEVER not in values
    if isinstance(node, gast.DictComp):
        return heap.new_mapping(cx, collector.rows, exact=exact)
    if isinstance(node, gast.GeneratorExp):
        if any(clause.is_async for clause in node.generators):
            return cx.standard("typing", "AsyncGenerator", item_type(values), cx.none)
        cls = cx.class_named("typing", "Generator")
        return Instance(cls, (item_type(values), cx.none, cx.none), Items(tuple(values)) if exact else None)
    kind = "list" if isinstance(node, gast.ListComp) else "set"
    return heap.new_sequence(cx, cx.class_named("builtins", kind), values, exact=exact)
