"""Calls answered from annotations alone: choosing an overload, and solving its type variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import gast

from livetype.syntax.scopes import scope_of
from livetype.types import arguments, assignability, classes, generics, type_expressions
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import decorator_names, last_name
from livetype.types.resolver import Behaviour
from livetype.values.joins import join, union, widen
from livetype.values.kinds import (
    ANY,
    GUESSED,
    NEVER,
    SELF,
    UNKNOWN,
    Annotation,
    Bound,
    CallableType,
    Class,
    Function,
    Instance,
    Modelled,
    Overloaded,
    TypeVar,
    Union,
    Unknown,
    Value,
    options,
)
from livetype.values.type_forms import Guard, Pack, Unpack

MAX_AMBIGUOUS_CLASSES = 3  # If unknown arguments leave more results possible, the result is unknown.
MAX_EXPANDED_UNION = 6
MAX_EXPANSIONS = 24  # Of all the union arguments together, whose options multiply.
_ANY_TEXT = ("AnyStr", "AnyOrLiteralStr")
_MUTABLE_PARAMETERS = (
    "list",
    "dict",
    "set",
    "MutableSequence",
    "MutableMapping",
    "SupportsLenAndGetItemAndSetItem",
)


@dataclass(slots=True)
class Attempt:
    function: Function
    fit: assignability.Fit
    solution: generics.Solution
    doubts: tuple[Value, ...]  # The declared types of the arguments that only may fit.


def _read(cx: Behaviour, function: Function, node: gast.expr | None) -> Value:
    if node is None:
        return UNKNOWN
    return cx.resolve(Annotation(node, type_expressions.frame_for(function.frame, function.node)))


def parameter_type(cx: Behaviour, function: Function, formal: Formal) -> Value:
    return _read(cx, function, formal.annotation)


def return_type(cx: Behaviour, function: Function) -> Value:
    """What the annotation says, before `async` wraps it."""
    return _read(cx, function, getattr(function.node, "returns", None))


def overloads_of(value: Value | None) -> Sequence[Function]:
    """One for a plain function; none for what is no function."""
    if isinstance(value, Overloaded):
        return value.overloads
    return [value] if isinstance(value, Function) else []


def has_receiver(function: Function) -> bool:
    return function.frame.kind == "class" and "staticmethod" not in decorator_names(function.node)


def from_receiver(cx: Behaviour, function: Function, passed: Arguments) -> generics.Solution:
    owner = cx.class_of_frame(function.frame) if has_receiver(function) and passed.positional else None
    if owner is None:
        return {}
    receiver = passed.positional[0]
    if isinstance(receiver, Class) and not classes.derives_from(cx, owner, "builtins:type"):
        parameters = classes.layout(cx, receiver.cls).parameters
        receiver = Instance(receiver.cls, receiver.args or parameters)
    if not isinstance(receiver, Instance):
        return {SELF: receiver}
    state = receiver if receiver.cls.in_workspace else options(cx.current(receiver))[0]
    assert isinstance(state, Instance)
    itself = widen(state) if state.cls.in_workspace else Instance(state.cls, state.args)
    known = {
        key: UNKNOWN if value is NEVER else value
        for key, value in generics.solution_for(cx, state, owner).items()
    }
    return {SELF: itself, **known}


def attempt(cx: Behaviour, function: Function, passed: Arguments, *, strict: bool = True) -> Attempt | None:
    """None if the arguments do not fit. Unless `strict`, they only go towards the solution."""
    formals = arguments.formals(function.node)
    assigned = arguments.assign(formals, passed)
    if assigned.problem and strict:
        return None
    cx.spend(assignability.STEPS_PER_SIGNATURE)
    fixed = from_receiver(cx, function, passed)
    pairs: list[tuple[Value, Value]] = []
    forwarded = None
    for formal in formals:
        if formal.annotation is None or (
            formal.kind in ("positional", "either", "keyword") and formal.name not in assigned.given
        ):
            continue
        expected = parameter_type(cx, function, formal)
        if formal.kind == "star" and (
            last_name(formal.annotation) == "args" or isinstance(expected, Modelled)
        ):
            forwarded = Arguments(tuple(assigned.extra), tuple(assigned.extra_keywords))
            if isinstance(expected, Unpack) and isinstance(expected.packed, TypeVar):
                fixed[expected.packed] = Pack(tuple(map(widen, assigned.extra)))
        elif formal.kind == "star":
            pairs += [(expected, each) for each in (*assigned.extra, *([passed.star] if passed.star else []))]
        elif formal.kind == "double-star":
            pairs += [(expected, each) for _, each in assigned.extra_keywords]
        else:
            pairs.append((expected, assigned.given[formal.name]))
    matcher = assignability.Matcher(cx, forwarded)
    doubts = []
    # Callbacks go last, so that their parameters are solved by then.
    pairs.sort(key=lambda pair: any(isinstance(each, CallableType) for each in options(pair[0])))
    for expected, actual in pairs:
        fit = matcher.match(generics.substitute(expected, fixed), actual)
        if fit is assignability.Fit.NO and strict:
            return None
        if fit is assignability.Fit.MAYBE:
            doubts.append(expected)
    found = matcher.solution
    solution = found | {key: generics.substitute(value, found) for key, value in fixed.items()}
    return Attempt(
        function, assignability.Fit.MAYBE if doubts else assignability.Fit.YES, solution, tuple(doubts)
    )


def choose(
    cx: Behaviour, overloads: Sequence[Function], passed: Arguments, room: int = MAX_EXPANSIONS
) -> list[Attempt]:
    """The overloads that may be the one: several where an argument is unknown or a union."""
    chosen: list[Attempt] = []
    if passed.star is not None:  # Any number of arguments fits only a signature that takes any number.
        overloads = [each for each in overloads if each.node.args.vararg] or overloads
    for function in overloads:
        found = attempt(cx, function, passed)
        if found is not None and not any(found.doubts == earlier.doubts for earlier in chosen):
            chosen.append(found)
            if found.fit is assignability.Fit.YES:
                break
    if chosen and chosen[0].fit is assignability.Fit.YES:
        return chosen
    values = passed.values()
    for index, value in enumerate(values):
        if isinstance(value, Union) and len(value.options) <= min(room, MAX_EXPANDED_UNION):
            variants = [
                passed.with_values([*values[:index], each, *values[index + 1 :]]) for each in value.options
            ]
            room //= len(variants)
            return [found for variant in variants for found in choose(cx, overloads, variant, room)]
    return chosen


def complete(cx: Behaviour, value: Value, solution: generics.Solution) -> Value:
    """Put the solution in. A returned callable keeps its own variables, to be solved when it is called."""
    free = [each for each in (*generics.variables([value]), SELF) if each not in solution]
    if isinstance(value, CallableType):
        own = generics.variables([*value.parameters])
        free = [each for each in free if each not in own]
    return generics.substitute(
        value, {each: generics.fallback(cx, each, solution) for each in free} | solution
    )


def result(cx: Behaviour, function: Function, solution: generics.Solution) -> Value:
    promised = return_type(cx, function)
    # Where nothing says whether it is text or bytes, it is nearly always text.
    doubtful = [key for key, each in solution.items() if key.name in _ANY_TEXT and isinstance(each, Unknown)]
    value = complete(cx, promised, solution | {each: guessed_text(cx) for each in doubtful})
    if value is NEVER and promised is not NEVER:
        value = UNKNOWN
    if isinstance(value, Guard):
        value = cx.builtin("bool")
    elif isinstance(value, Union) and ANY in value.options and len(value.options) == 2:
        value = union(each for each in value.options if each is not ANY)  # Typeshed's "may be None".
    return as_called(cx, function, value)


def as_called(cx: Behaviour, function: Function, returned: Value) -> Value:
    """A call of an `async def` gives a coroutine."""
    node = function.node
    is_coroutine = isinstance(node, gast.AsyncFunctionDef) and not scope_of(node).is_generator
    return coroutine(cx, returned) if is_coroutine else returned


def guessed_text(cx: Behaviour) -> Value:
    return Instance(cx.class_named("builtins", "str"), (), GUESSED)


def coroutine(cx: Behaviour, returned: Value) -> Value:
    return cx.standard("typing", "Coroutine", ANY, ANY, returned)


def combine(results: Sequence[Value]) -> Value:
    value = join(results)
    kinds = {each.cls if isinstance(each, Instance) else each for each in options(value)}
    return value if len(results) == 1 or len(kinds) <= MAX_AMBIGUOUS_CLASSES else UNKNOWN


def call(
    cx: Behaviour, overloads: Sequence[Function], passed: Arguments, *, strict: bool = False
) -> Value | None:
    """With `strict`, None if no overload takes the arguments."""
    if len(overloads) == 1 and not strict:
        chosen = [found] if (found := attempt(cx, overloads[0], passed, strict=False)) else []
    else:
        chosen = choose(cx, overloads, passed)
    if not chosen and not strict:
        countable = [
            each for each in overloads if not arguments.assign(arguments.formals(each.node), passed).problem
        ]
        chosen = [
            found for each in countable or overloads if (found := attempt(cx, each, passed, strict=False))
        ]
    if not chosen:
        return None
    _forget_mutable_arguments(cx, chosen[0].function, passed)
    return combine([result(cx, each.function, each.solution) for each in chosen])


def _forget_mutable_arguments(cx: Behaviour, function: Function, passed: Arguments) -> None:
    if function.frame.kind != "class" or function.name == "shuffle":
        formals = arguments.formals(function.node)
        for formal, value in zip(formals, passed.positional, strict=False):
            if formal.annotation is not None and last_name(formal.annotation) in _MUTABLE_PARAMETERS:
                cx.escape(value)


def call_type(cx: Behaviour, callee: CallableType, passed: Arguments) -> Value:
    matcher = assignability.Matcher(cx)
    if generics.variables(callee.parameters):
        for expected, actual in zip(callee.parameters, passed.positional, strict=False):
            matcher.match(expected, actual)
    value = generics.substitute(callee.returns, matcher.solution)
    return cx.builtin("bool") if isinstance(value, Guard) else value


def is_vague(value: Value) -> bool:
    """A declaration that leaves the class open, so that a closer look may pay."""
    choices = options(value)
    return len(choices) > 2 or any(
        isinstance(each, Unknown) or (isinstance(each, Instance) and each.cls.is_builtin("object"))
        for each in choices
    )


def declarations_of(callee: Value, passed: Arguments) -> tuple[Sequence[Function], Arguments]:
    if isinstance(callee, Bound):
        return declarations_of(callee.function, passed.with_first(callee.receiver))
    if isinstance(callee, Overloaded):
        return callee.overloads, passed
    return [callee] if isinstance(callee, Function) else [], passed


def parameter_types(cx: Behaviour, callee: Value) -> Sequence[Value]:
    """The annotations of its leading parameters, if it has just one signature."""
    if isinstance(callee, CallableType):
        return callee.parameters
    overloads, receivers = declarations_of(callee, Arguments())
    if len(overloads) != 1:
        return ()
    formals = [each for each in arguments.formals(overloads[0].node) if each.kind in ("positional", "either")]
    return [parameter_type(cx, overloads[0], each) for each in formals[len(receivers.positional) :]]


def is_callable(cx: Behaviour, value: Value) -> bool:
    if isinstance(value, Instance):
        return classes.lookup(cx, value.cls, "__call__") is not None or classes.layout(cx, value.cls).is_open
    return any(not isinstance(each, Instance) or is_callable(cx, each) for each in options(value))
