"""What code anywhere in the workspace stores on an object that a framework shares, such as Flask's `g`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import gast

from livetype.engine.traces import descendants
from livetype.interp import budgets, tabled
from livetype.interp.interpreter import Interpreter
from livetype.plugins import reading
from livetype.project.sources import Source
from livetype.syntax.nodes import walk
from livetype.syntax.paths import NamedFunction, ancestors, class_around, enclosing_function
from livetype.types.declarations import last_name
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Unknown,
    Value,
    has_unknown,
    is_none,
    options,
)

MAX_SITES = 4  # Later ones seldom add a class.
STEPS_FOR_A_SITE = 1_500

Owners = Callable[[gast.expr], bool]  # Whether an expression means the shared object.


def spelt_as(*names: str) -> Owners:
    return lambda node: last_name(node) in names


def shared(cx: Interpreter, label: str, name: str) -> Value | None:
    """What is stored on any object of a library's class, by whichever name or route."""
    held = tabled.shared_field(cx, label, name)
    if held is None or not has_unknown(held):
        return held
    # The tables lack what only a plugin or a rehearsal knows, such as the row of a query.
    values = [value for _, value in assignments(cx, may_be(cx, label), name)]
    found = join((held, any_of(cx, values) or UNKNOWN))
    is_complete = 0 < len(values) <= MAX_SITES and not any(
        has_unknown(_value_at(cx, each)) for each in values
    )
    known = join(each for each in options(found) if not isinstance(each, Unknown))
    return known if is_complete and not tabled.says_little(cx, known) else found


def may_be(cx: Interpreter, label: str) -> Owners:
    """An expression that is known to be of another class is ruled out."""
    return lambda node: any(
        isinstance(each, Unknown) or reading.is_a(cx, each, label) for each in options(_value_at(cx, node))
    )


def _sources(cx: Interpreter, word: str) -> Iterator[Source]:
    """Tests come last, since they store mocks."""
    return iter(sorted(reading.sources_with(cx, word), key=lambda each: "test" in each.name))


def nodes_with(cx: Interpreter, word: str) -> Iterator[gast.AST]:
    """All the nodes of the statements that may hold the word."""
    for source in _sources(cx, word):
        for statement in reading.statements_with(source.tree.body, word):
            cx.world.deadline.check()
            yield from walk(statement)


def assignments(cx: Interpreter, owners: Owners, name: str) -> Iterator[tuple[gast.Attribute, gast.expr]]:
    for source in _sources(cx, f".{name}"):
        stores = cx.world.index.facts(source.path).uses.stores
        if any(each.endswith(f".{name}") for each in stores):
            for statement in reading.statements_with(source.tree.body, f".{name}"):
                yield from (each for each in _assignments_in(statement, owners) if each[0].attr == name)


def _assignments_in(statement: gast.AST, owners: Owners) -> Iterator[tuple[gast.Attribute, gast.expr]]:
    for node in walk(statement):
        if isinstance(node, gast.Assign | gast.AnnAssign) and node.value is not None:
            for target in node.targets if isinstance(node, gast.Assign) else [node.target]:
                if isinstance(target, gast.Attribute) and owners(target.value):
                    yield target, node.value


def stored_names(cx: Interpreter, *owners: str) -> list[str]:
    """The attributes that are stored on something spelt with one of these names."""
    found = (
        target.attr
        for owner in owners
        for source in reading.sources_with(cx, f"{owner}.")
        if {owner, ""} & {each.partition(".")[0] for each in cx.world.index.facts(source.path).uses.stores}
        for statement in reading.statements_with(source.tree.body, f"{owner}.")
        for target, _ in _assignments_in(statement, spelt_as(owner))
    )
    return list(dict.fromkeys(found))


def stored(cx: Interpreter, owners: Owners, name: str) -> Value | None:
    return any_of(cx, (value for _, value in assignments(cx, owners, name)))


def any_of(cx: Interpreter, nodes: Iterable[gast.expr]) -> Value | None:
    """The type of these expressions, wherever they stand. None if there are none."""
    found = [_value_at(cx, node) for node, _ in zip(nodes, range(MAX_SITES), strict=False)]
    known = [each for value in found for each in options(value) if not isinstance(each, Unknown)]
    if not found:
        return None
    return join(known if any(not is_none(each) for each in known) else [*known, UNKNOWN])


def _value_at(cx: Interpreter, node: gast.expr) -> Value:
    function, frame = enclosing_function(ancestors(node)), module_frame(node.chunk.tree)
    if cx.home.in_library or node in cx.under_way:
        return UNKNOWN
    cx.under_way.add(node)
    cx.store.push()
    try:
        if not isinstance(function, NamedFunction):
            return reading.any_like(cx, reading.evaluated(cx, frame, node))
        return _in_function(cx, Function(function, _frame_around(cx, function, frame)), node)
    finally:
        cx.store.pop()  # The function has not really been called here.
        cx.under_way.discard(node)


def _frame_around(cx: Interpreter, function: NamedFunction, module: Frame) -> Frame:
    holder = class_around(function)
    cls = cx.read((module, holder.name)) if holder else None
    return cls.cls.frame if isinstance(cls, Class) and cls.cls.frame else module


def _in_function(cx: Interpreter, function: Function, node: gast.expr) -> Value:
    def run() -> None:
        with budgets.own_allowance(cx, STEPS_FOR_A_SITE, budgets.Budget.ABOUT_TO_ASSUME), cx.guarded():
            cx.write((cx.home, function.node), None)  # It may be the very function that asks.
            cx.call_as_declared(function)

    trace = cx.recorder.run(None, None, run)
    del cx.recorder.trace.children[trace]
    noted = (each.facts.get(node) for each in descendants([trace]))
    return join(
        [reading.any_like(cx, each) for each in noted if each]
        or [reading.evaluated(cx, function.frame, node)]
    )
