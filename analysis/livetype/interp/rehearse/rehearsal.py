"""Ask the worker what a library operation gives. If it cannot say, the static answer stands."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import gast

from livetype.interp import flow, heap, hooks, names, refinement
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import (
    assumed_sizes,
    clashes,
    configured_sizes,
    equations,
    failures,
    mixed_precision,
    observation,
    precision,
    recipe_builder,
    refusals,
    sizes,
    traits,
)
from livetype.types import classes, declared, generics
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import CallbackNeeded, Fact, Failed
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Assumed,
    Class,
    Entries,
    Foreign,
    Instance,
    Items,
    Observed,
    Unknown,
    Value,
    Why,
    const_of,
    fact_of,
    is_none,
    is_uncertain,
    observed,
    options,
    tensor_of,
)
from livetype.values.recipes import Recipe

MAX_CALLBACK_ROUNDS = 12  # One for each leaf of a small pytree, or each layer of a model.
# The worker's search multiplies with each operand that could be anything, and ends in no shape. From this
# many on, a precise declaration is taken instead.
DEAR_OPEN_OPERANDS = 3
MAX_OPEN_OPERANDS = 5
MAX_ROWS = 32
MAX_DISTINCT_ROWS = 6  # Enough for a shape, or a few random keys.
MAX_COMBINATIONS = 4  # Of the options of union arguments.
# If one of these cannot be rehearsed, the object is no longer what its recipe says.
_RESHAPING_METHODS = (
    "add", "append", "extend", "insert", "update", "pop", "remove", "resize", "register_", "set_",
)  # fmt: skip

_IN_PLACE = frozenset(
    {"iadd", "isub", "imul", "itruediv", "ifloordiv", "imod", "ipow", "iand", "ior", "ixor"}
)

Fallback = Callable[[], Value | None]


@dataclass(slots=True)
class Operation:
    operands: Sequence[Value]
    build: Callable[[recipe_builder.RecipeBuilder, Sequence[Value]], Recipe]
    fallback: Fallback
    title: str = ""  # For messages: an operator's name, or a callee's.
    receiver: Value | None = None  # What it may change.
    on_failure: Callable[[Failed], None] | None = None
    package: str = ""  # That of the callee.
    is_as_written: bool = True  # The program makes it, with just these operands.
    was_rehearsed: bool = False  # Set once the worker has said what it gives, and what it changes.
    mistakes: int = 0  # How many combinations of its operands' options the worker has found to be one.


def is_live_operand(cx: Interpreter, value: Value) -> bool:
    """Whether the worker may know more of the value than its declarations do."""
    if not isinstance(value, Instance) or not cx.is_live or value.cls.in_workspace:
        return False
    if sizes.is_assumed(value):
        return True
    if isinstance(value.detail, Observed):
        return not value.cls.is_builtin(*observation.SCALARS)
    if value.detail is None and heap.is_library_container(cx, value):
        return False
    return classes.is_third_party(value.cls) and not any(map(generics.mentions_workspace, value.args))


def is_live_iterable(cx: Interpreter, value: Value) -> bool:
    return is_live_operand(cx, value) and not isinstance(
        getattr(value, "detail", None), Items | Entries | Assumed
    )


def is_guess(cx: Interpreter, value: Value) -> bool:
    details = [getattr(each, "detail", None) for each in options(heap.current(cx, value))]
    return any(isinstance(each, Observed) and each.guessed for each in details)


def ask(cx: Interpreter, recipe: Recipe) -> observation.Answer:
    """Ask, stepping into each user function that the library calls on the way."""
    answers: list[tuple[str, Recipe]] = []
    for _ in range(MAX_CALLBACK_ROUNDS):
        answer = (
            configured_sizes.ask(cx, recipes.answered(recipe, answers))
            if answers
            else assumed_sizes.ask(cx, recipe)
        )
        if not isinstance(answer, CallbackNeeded):
            return answer
        function = cx.read(recipe_builder.callback_key(cx, answer.name)) or UNKNOWN
        positional = tuple(observation.value_of(cx, each) for each in answer.arguments)
        keywords = tuple((name, observation.value_of(cx, each)) for name, each in answer.keywords)
        node = cx.node
        result = cx.call(function, Arguments(positional, keywords))
        cx.node = node
        answers.append((answer.key, recipe_builder.RecipeBuilder(cx).to_recipe(result)))
    return Failed("refused")


def perform(cx: Interpreter, operation: Operation) -> Value | None:
    choices = [options(heap.current(cx, each)) for each in operation.operands]
    if not 1 < math.prod(map(len, choices)) <= MAX_COMBINATIONS:
        return _perform(cx, operation, operation.operands) or _fall_back(cx, operation)
    combinations = [each for each in itertools.product(*choices) if not _adds_nothing(each, choices)]
    with cx.guarded():
        found = flow.each_of(cx, combinations, lambda each: _perform(cx, operation, each) or NEVER)
    if len(combinations) < math.prod(map(len, choices)):
        found = [_as_guess(cx, each) for each in found]
    elif operation.mistakes == len(combinations):  # It fails whichever is the real one.
        _perform(cx, operation, combinations[0])
    return value if (value := join(found)) is not NEVER else _fall_back(cx, operation)


def _adds_nothing(combination: Sequence[Value], choices: Sequence[Sequence[Value]]) -> bool:
    """An unknown option is most likely of a kind with the known ones beside it."""
    return any(
        isinstance(value, Unknown)
        and any(not isinstance(other, Unknown) and not is_none(other) for other in among)
        for value, among in zip(combination, choices, strict=True)
    )


def _as_guess(cx: Interpreter, value: Value) -> Value:
    """What one option gave, where another was unknown: its class may stand, but none of its sizes."""
    observation.mark_uncertain(cx, value)
    return join(
        Instance(each.cls) if isinstance(each, Instance) and tensor_of(each) else without_constants(each)
        for each in options(value)
    )


def _fall_back(cx: Interpreter, operation: Operation) -> Value | None:
    value = _static_answer(cx, operation)
    if not isinstance(value, Instance) or value.address is not None or not is_live_iterable(cx, value):
        return value
    is_tensor = (
        value.cls.name in cx.plugins.tensor_classes
        or tensor_of(value)
        or cx.plugins.named(value.cls.package).has_plain_values
    )
    # With an address, a frame that was only declared can still gain columns.
    return value if is_tensor else observation.with_identity(cx, value)


def _static_answer(cx: Interpreter, operation: Operation) -> Value | None:
    """A type variable hands back a tensor argument itself, but what is computed from one is any tensor."""
    value = operation.fallback()
    is_in_place = operation.title.endswith("_") or operation.title in _IN_PLACE
    if (
        is_in_place
        or not isinstance(value, Instance)
        or not tensor_of(value)
        or value not in operation.operands
    ):
        return value
    plain = (each for each in classes.layout(cx, value.cls).mro if each.name in cx.plugins.tensor_classes)
    return Instance(next(plain, value.cls))


def _perform(cx: Interpreter, operation: Operation, operands: Sequence[Value]) -> Value | None:
    builder = recipe_builder.RecipeBuilder(cx)
    recipe = operation.build(builder, operands)
    if _is_beside_the_point(cx, builder):
        return UNKNOWN if any(cx.plugins.named(each).computes for each in recipe.packages) else None
    is_on_trial = equations.involves_an_input(cx, recipe)
    if equations.has_failed(cx) or (is_on_trial and failures.takes_an_input_apart(cx, recipe)):
        return UNKNOWN
    plugins = [cx.plugins.named(each) for each in recipe.packages]
    open_count = builder.open_count + builder.inherited_count * builder.has_shapeless
    if open_count + any(each.declares_everything for each in plugins) >= DEAR_OPEN_OPERANDS:
        stated = _declaration(cx, operation)
        if not declared.is_vague(stated) and not any(map(is_uncertain, options(stated))):
            return stated
    is_all_guesswork = builder.open_count > MAX_OPEN_OPERANDS or (
        builder.is_vague and recipe.packages <= {"builtins"}
    )
    is_asked = builder.is_possible and not is_all_guesswork
    answer = mixed_precision.ask(cx, recipe, operation.title, ask) if is_asked else Failed("refused")
    is_open = builder.has_open_dtype or precision.is_left_open(cx, operation.title, operands)
    involved = [
        *filter(None, [operation.receiver]),
        *(each for each in operands if each is not operation.receiver),
    ]
    if isinstance(answer, Failed):
        is_about_dtypes = answer.mistake == "dtype-mismatch" and (is_open or precision.is_mixing(cx))
        if operation.is_as_written and (is_about_dtypes or (is_open and _may_be_refused(answer))):
            _note_with_any_dtype(cx, operation, operands, involved)
        if is_about_dtypes:
            return None
        if not builder.is_guess and answer.mistake and (answer.clash or not is_on_trial):
            operation.mistakes += 1
            failures.report(cx, answer, operation.title, operands, operation.receiver)
        elif operation.on_failure:
            operation.on_failure(answer)
        if is_on_trial and failures.is_misfit(answer) and not builder.is_vague and not builder.is_guess:
            equations.fail(cx, answer.mistake or answer.may_be_mistake or "")
            return UNKNOWN
    if operation.is_as_written and not is_open:
        if _may_be_refused(answer):
            refusals.note(cx, builder, recipe, operation.title, involved)
        if _may_be_refused(answer) or (isinstance(answer, Fact) and answer.needs_certain_sizes):
            refusals.note_with_usual_sizes(cx, builder, recipe, operation.title, involved)
    if not isinstance(answer, Fact):
        return None
    operation.was_rehearsed = True
    if answer.warning and not builder.is_guess and not builder.is_vague and not is_on_trial:
        cx.report("library-warning", f"{operation.title}: {answer.warning}", severity="warning")
    receiver = operation.receiver
    changed = None if any(operation.title in each.ignored_changes for each in plugins) else answer.changed
    if answer.changes_arguments:
        refusals.doubt(cx, [each for each in operands if each is not receiver])
    if changed and isinstance(receiver, Instance) and not receiver.cls.in_workspace:
        _change(cx, receiver, observation.state_of(cx, changed, builder.is_guess or is_guess(cx, receiver)))
    if answer.is_receiver and isinstance(receiver, Instance) and receiver.address is not None:
        if answer.placement:
            traits.move_as_told(cx, receiver, answer.placement)
        return heap.handle(receiver)
    answer = precision.judged(cx, answer, operation.title, operands, inherits=is_open)
    value = observation.value_of(cx, answer, guessed=builder.is_guess)
    refusals.derive(cx, value, involved, is_a_part=operation.title == "getitem")
    value = _with_traits(cx, operation, operands, involved, builder, answer, value)
    if (builder.is_vague or answer.guessed) and answer.tensor is None and not answer.others:
        return reconcile(cx, value, _declaration(cx, operation))
    return value


def _note_with_any_dtype(
    cx: Interpreter, operation: Operation, operands: Sequence[Value], involved: Sequence[Value]
) -> None:
    """The library may refuse the operation whichever dtypes the open ones are."""
    others: list[Instance] = []

    def spell(value: Instance) -> Recipe | None:
        if (tensor := tensor_of(value)) and precision.is_open(value):
            return recipes.tensor(tensor.library, None, tensor.dims)
        others.append(value)
        return None

    builder = recipe_builder.RecipeBuilder(cx, spell)
    recipe = operation.build(builder, operands)
    builder.has_open_dtype = any(precision.may_match_an_open_one(cx, each) for each in others)
    refusals.note(cx, builder, recipe, operation.title, involved)


def _may_be_refused(answer: observation.Answer) -> bool:
    if isinstance(answer, Failed):
        return answer.reason == "raised" and not answer.mistake
    return isinstance(answer, Fact) and answer.failed_as_written


def _with_traits(
    cx: Interpreter,
    operation: Operation,
    operands: Sequence[Value],
    involved: Sequence[Value],
    builder: recipe_builder.RecipeBuilder,
    answer: Fact,
    value: Value,
) -> Value:
    """The result, with its own. The library is asked again if it may mind those of the operands."""
    given = traits.Operands(cx, involved, builder.is_vague)
    if stake := given.at_stake(answer, operation.package):
        again = recipe_builder.RecipeBuilder(cx, partial(given.spelt, stake=stake))
        title = f"{operation.title} on {given.devices()}" if stake == "device" else operation.title
        rests_on = "" if stake == "order" else stake
        refusals.note(cx, again, operation.build(again, operands), title, involved, rests_on=rests_on)
    return given.carry(value, answer)


def _is_beside_the_point(cx: Interpreter, builder: recipe_builder.RecipeBuilder) -> bool:
    """With nothing to fix a size, a guess at unknown operands can name a class but never show a mistake."""
    return cx.world.deadline.only_mistakes and builder.open_count > 0 and not builder.fixes_a_size


def _declaration(cx: Interpreter, operation: Operation) -> Value:
    """The static answer, without stepping into any source."""
    with cx.recorder.without_room():
        return _static_answer(cx, operation) or UNKNOWN


def _change(cx: Interpreter, before: Instance, after: Instance) -> None:
    heap.become(cx, before, after)
    refusals.doubt_the_whole(cx, before)
    is_reshaped = tensor_of(before) != tensor_of(after)
    match cx.node:
        case gast.Call(func=gast.Attribute(value=gast.Name(id=name))) if is_reshaped:
            names.bind(cx, name, after)  # Tensors have no address, and `x.unsqueeze_(0)` reshapes one.


def reconcile(cx: Interpreter, seen: Value, stated: Value) -> Value:
    """What was seen on stand-ins is kept unless a precise declaration says otherwise."""
    choices = options(stated)
    if (
        declared.is_vague(stated)
        or not choices
        or not all(isinstance(each, Instance) and each.detail is None for each in choices)
    ):
        return seen
    if any(generics.mentions_workspace(each) for each in choices):
        return stated
    states = [each for each in options(heap.current(cx, seen)) if isinstance(each, Instance)]
    if any(refinement.adds_arguments(cx, stated, state) for state in states):
        return stated
    agrees = any(
        isinstance(choice, Instance)
        and (classes.is_instance(cx, state, choice.cls) or choice.cls.module == "typing")
        for state in states
        for choice in choices
    )
    return seen if agrees or not states else stated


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
            return perform(cx, Operation((Instance(owner.cls), *operands[1:]), build, fallback))
        return fallback()

    return perform(cx, Operation(operands, build, loosely, name))


def change(cx: Interpreter, name: str, operands: Sequence[Value]) -> Value | None:
    """`setitem`, `delitem` or `setattr`. None if the worker could not follow it."""
    owner = operands[0]
    if not isinstance(owner, Instance) or owner.address is None:
        return None
    builder = recipe_builder.RecipeBuilder(cx)
    recipe = recipes.operation(name, *map(builder.to_recipe, operands))
    answer = ask(cx, recipe)
    is_judged = name != "setattr" or refusals.is_table(owner)
    if is_judged and (_may_be_refused(answer) or getattr(answer, "mistake", None)):
        refusals.note(cx, builder, recipe, name, operands)
    refusals.doubt_the_whole(cx, owner)
    if not isinstance(answer, Fact) or refusals.may_mislead(cx, operands[1:]):
        refusals.doubt(cx, [owner])
    refusals.hand_over(cx, operands[1:])
    if isinstance(answer, Fact) and answer.changed is not None:
        heap.become(cx, owner, observation.state_of(cx, answer.changed, is_guess(cx, owner)))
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
    return perform(cx, operation)


def rows(cx: Interpreter, value: Instance) -> list[Value] | None:
    """The items of a tensor whose first size is known and small."""
    tensor = tensor_of(value)
    count = tensor.dims[0] if tensor and tensor.dims else None
    if not isinstance(count, int) or count > MAX_ROWS or is_guess(cx, value) or not cx.is_live:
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
    return table is not None and table.is_closed and not table.is_series and not is_guess(cx, value)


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
    if _is_beside_the_point(cx, builder):
        return UNKNOWN
    answer = ask(cx, recipes.attribute(recipe, name))
    if isinstance(answer, Failed) and answer.mistake == "dtype-mismatch" and not builder.is_guess:
        failures.report(cx, answer, name, (), None)
    if _may_be_refused(answer) and isinstance(owner, Instance) and not name.startswith("_"):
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
    result = perform(cx, operation) or UNKNOWN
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

    return perform(cx, Operation(passed.values(), build, fallback, name))
