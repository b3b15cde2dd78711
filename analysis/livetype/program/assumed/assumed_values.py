"""A node's shape where its contexts leave none: from what is stated, or from further assumed runs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import gast

from livetype.interp.rehearse import sizes
from livetype.interp.stepping import Call
from livetype.program import evaluation
from livetype.program.assumed import assumed_contexts, assumed_inputs, readings, switches
from livetype.program.assumed.assumed_inputs import AssumedRun
from livetype.program.assumed.trials import is_shapeless
from livetype.program.contexts import Contexts
from livetype.program.evaluation import Context, Evaluated
from livetype.program.states import State, noted
from livetype.program.tables.states import place_of
from livetype.syntax.paths import (
    FunctionNode,
    ancestors,
    enclosing_function,
)
from livetype.types import arguments
from livetype.values.joins import gather
from livetype.values.kinds import Instance, Unknown, Value, is_none, is_uncertain, options, tensor_of

_ENOUGH = 0.51  # Of the sizes in a real shape.
MAX_SWITCHES = 3  # Conditions within each other.
# A model that is opaque to these few is opaque to the rest.
MAX_FURTHER_MODELS = 3


def improved(contexts: Contexts, node: gast.AST, found: list[Evaluated], *, may_run: bool) -> list[Evaluated]:
    path = ancestors(node)
    function = enclosing_function(path)
    if function is None or not contexts.program.plugins.computes(node.chunk.tree):
        return found
    found = [_agreed(each, node, function) for each in found]
    if not may_run or not _is_wanting(found):
        return found
    better: list[Evaluated] = []

    def look() -> None:
        seen = [each for value, _, _ in found for each in options(value)]
        for context in _further_contexts(contexts, function, found):
            other = _under(function, context, path)
            if other is not None and _says_more(other.value, seen):
                better[:], seen = [other], list(options(other.value))
                if not _is_wanting(better):
                    break

    contexts.in_time(look)
    if better and any(map(is_none, (each for value, _, _ in found for each in options(value)))):
        none = better[0].state.interpreter().none
        return [better[0]._replace(value=gather((better[0].value, none)))]
    return better or found


def _agreed(found: Evaluated, node: gast.AST, function: FunctionNode) -> Evaluated:
    return found._replace(value=readings.agreed(found.value, node, function, found.context))


def _known_share(value: Value) -> float:
    tensor = tensor_of(value)
    if tensor is None or tensor.dims is None or is_shapeless(value) or is_uncertain(value):
        return -1
    return 1 - tensor.dims.count(None) / max(1, len(tensor.dims))


def _is_wanting(found: Sequence[Evaluated]) -> bool:
    """Whether it may be a tensor, and most of its sizes are not known. Real ones are not given up lightly."""
    values = [each for value, _, _ in found for each in options(value) if not is_none(each)]
    is_assumed = all(readings.run_of(each.context) for each in found)
    is_open = not values or any(is_shapeless(each) or tensor_of(each) for each in values)
    return is_open and max(map(_known_share, values), default=-1) < (1 if is_assumed else _ENOUGH)


def _says_more(value: Value, seen: Sequence[Value]) -> bool:
    tensors = [each for each in options(value) if tensor_of(each)]
    classes = {each.cls.package for each in seen if isinstance(each, Instance) and not is_none(each)}
    ranks = {
        len(tensor.dims or ()) for each in seen if (tensor := tensor_of(each)) and _known_share(each) > 0
    }
    if any(isinstance(each, Unknown) or sizes.is_assumed(each) for each in options(value)):
        return False
    if not tensors:
        return sizes.formula_of(value) is not None and all(isinstance(each, Unknown) for each in seen)
    first = tensors[0]
    is_alike = isinstance(first, Instance) and (not classes or first.cls.package in classes)
    has_rank = not ranks or len(getattr(tensor_of(first), "dims", None) or ()) in ranks
    is_first = bool(seen) and not classes
    return (
        is_alike and has_rank and (is_first or _known_share(first) > max(map(_known_share, seen), default=-1))
    )


def _under(function: FunctionNode, context: Context, path: Sequence[gast.AST]) -> Evaluated | None:
    """With the switches thrown that keep the run from the focus, or that leave it None."""
    node = path[0]
    for _ in range(MAX_SWITCHES + 1):
        found = evaluation.evaluate(function, context, path) if context.calls else None
        if found is not None and not is_none(found.value):
            return _agreed(found, node, function)
        run, before = readings.run_of(context), context.state.parent
        # A branch such as `if x.ndim == 2` is taken only on the other inputs that suit.
        if run and not found and (other := noted(node, function, run.readings)) and tensor_of(other):
            return Evaluated(other, context.state, context)
        test = node if found else switches.blocking_test(function, path, context)
        if test is None or run is None or before is None:
            return None
        for name in [
            each for each in switches.behind(test, function, run.choices) if each not in run.switches
        ][:MAX_SWITCHES]:
            context = _context(
                assumed_contexts.run(
                    before, AssumedRun(run.function, run.receiver, run.switches | {name}, run.given)
                ),
                function,
            )
            is_past = switches.blocking_test(function, path, context) is not test
            if context.calls and (is_past or evaluation.evaluate(function, context, path)):
                break
        else:
            return None
    return None


def _context(state: State, function: FunctionNode) -> Context:
    return Context(state, state.calls(function), is_declared=True)


def _further_contexts(
    contexts: Contexts, node: FunctionNode, found: Sequence[Evaluated]
) -> Iterator[Context]:
    """Its own inputs, then those of the models that hold it; each as the project builds it, too."""
    program = contexts.program
    yield from (each for each in contexts.of_runs(node) if readings.run_of(each))
    yield from (_context(each, node) for each in _completed(found))
    definition = contexts.definition(node)
    if definition is None:
        return
    function, state = definition
    is_tensor = any(
        not isinstance(each, Unknown) and not is_none(each)
        for value, _, _ in found
        for each in options(value)
    )
    if function.name == "__init__":
        if is_tensor:
            yield _context(
                state.then(
                    (assumed_inputs.build, function), node, lambda cx: assumed_inputs.build(cx, function)
                ),
                node,
            )
        return
    if not assumed_inputs.applies(state.interpreter(), function) and assumed_inputs.states_its_inputs(
        function
    ):
        yield _context(assumed_contexts.run(state, AssumedRun(function, None, frozenset())), node)
    tables = program.tables()
    if not program.plugins.has_networks(node.chunk.tree):
        return
    held_by = assumed_contexts.holders(program, node, tables.distances(place_of(node)) if tables else ())
    steps = 0
    for _, entry in zip(range(1 + MAX_FURTHER_MODELS * is_tensor), (node, *held_by), strict=False):
        states = (each.state for each in contexts.declared(entry)[:-1])
        for context in (_context(each, node) for each in itertools.chain(states, contexts.as_built(entry))):
            steps += run.steps if (run := readings.run_of(context)) else 0
            yield context
        if steps > assumed_contexts.MAX_STEPS:
            break


def _completed(found: Sequence[Evaluated]) -> Iterator[State]:
    """A real call of a model again, with inputs assumed only for the arguments that have no shape."""
    for context in [each.context for each in found if each.context and not each.context.is_declared][:1]:
        key = context.calls[0].key
        if not isinstance(key, Call) or not assumed_inputs.applies(context.state.interpreter(), key.function):
            return
        (_, model), *pairs = zip(arguments.formals(key.function.node), key.values, strict=True)
        given = tuple((formal.name, value) for formal, value in pairs if not _is_lacking(value))
        wanted = frozenset(formal.name for formal, value in pairs if formal.default and _is_lacking(value))
        has_sizes = any(sizes.has_sizes(value) for _, value in given)
        if has_sizes and len(given) < len(pairs) and isinstance(model, Instance) and model.address:
            yield assumed_contexts.run(context.state, AssumedRun(key.function, model, wanted, given))


def _is_lacking(value: Value) -> bool:
    return any(
        is_shapeless(each) or (tensor_of(each) and _known_share(each) < _ENOUGH) for each in options(value)
    )
