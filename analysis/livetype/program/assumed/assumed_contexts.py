"""Contexts for a function that no real call gives a shape: from its own model, or from one that holds it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from livetype.engine.traces import Trace
from livetype.flow.tables import Place
from livetype.interp.rehearse import sizes
from livetype.interp.stepping import Call
from livetype.plugins import conventions
from livetype.program.evaluation import Context, Evaluated
from livetype.program.program import Program
from livetype.syntax.paths import FunctionNode, functions_named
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


def lacks_shapes(contexts: Iterable[Context]) -> bool:
    """Whether some argument may be a tensor, and no call tells its sizes."""
    given = [_arguments(call) for context in contexts for call in context.calls]
    is_open = [any(map(_may_be_shapeless, values)) for values in given]
    return all(is_open) and not any(sizes.has_sizes(each) for values in given for each in values)


def has_shapes(contexts: Iterable[Context]) -> bool:
    return any(
        sizes.has_sizes(each) for context in contexts for call in context.calls for each in _arguments(call)
    )


def _arguments(call: Trace) -> list[Value]:
    return (
        [each for value in call.key.values for each in options(value)] if isinstance(call.key, Call) else []
    )


def _may_be_shapeless(value: Value) -> bool:
    return isinstance(value, Unknown) or (
        isinstance(value, Instance) and value.cls.name in conventions.TENSOR_CLASSES
    )


def _definiteness(context: Context) -> tuple[bool, bool]:
    given = [each for call in context.calls for each in _arguments(call)]
    has_all = not any(_may_be_shapeless(each) and not sizes.has_sizes(each) for each in given)
    return any(map(sizes.has_sizes, given)), has_all


def find(
    program: Program,
    node: FunctionNode,
    callers: Iterable[Place],
    declared: Callable[[FunctionNode], list[Context]],
) -> list[Context]:
    """Its own is best, since it uses the names that its reader sees; but a holder may know more."""
    own = declared(node)
    best, rank = own, _definiteness(own[0]) if own else (False, False)
    for count, entry in enumerate(_models(program, node, callers)):
        if all(rank) or count == MAX_MODELS:
            break
        state = next(iter(declared(entry)[:-1]), None)
        found = state and Context(state.state, state.state.calls(node), is_declared=True)
        if found and found.calls and (_definiteness(found) > rank or len(best) < 2):
            best, rank = [found, *own[-1:]], _definiteness(found)
    return best if len(best) > 1 else []


def _models(program: Program, node: FunctionNode, callers: Iterable[Place]) -> Iterator[FunctionNode]:
    """The method that a call comes down to, in each class whose code may lead to the function."""
    for path, owner in dict.fromkeys((Path(path), name.rpartition(".")[0]) for path, name in callers):
        source = program.project.source(path) if owner else None
        for name in conventions.CALL_METHODS if source else ():
            found = functions_named(source.tree.body, f"{owner}.{name}") if source else ()
            yield from (each for each in found if each is not node)


def most_telling(found: list[Evaluated]) -> list[Evaluated]:
    """Of a node's values under assumed inputs and as declared, the first; unless it is only an assumption."""
    if len(found) != 2:
        return [each._replace(value=UNKNOWN) if sizes.is_assumed(each.value) else each for each in found]
    value, plain = found[0].value, found[1].value
    is_default = is_none(value) or (const_of(value) is not None and not has_unknown(plain))
    return found[1:] if is_default or sizes.is_assumed(value) or isinstance(value, Unknown) else found[:1]
