"""Ask the worker what a library operation gives. If it cannot say, the static answer stands."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import gast

from livetype.interp import flow, heap, names, refinement
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import (
    assumed_sizes,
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
    Entries,
    Instance,
    Items,
    Observed,
    Unknown,
    Value,
    is_none,
    is_uncertain,
    options,
    tensor_of,
)
from livetype.values.recipes import Recipe

MAX_CALLBACK_ROUNDS = 12  # One for each leaf of a small pytree, or each layer of a model.
# The worker's search multiplies with each operand that could be anything, and ends in no shape. From this
# many on, a precise declaration is taken instead.
DEAR_OPEN_OPERANDS = 3
MAX_OPEN_OPERANDS = 5
MAX_COMBINATIONS = 4  # Of the options of union arguments.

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
    if is_beside_the_point(cx, builder):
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
        if operation.is_as_written and (is_about_dtypes or (is_open and may_be_refused(answer))):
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
        if may_be_refused(answer):
            refusals.note(cx, builder, recipe, operation.title, involved)
        if may_be_refused(answer) or (isinstance(answer, Fact) and answer.needs_certain_sizes):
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


def may_be_refused(answer: observation.Answer) -> bool:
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


def is_beside_the_point(cx: Interpreter, builder: recipe_builder.RecipeBuilder) -> bool:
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
