"""Spell an operator, a store, an attribute or a call on a library's object as an operation to rehearse."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from livetype.interp import heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import (
    clashes,
    equations,
    failures,
    observation,
    operations,
    precision,
    recipe_builder,
    refusals,
    sizes,
    traits,
)
from livetype.interp.rehearse.operations import Fallback, Operation
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import Fact, Failed
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Foreign,
    Instance,
    Unknown,
    Value,
    Why,
    const_of,
    fact_of,
    observed,
    tensor_of,
)
from livetype.values.recipes import Recipe

MAX_ROWS = 32
MAX_DISTINCT_ROWS = 6  # Enough for a shape, or a few random keys.
# If one of these cannot be rehearsed, the object is no longer what its recipe says.
_RESHAPING_METHODS = (
    "add", "append", "extend", "insert", "update", "pop", "remove", "resize", "register_", "set_",
)  # fmt: skip


def operate(cx: Interpreter, name: str, operands: Sequence[Value], fallback: Fallback) -> Value | None:
    def build(builder: recipe_builder.RecipeBuilder, values: Sequence[Value]) -> Recipe:
        return recipes.operation(name, *map(builder.to_recipe, values))

    if name == "getitem" and sizes.is_assumed(operands[0]):
        key = const_of(operands[1])
        return (key and sizes.part_of(cx, operands[0], key.value)) or UNKNOWN

    if any(map(sizes.is_assumed, operands)) and not any(map(tensor_of, operands)):
        return fallback()

    def loosely() -> Value | None:
        """The real object may have what ours lacks, such as a column that code out of sight added."""
        owner = heap.current(cx, operands[0])
        fact = fact_of(owner)
        if name == "getitem" and isinstance(owner, Instance) and fact and fact.keys:
            return operations.perform(cx, Operation((Instance(owner.cls), *operands[1:]), build, fallback))
        return fallback()

    return operations.perform(cx, Operation(operands, build, loosely, name))


def change(cx: Interpreter, name: str, operands: Sequence[Value]) -> Value | None:
    """`setitem`, `delitem` or `setattr`. None if the worker could not follow it."""
    owner = operands[0]
    if not isinstance(owner, Instance) or owner.address is None:
        return None
    builder = recipe_builder.RecipeBuilder(cx)
    recipe = recipes.operation(name, *map(builder.to_recipe, operands))
    answer = operations.ask(cx, recipe)
    is_judged = name != "setattr" or refusals.is_table(owner)
    if is_judged and (operations.may_be_refused(answer) or getattr(answer, "mistake", None)):
        refusals.note(cx, builder, recipe, name, operands)
    refusals.doubt_the_whole(cx, owner)
    if not isinstance(answer, Fact) or refusals.may_mislead(cx, operands[1:]):
        refusals.doubt(cx, [owner])
    refusals.hand_over(cx, operands[1:])
    if isinstance(answer, Fact) and answer.changed is not None:
        heap.become(cx, owner, observation.state_of(cx, answer.changed, operations.is_guess(cx, owner)))
        return None if builder.is_vague else owner
    if isinstance(answer, Failed) and name != "setattr":
        observation.forget(cx, owner)
    return None


def derive(
    cx: Interpreter, value: Value, make: Callable[[Recipe], Recipe], fallback: Fallback
) -> Value | None:
    if sizes.is_assumed(value):
        return UNKNOWN
    if isinstance(value, Instance) and value.cls.name == "device" and make is recipes.entered:
        traits.change_default_device(cx)
    operation = Operation(
        [value],
        lambda builder, values: make(builder.to_recipe(values[0])),
        fallback,
        receiver=value,
        is_as_written=False,
    )
    return operations.perform(cx, operation)


def rows(cx: Interpreter, value: Instance) -> list[Value] | None:
    """The items of a tensor whose first size is known and small."""
    tensor = tensor_of(value)
    count = tensor.dims[0] if tensor and tensor.dims else None
    if not isinstance(count, int) or count > MAX_ROWS or operations.is_guess(cx, value) or not cx.is_live:
        return None
    if count > MAX_DISTINCT_ROWS:
        row = derive(cx, value, recipes.element, lambda: None)
        return [row] * count if row else None
    found = [derive(cx, value, partial(recipes.nth, index=index), lambda: None) for index in range(count)]
    return None if None in found else [each for each in found if each]


def _lacks(cx: Interpreter, recipe: Recipe, name: str) -> bool:
    listed = observation.live_members(cx, recipe)
    return listed is not None and name not in listed


def _is_closed_table(cx: Interpreter, value: Value) -> bool:
    table = fact.table if (fact := fact_of(heap.current(cx, value))) else None
    return (
        table is not None and table.is_closed and not table.is_series and not operations.is_guess(cx, value)
    )


def attribute(cx: Interpreter, owner: Value, name: str) -> Value | None:
    is_plain_user_object = (
        isinstance(owner, Instance) and owner.cls.in_workspace and not classes.library_base(cx, owner.cls)
    )
    if sizes.is_assumed(owner):
        return sizes.part_of(cx, owner, name)
    if not cx.is_live or is_plain_user_object:
        return None
    builder = recipe_builder.RecipeBuilder(cx)
    recipe = builder.to_recipe(owner)
    if operations.is_beside_the_point(cx, builder):
        return UNKNOWN
    answer = operations.ask(cx, recipes.attribute(recipe, name))
    if isinstance(answer, Failed) and answer.mistake == "dtype-mismatch" and not builder.is_guess:
        failures.report(cx, answer, name, (), None)
    if operations.may_be_refused(answer) and isinstance(owner, Instance) and not name.startswith("_"):
        refusals.note(cx, builder, recipes.attribute(recipe, name), "", [owner])
    if isinstance(answer, Failed) and tensor_of(owner) and _lacks(cx, recipe, name):
        if equations.involves_an_input(cx, recipe):
            equations.fail(cx)
        return Unknown(Why.ATTRIBUTE)  # Most likely half typed, and not worth reading a huge stub for.
    if isinstance(answer, Failed) and _is_closed_table(cx, owner) and _lacks(cx, recipe, name):
        return Unknown(Why.ABSENT)
    if not isinstance(answer, Fact) or not builder.is_possible:
        return None
    if answer.kind == "function" and builder.is_guess:
        return Foreign(observed(answer, guessed=True), owner, name)
    answer = precision.judged(cx, answer, "", [owner], inherits=builder.has_open_dtype)
    value = observation.value_of(cx, answer, owner, name, guessed=builder.is_guess)
    if answer.kind != "instance" or not isinstance(owner, Instance):
        return value
    refusals.derive(cx, value, [owner], is_a_part=True)
    is_a_weight = (
        answer.tensor and hooks.is_network(cx, owner.cls) and not cx.read((cx.home, traits.GRADIENTS_OFF))
    )
    has_traits = tensor_of(owner) or is_a_weight
    return traits.Operands(cx, [owner], builder.is_vague).carry(value, answer) if has_traits else value


def call(
    cx: Interpreter, callee: Value, passed: Arguments, fallback: Fallback, *, checked: bool = False
) -> Value:
    if not cx.is_live:
        return fallback() or UNKNOWN
    if sizes.is_assumed(callee):
        return UNKNOWN
    receiver = callee.owner if isinstance(callee, Foreign) else callee
    title = _title(callee)
    is_method = isinstance(callee, Foreign) and isinstance(receiver, Instance)

    def build(builder: recipe_builder.RecipeBuilder, values: Sequence[Value]) -> Recipe:
        builder.is_guess |= isinstance(callee, Foreign) and callee.observed.guessed
        recipe = builder.call(
            builder.to_recipe(callee), passed.with_values(values[1:] if is_method else values)
        )
        if cx.plugins.named(hooks.model_name(callee).partition(":")[0]).is_distinct(callee):
            return recipes.distinct(recipe, cx.count(recipe))
        return recipe

    reasons: list[str] = []

    def statically() -> Value | None:
        """Where the real function ran and failed, its source is too involved to do better."""
        if isinstance(callee, Foreign) and "raised" in reasons:
            with cx.recorder.without_room():
                return fallback()
        return fallback()

    def on_failure(failure: Failed) -> None:
        reasons.append(failure.reason)
        if isinstance(callee, Foreign):
            observation.note_unseen_changes(cx, callee, passed.values())
        if checked:
            failures.check_arguments(cx, failure, callee, passed)
        is_reshaping = title.startswith(_RESHAPING_METHODS) or passed.get(None, "inplace") is not None
        if is_method and is_reshaping and isinstance(receiver, Instance) and not receiver.cls.in_workspace:
            observation.forget(cx, receiver)

    operands = [*([receiver] if receiver and is_method else []), *passed.values()]
    is_layer = isinstance(callee, Instance) and hooks.is_network(cx, callee.cls)  # A container may call it.
    package = hooks.model_name(callee).partition(":")[0]
    operation = Operation(
        operands, build, statically, title, receiver, on_failure, package, checked or is_layer
    )
    result = operations.perform(cx, operation) or UNKNOWN
    is_unseen = bool(reasons) or not operation.was_rehearsed
    if is_unseen or not (tensor_of(result) or refusals.is_table(heap.current(cx, result))):
        refusals.hand_over(cx, operands if is_unseen else passed.values())
        for each in refusals.within(cx, passed.values()):
            traits.move(cx, each, None)
    if isinstance(callee, Class):
        clashes.remember_making(cx, result)
    if not is_method:
        observation.doubt_arguments(cx, passed, result)
    return result


def _title(callee: Value) -> str:
    if isinstance(callee, Foreign):
        return callee.name
    return callee.cls.name if isinstance(callee, Instance | Class) else ""


def call_built_in(
    cx: Interpreter, name: str, passed: Arguments, fallback: Fallback = lambda: None
) -> Value | None:
    """`len`, `list` and their like, on a library's object."""

    def build(builder: recipe_builder.RecipeBuilder, values: Sequence[Value]) -> Recipe:
        return builder.call(recipes.attribute(recipes.module("builtins"), name), passed.with_values(values))

    return operations.perform(cx, Operation(passed.values(), build, fallback, name))
