"""Contexts for a function that no real call gives a shape: from its own model, or from one that holds it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from livetype.engine.traces import Trace
from livetype.flow.tables import Place
from livetype.index.bindings import functions_at
from livetype.interp.rehearse import sizes
from livetype.interp.stepping import Call
from livetype.plugins import conventions
from livetype.program.assumed import assumed_inputs, readings
from livetype.program.assumed.assumed_inputs import AssumedRun
from livetype.program.assumed.trials import is_shapeless
from livetype.program.evaluation import Context, Evaluated
from livetype.program.program import Program
from livetype.program.states import State, noted
from livetype.syntax.paths import FunctionNode
from livetype.types import arguments
from livetype.values.kinds import (
    UNKNOWN,
    Instance,
    Unknown,
    Value,
    const_of,
    has_unknown,
    is_none,
    options,
)

# Each takes a few runs of a whole model. A layer is seldom further from one that fixes its rank.
MAX_MODELS = 8
MAX_STEPS = 10_000  # Of their trials. One large model is enough.


def lacks_shapes(contexts: Iterable[Context]) -> bool:
    """Whether some argument may be a tensor, and no call tells its sizes."""
    given = [_arguments(call) for context in contexts for call in context.calls]
    is_open = [any(map(_may_lack_sizes, values)) for values in given]
    return all(is_open) and not any(sizes.has_sizes(each) for values in given for each in values)


def has_shapes(contexts: Iterable[Context]) -> bool:
    return any(
        sizes.has_sizes(each) for context in contexts for call in context.calls for each in _arguments(call)
    )


def _arguments(call: Trace) -> list[Value]:
    return (
        [each for value in call.key.values for each in options(value)] if isinstance(call.key, Call) else []
    )


def _may_lack_sizes(value: Value) -> bool:
    is_tensor = isinstance(value, Instance) and value.cls.name in conventions.TENSOR_CLASSES
    return is_shapeless(value) or (is_tensor and not sizes.has_sizes(value))


def _definiteness(node: FunctionNode, context: Context) -> tuple[bool, bool]:
    """Whether some argument has its sizes, and whether all have."""
    given = [each for call in context.calls for each in _arguments(call)]
    for formal in arguments.formals(node):
        if formal.node and (value := noted(formal.node, node, context.calls)):
            given += options(readings.agreed(value, formal.node, node, context))
    return any(map(sizes.has_sizes, given)), not any(map(_may_lack_sizes, given))


def find(
    program: Program,
    node: FunctionNode,
    callers: Iterable[Place],
    declared: Callable[[FunctionNode], list[Context]],
    as_built: Callable[[FunctionNode], Iterator[State]],
) -> list[Context]:
    """Its own is best, for the names that its reader sees. A real model or a holder may know more."""
    own = declared(node)
    best, rank = own, _definiteness(node, own[0]) if own else (False, False)
    steps = 0
    for entry in (node, *holders(program, node, callers)):
        if all(rank) or steps > MAX_STEPS:
            break
        state = next(as_built(entry), None)
        if entry is not node and not (state and state.calls(node)):
            state = next((each.state for each in declared(entry)[:-1]), None)
        found = Context(state, state.calls(node), is_declared=True) if state else None
        steps += tried.steps if (tried := readings.run_of(found)) else 0
        if found and found.calls and (_definiteness(node, found) > rank or len(best) < 2):
            best, rank = [found, *own[-1:]], _definiteness(node, found)
    return best if len(best) > 1 else []


def holders(program: Program, node: FunctionNode, callers: Iterable[Place]) -> Iterator[FunctionNode]:
    """The method that a call comes down to, in each class whose code may lead to the function."""
    count = 0
    for path, owner in dict.fromkeys((Path(path), name.rpartition(".")[0]) for path, name in callers):
        source = program.project.source(path) if owner else None
        for name in conventions.CALL_METHODS if source else ():
            for each in functions_at(source.tree, f"{owner}.{name}") if source else ():
                if each is not node and (count := count + 1) <= MAX_MODELS:
                    yield each


def run(state: State, wanted: AssumedRun) -> State:
    return state.then(wanted, wanted.function.node, lambda cx: assumed_inputs.perform(cx, wanted))


def most_telling(found: list[Evaluated]) -> list[Evaluated]:
    """Of a node's values under assumed inputs and as declared, the first; unless it is only an assumption."""
    if len(found) != 2:
        return [each._replace(value=UNKNOWN) if sizes.is_assumed(each.value) else each for each in found]
    value, plain = found[0].value, found[1].value
    is_default = is_none(value) or (const_of(value) is not None and not has_unknown(plain))
    return found[1:] if is_default or sizes.is_assumed(value) or isinstance(value, Unknown) else found[:1]
