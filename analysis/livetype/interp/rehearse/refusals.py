"""Note library operations that may be refused, and the objects whose state the run may have lost track of.

This asks the worker nothing: checks/refused_call.py has the library judge them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import gast

from livetype.algebra import configured
from livetype.algebra.formulas import Factor, Formula, formula
from livetype.interp import cells, heap, hooks
from livetype.interp.findings import Refusal
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, rules
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.values import recipes
from livetype.values.bases import Basis
from livetype.values.kinds import Instance, Value, fact_of, is_uncertain, options, tensor_of
from livetype.values.recipes import Recipe

_WHOLE = "the object that it was taken from"
_USUAL = "the usual size"
_MAX_NESTING = 3  # As in a pipeline's list of pairs.
_LOOSE = ("frame", "series")
_STAND_IN_TABLES = ("table", *_LOOSE)


def within(cx: Interpreter, values: Iterable[Value], depth: int = _MAX_NESTING) -> Iterator[Instance]:
    """The present states of the values, and of what their built-in containers hold."""
    for state in (each for value in values for each in options(heap.current(cx, value))):
        if not isinstance(state, Instance):
            continue
        if state.cls.module != "builtins":
            yield state
        elif depth and state.args:
            entries = heap.entries_of(cx, state)
            held = [each for _, each in entries.pairs] if entries else heap.items_of(cx, state)
            yield from within(cx, state.args if held is None else held, depth - 1)


def _objects(cx: Interpreter, values: Iterable[Value]) -> list[Instance]:
    return [each for each in within(cx, values) if each.address and fact_of(each)]


def is_table(state: Value) -> bool:
    return is_stand_in_table(state) or ((fact := fact_of(state)) is not None and fact.table is not None)


def is_stand_in_table(state: Value) -> bool:
    """One with made-up rows, which the worker can vary."""
    return (fact := fact_of(state)) is not None and fact.recipe.op in _STAND_IN_TABLES


def _is_doubted(cx: Interpreter, state: Instance) -> bool:
    return bool(cx.read((state.address, cells.DOUBTED)))


def may_mislead(cx: Interpreter, values: Iterable[Value]) -> bool:
    """Whether the worker would take for sure what is not. It takes nothing for sure of a loose stand-in."""
    exact = [each for each in within(cx, values) if (fact := fact_of(each)) and fact.recipe.op not in _LOOSE]
    return any(is_uncertain(each) or (each.address and _is_doubted(cx, each)) for each in exact)


def doubt(cx: Interpreter, values: Iterable[Value]) -> None:
    """They may have changed in a way that their recipes do not record."""
    for state in _objects(cx, values):
        cx.write((state.address, cells.DOUBTED), 1)
        doubt_the_whole(cx, state)


def doubt_the_whole(cx: Interpreter, part: Value) -> None:
    """A change to a column, or to a step of a pipeline, is a change to what holds it."""
    if isinstance(part, Instance) and (whole := heap.field(cx, part, _WHOLE)):
        cx.write((part.address, _WHOLE), None)
        doubt(cx, [whole])


def hand_over(cx: Interpreter, values: Iterable[Value]) -> None:
    """A library may keep these, and change them later. It copies a table instead."""
    doubt(cx, [each for each in _objects(cx, values) if not is_table(each)])


def derive(cx: Interpreter, result: Value, operands: Sequence[Value], *, is_a_part: bool) -> None:
    """What is made from a doubted object is doubted. With `is_a_part`, it is taken from the first operand."""
    made = [each for each in _objects(cx, [result]) if heap.handle(each) not in map(heap.handle, operands)]
    given = _objects(cx, operands) if made else []
    if not given:
        return
    is_doubted = any(_is_doubted(cx, each) for each in given)
    is_a_part &= heap.handle(given[0]) is heap.handle(operands[0])
    for state in made:
        if is_a_part:
            cx.write((state.address, _WHOLE), heap.handle(given[0]))
        # Its recipe holds the whole as it is now, and unless that is made of tables, it may yet change.
        if is_doubted or (is_a_part and not cx.plugins.named(given[0].cls.package).data_attributes):
            cx.write((state.address, cells.DOUBTED), 1)


def note_usual_size(cx: Interpreter, name: str, size: int | str) -> None:
    """The symbol has that size on most rounds, as a batch has on all but the last."""
    cx.write((cx.home, (_USUAL, name)), formula(size))


def note_with_usual_sizes(
    cx: Interpreter, builder: RecipeBuilder, recipe: Recipe, title: str, operands: Sequence[Value]
) -> None:
    """For an operation that some value of such a symbol may let through."""
    names = sorted({name for size in rules.sizes_in(recipe) for name in formula(size).symbols})
    usual: dict[Factor, Formula] = {
        name: size for name in names if (size := cx.read((cx.home, (_USUAL, name))))
    }
    if usual:
        words = " and ".join(f"{name} = {configured.evaluated(size.dim)}" for name, size in usual.items())
        builder.basis = Basis("path", words)
        note(cx, builder, rules.with_sizes(recipe, lambda size: size.substitute(usual)), title, operands)


def note(
    cx: Interpreter,
    builder: RecipeBuilder,
    recipe: Recipe,
    title: str,
    operands: Sequence[Value],
    *,
    rests_on: Literal["", "gradient", "device"] = "",
    node: gast.AST | None = None,
) -> None:
    """`builder` has spelt the operands into `recipe`."""
    if (
        not cx.is_live
        or not builder.is_possible
        or builder.is_guess
        or (builder.has_open_dtype and not rests_on)
    ):
        return
    sizes = rules.sizes_in(recipe)
    if equations.assumption(cx) is not None and any(
        isinstance(configured.evaluated(each), str) for each in sizes
    ):
        return
    objects = _objects(cx, operands)
    doubted = [each for each in objects if _is_doubted(cx, each)]
    if all(map(is_stand_in_table, doubted)):
        stateful = tuple(
            each.address for each in objects if each.address and not hooks.is_network(cx, each.cls)
        )
        event = Refusal(recipe, title, stateful, not doubted, rests_on)
        cx.suspect(event, node, builder.basis or cx.world.basis_of_sizes(sizes))


def has_numbered_rows(state: Value) -> bool:
    """Whether it is a table whose rows surely have no labels but numbers."""
    recipe = fact.recipe if (fact := fact_of(state)) and is_stand_in_table(state) else None
    if recipe is None or is_uncertain(state):
        return False
    sure = recipe.parts[-1]
    return bool(sure[0] if isinstance(sure, tuple) else sure)


def try_operation(
    cx: Interpreter, name: str, operands: Sequence[Value], node: gast.AST | None = None
) -> None:
    """For one whose result is of no use to the run, such as a store into a tensor."""
    builder = RecipeBuilder(cx)
    recipe = recipes.operation(name, *map(builder.to_recipe, operands))
    note(cx, builder, recipe, name, operands, node=node)


def try_format(cx: Interpreter, node: gast.AST, value: Value, spec: str) -> None:
    builder = RecipeBuilder(cx)
    function = recipes.attribute(recipes.module("builtins"), "format")
    recipe = recipes.call(function, [builder.to_recipe(value), recipes.literal(spec)])
    note(cx, builder, recipe, "", [value], node=node)


def has_many_items(state: Value) -> bool:
    """Whether it is a table, or an array that surely holds more than one number."""
    tensor = tensor_of(state)
    return is_table(state) or (
        tensor is not None and any(each not in (None, 1) for each in tensor.dims or ())
    )


def try_truth(cx: Interpreter, node: gast.expr, value: Value) -> None:
    """The value decides a condition. An array of one item may do so."""
    state = heap.current(cx, value)
    if has_many_items(state):
        builder = RecipeBuilder(cx)
        note(cx, builder, recipes.operation("truth", builder.to_recipe(state)), "", [state], node=node)
