"""What a cell holds where branches meet."""

from __future__ import annotations

from typing import Any

from livetype.engine.store import Cells
from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.values.joins import join, union
from livetype.values.kinds import (
    Address,
    Class,
    Detail,
    Entries,
    Instance,
    Items,
    Observed,
    Unknown,
    Value,
    Why,
    is_none,
    observed,
    options,
)
from livetype.values.recipes import Recipe

_NOT_INSTALLED = Unknown(Why.IMPORT)


def merge(cx: Interpreter, name: object, held: list[Any]) -> Any:
    """One cell, from what it held at the end of each branch. None means absent."""
    first = held[0]
    if all(each is first for each in held):
        return first
    present = [each for each in held if each is not None]
    sample = present[0]
    if isinstance(sample, frozenset):
        return _merge_paths(present) if len(present) == len(held) else None
    if type(name) is tuple and name[0] == "condition":
        return None
    if name is cells.STATE:
        return _merge_states(cx, present)
    if name in (cells.NAMES, cells.ANNOTATED, cells.STARS, cells.CHANGED):
        return tuple({item: None for each in present for item in each})
    if isinstance(sample, int):
        return max(present)
    if not isinstance(sample, Value) or not isinstance(name, str):
        return present[-1]
    # Of `try: import a / except ImportError: import b as a`, only what is installed can be meant.
    installed = [each for each in present if each is not _NOT_INSTALLED]
    return join(present if all(map(is_none, installed)) else installed)


def _merge_paths(held: list[frozenset[tuple[str, Value]]]) -> frozenset[tuple[str, Value]]:
    tables = [dict(each) for each in held]
    shared = set(tables[0]).intersection(*tables)
    return frozenset((path, join(table[path] for table in tables)) for path in shared)


def _merge_states(cx: Interpreter, held: list[Value]) -> Value:
    states = [each for each in options(union(held)) if isinstance(each, Instance)]
    first = states[0]
    if len(states) == 1:
        return first
    details = [state.detail for state in states]
    if all(isinstance(each, Observed) for each in details):
        return _one_observed_state(cx, states)
    args = tuple(join(column) for column in zip(*(state.args for state in states), strict=False))
    return Instance(first.cls, args, _merge_contents(details), first.address)


def _one_observed_state(cx: Interpreter, states: list[Instance]) -> Instance:
    """The state with the longest history, as a guess. One that is a guess already stays, so loops settle."""
    seen = [(each, each.detail) for each in states if isinstance(each.detail, Observed)]
    switches = cx.plugins.named(states[0].cls.package).mode_switches
    if len({(_before(switches, detail.recipe), detail.guessed) for _, detail in seen}) == 1:
        return max(seen, key=lambda pair: pair[1].recipe.depth)[0]
    state, detail = seen[0] if seen[0][1].guessed else max(seen, key=lambda pair: pair[1].recipe.depth)
    return Instance(state.cls, state.args, observed(detail.fact, guessed=True), state.address)


def _merge_contents(details: list[Detail | None]) -> Detail | None:
    rows = [each.values for each in details if isinstance(each, Items)]
    if len(rows) == len(details) and len({len(row) for row in rows}) == 1:
        return Items(tuple(join(column) for column in zip(*rows, strict=True)))
    tables = [each for each in details if isinstance(each, Entries)]
    if len(tables) != len(details):
        return None
    by_key: dict[Value, list[Value]] = {}
    for table in tables:
        for key, value in table.pairs:
            by_key.setdefault(key, []).append(value)
    complete = all(table.complete and len(table.pairs) == len(by_key) for table in tables)
    return Entries(tuple((key, join(values)) for key, values in by_key.items()), complete)


def _before(methods: tuple[str, ...], recipe: Recipe) -> Recipe:
    """The object as it was before its latest calls of these methods."""
    while recipe.op == "after":
        match recipe.parts[0]:
            case Recipe(op="call", parts=(Recipe(op="attr", parts=(Recipe() as receiver, name)), *_)) if (
                name in methods
            ):
                recipe = receiver
            case _:
                break
    return recipe


def class_default(cx: Interpreter, address: Address, name: str, outcome: Cells) -> Value | None:
    """What an object that lacks the field gives instead. None if it does not exist in that outcome."""
    made = outcome.get((address, cells.CLASS)) or cx.read((address, cells.CLASS))
    if not isinstance(made, Class):
        return None
    return cx.default_member(Instance(made.cls, (), None, address), name)
