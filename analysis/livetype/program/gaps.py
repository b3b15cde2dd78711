"""Fill in what a context leaves unknown, from the rest of the project. It is shown as a guess."""

from __future__ import annotations

from livetype.engine.store import Cells
from livetype.interp import cells, stepping
from livetype.interp.guesses import Guesser
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.program import assumed_parameters, assumptions, fields
from livetype.program.evaluation import Context
from livetype.program.survey import Survey, says_nothing
from livetype.types import arguments
from livetype.types.arguments import Formal
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Value, has_unknown, is_none, options

MAX_ROUNDS = 2  # A field that is filled in may have fields of its own.
MAX_FIELDS = 8  # In each round.


def guessed(guesser: Guesser, context: Context) -> Context:
    """With only what the guesser says, which takes no search."""
    call = context.calls[0].key
    assert isinstance(call, Call)
    return _again(guesser, context, call.values, {})


def _again(guesser: Guesser, context: Context, values: tuple[Value, ...], known: Cells) -> Context:
    call = context.calls[0].key
    assert isinstance(call, Call)
    function = call.function
    state = context.state.extended({**known, (context.state.run.frame, cells.GUESSER): guesser}).then(
        ("assumed", function, values), function.node, lambda cx: stepping.enter(cx, function, values)
    )
    return Context(state, state.calls(function.node), context.site, is_guessed=True)


def named_alike(survey: Survey, guesser: Guesser, context: Context) -> Context | None:
    """With the parameters that are still unknown taken from fields of their names. None if there are none."""
    trace = context.calls[0]
    assert isinstance(trace.key, Call)
    cx, node, values = context.state.interpreter(), trace.key.function.node, list(trace.key.values)
    for index, formal in enumerate(arguments.formals(node)):
        seen = trace.facts.get(formal.node, values[index])
        if has_unknown(seen) and says_nothing(seen):
            values[index] = assumed_parameters.from_fields(cx, survey, node, formal.name) or values[index]
    return None if tuple(values) == trace.key.values else _again(guesser, context, tuple(values), {})


def filled(survey: Survey, guesser: Guesser, context: Context) -> Context | None:
    """None if the rest of the project adds nothing."""
    call = context.calls[0].key
    assert isinstance(call, Call)
    cx = context.state.interpreter()
    values = _parameters(cx, survey, call)
    known: Cells = {}
    result = None
    for _ in range(MAX_ROUNDS):
        before = len(known)
        for cls, name in fields.unknown_reads((result or context).calls)[:MAX_FIELDS]:
            key = (cx.home, cells.field(cls, name))
            if key not in known and (value := fields.field(cx, survey, cls, name)):
                known[key] = value
        containers = fields.open_containers(cx, (result or context).calls)
        for (cls, name), container in list(containers.items())[:MAX_FIELDS]:
            place = (container.address, cells.STATE)
            if place not in known and (filled := fields.contents(survey, cls, name, container)):
                known[place] = filled
        if len(known) == before and (result or values == call.values):
            break
        result = _again(guesser, context, values, known)
    return result if result and result.calls else None


def _parameters(cx: Interpreter, survey: Survey, call: Call) -> tuple[Value, ...]:
    function = call.function
    pairs = list(zip(arguments.formals(function.node), call.values, strict=True))
    if not any(has_unknown(value) and says_nothing(value) for _, value in pairs):
        return call.values
    passed = assumed_parameters.from_namesakes(cx, survey, function)

    def assumed(formal: Formal, value: Value) -> Value:
        if not has_unknown(value) or not says_nothing(value):
            return value
        given = passed.get(formal.name, UNKNOWN)
        given = (assumptions.parameter(cx, function, formal.name) or given) if says_nothing(given) else given
        return value if says_nothing(given) else join([given, *filter(is_none, options(value))])

    return tuple(assumed(formal, value) for formal, value in pairs)
