"""Calls a function that nothing is seen to call, on tensors that it states or that suit its uses.

The inputs are sought out of sight. What fits is then run for the reader, with the sizes that were learnt.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import gast

from livetype.engine.store import Cells
from livetype.engine.traces import Trace, descendants
from livetype.interp import budgets, hooks, stepping
from livetype.interp.findings import Finding
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, fresh_sizes, sizes
from livetype.interp.rehearse.equations import Assumption
from livetype.interp.rehearse.sizes import Samples
from livetype.program.assumed import assumed_models, axis_names
from livetype.program.assumed.input_search import FLOAT, InputSearch, SearchResult, Variable
from livetype.program.assumed.samples import needed_by
from livetype.program.assumed.trials import CLASH, Bench, Inputs, Trial, call_methods
from livetype.program.stated import declared_contexts, stated_shapes
from livetype.program.stated.stated_shapes import StatedShape
from livetype.syntax.nodes import walk
from livetype.syntax.paths import class_around
from livetype.syntax.shape_uses import ShapeUse, shape_use
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Formal
from livetype.values.kinds import (
    ClassInfo,
    Function,
    Instance,
    TypeVar,
    Unknown,
    Value,
    is_none,
    options,
    tensor_of,
)

MAX_INPUTS = 6
STEPS_FOR_READINGS = 10_000  # Each is one more run of the whole model.


class AssumedRun(NamedTuple):
    """The result of its trace."""

    function: Function
    receiver: Instance | None  # A model that the project builds. Without one, it was built from symbols.
    switches: frozenset[str]  # The parameters, also the constructor's, that do not have their defaults.
    given: tuple[tuple[str, Value], ...] = ()  # Those arguments of a real call that need no assumption.
    readings: tuple[Trace, ...] = ()  # Hidden runs on other inputs, which suit just as well.
    choices: frozenset[str] = frozenset()  # The settings that were given one of their strings.
    steps: int = 0  # That its trials took.
    statement: str = ""  # Where all of its inputs' shapes are stated, if they are.


def applies(cx: Interpreter, function: Function) -> bool:
    """Whether it is a method of a network that takes a tensor first."""
    model = _any_model(cx, function)
    formals = arguments.formals(function.node)[1:]
    if model is None or not formals or formals[0].kind in ("star", "double-star"):
        return False
    if formals[0].default is not None or not _may_be_a_tensor(cx, function, formals[0]):
        return False
    return function.name in call_methods(cx, model) or (
        not function.name.startswith("_") and _feeds_a_layer(function, formals[0].name)
    )


def states_its_inputs(function: Function) -> bool:
    return bool(stated_shapes.of_parameters(function.node) or stated_shapes.unpacked(function.node))


def _any_model(cx: Interpreter, function: Function) -> Instance | None:
    stated = declared_contexts.any_receiver(cx, function)
    return stated if isinstance(stated, Instance) and _library_of(cx, stated.cls) else None


def _library_of(cx: Interpreter, cls: ClassInfo) -> str:
    found = (
        each.tensor_library
        for each in hooks.of_class(cx, cls)
        if classes.derives_from(cx, cls, *each.networks)
    )
    return next(filter(None, found), "")


def _declared_tensor(cx: Interpreter, value: Value) -> Instance | None:
    found = (each for each in options(value) if isinstance(each, Instance))
    return next((each for each in found if each.cls.name.endswith(tuple(cx.plugins.tensor_classes))), None)


def _may_be_a_tensor(cx: Interpreter, function: Function, formal: Formal) -> bool:
    expected = declared.parameter_type(cx, function, formal)
    return isinstance(expected, Unknown | TypeVar) or _declared_tensor(cx, expected) is not None


def _feeds_a_layer(function: Function, name: str) -> bool:
    for node in walk(function.node):
        match node:
            case gast.Call(func=gast.Attribute(value=gast.Name(id="self")), args=[gast.Name(id=first), *_]):
                if first == name:
                    return True
    return False


def call(cx: Interpreter, function: Function) -> AssumedRun:
    return perform(cx, AssumedRun(function, None, frozenset()))


def perform(cx: Interpreter, run: AssumedRun) -> AssumedRun:
    """If no input fits, the reader sees no run."""
    trace = cx.recorder.trace
    clashes: list[Finding] = []
    with _assuming(cx):
        for samples, others in _samplings(cx, run):
            cx.store.push()
            search = _search(cx, run, samples)
            changes, outcome = cx.store.pop(), search.outcome
            clashes = list(outcome.clashes)
            run = run._replace(steps=run.steps + (search.bench.steps if search.bench else 0))
            if outcome.trial is None or search.bench is None:
                continue
            with _applied(cx, changes):
                inputs = _settled(search.bench, outcome)
                readings = _readings(search, inputs)
            if samples != others:
                if (other := _on_other_samples(cx, run, others, inputs)) is None:
                    continue
                readings += other.trace.children
                again = {
                    (each.node, each.message) for each in (*other.inner_clashes(), *other.trace.findings)
                }
                clashes = [each for each in clashes if (each.node, each.message) in again]
                if not outcome.trial.fits and not clashes:
                    continue
            cx.store.apply(changes)
            search.bench.enter(inputs, is_trial=False)
            sources = dict.fromkeys(each.source for each in outcome.stated if outcome.is_all_stated)
            run = run._replace(choices=frozenset(each.name for each in samples if each.kind == "choice"))
            run = run._replace(readings=tuple(readings), statement=" and the ".join(sources))
            break
    # Anything else could come of an assumption.
    trace.findings, trace.candidates = (() if run.switches or run.receiver else tuple(clashes)), ()
    return run


def build(cx: Interpreter, initialiser: Function) -> AssumedRun:
    """For the tensors that a model's constructor makes."""
    if (model := _any_model(cx, initialiser)) is not None:
        with _assuming(cx):
            assumed_models.build(cx, model.cls, frozenset())
    cx.recorder.trace.findings = cx.recorder.trace.candidates = ()
    return AssumedRun(initialiser, None, frozenset())


@contextmanager
def _assuming(cx: Interpreter) -> Iterator[None]:
    with budgets.standing(cx, budgets.Budget.NUMERICAL):
        cx.recorder.max_steps = budgets.STEPS_WITH_TENSORS
        equations.begin(cx, Assumption((), is_trial=False))
        fresh_sizes.allow(cx)
        yield


class _Search(NamedTuple):
    bench: Bench | None
    variables: list[Variable]
    outcome: SearchResult


@contextmanager
def _applied(cx: Interpreter, changes: Cells) -> Iterator[None]:
    cx.store.push(dict(changes))
    yield
    cx.store.pop()


def _samplings(cx: Interpreter, run: AssumedRun) -> Iterator[tuple[Samples, Samples]]:
    """If the model does not run on the samples, its counts are left open."""
    owner = class_around(run.function.node)
    with _applied(cx, {}):
        built = _build(cx, run, frozenset())
    if built is not None and (needed := needed_by(built, owner, run.switches))[0]:
        with _applied(cx, {}):
            again = _build(cx, run, needed[0])  # The items of a list may be counts in turn.
        more = needed_by(again, owner, run.switches) if again else needed
        yield needed[0] | more[0], needed[1] | more[1]
    yield frozenset(), frozenset()


def _build(cx: Interpreter, run: AssumedRun, samples: Samples) -> Trace | None:
    """None if there is no model to build."""
    model = None if run.receiver else _any_model(cx, run.function)
    if model is None:
        return None
    sizes.take_samples(cx, samples)
    cx.recorder.steps, cx.alive = 0, True
    key = (_build, model.cls, run.switches, samples)
    return cx.recorder.run(key, None, lambda: assumed_models.build(cx, model.cls, run.switches))


def _bench(cx: Interpreter, run: AssumedRun, built: Trace | None) -> Bench | None:
    function = run.function
    first: Value | None = (
        built.result if built else run.receiver or declared_contexts.any_receiver(cx, function)
    )
    if isinstance(first, Instance) and first.address is None and built is None:
        first = cx.prototype(first.cls)
    if built and not (isinstance(first, Instance) and first.address):
        return None
    cx.recorder.steps, cx.alive = 0, True
    library = _library(cx, function, _any_model(cx, function))
    return Bench(cx, function, first, library, _flipped(cx, function, run.switches) | dict(run.given))


def _search(cx: Interpreter, run: AssumedRun, samples: Samples) -> _Search:
    built = _build(cx, run, samples)
    bench = _bench(cx, run, built)
    variables = _variables(bench, run.switches, is_model=applies(cx, run.function)) if bench else []
    variables = [each for each in variables if each.name not in dict(run.given)]
    own_sizes = _symbols_in(built) if built else frozenset()
    outcome = InputSearch(bench, variables, own_sizes).run() if bench and variables else SearchResult(None)
    is_sampled = any(each.kind != "rate" for each in samples)
    found = built.findings if built and not is_sampled else ()
    clashes = [each for each in found if each.code == CLASH and not each.is_conditional]
    return _Search(bench, variables, outcome._replace(clashes=[*clashes, *outcome.clashes]))


def _on_other_samples(cx: Interpreter, run: AssumedRun, samples: Samples, inputs: Inputs) -> Trial | None:
    with _applied(cx, {}):
        bench = _bench(cx, run, _build(cx, run, samples))
        return bench.attempt(inputs) if bench else None


def _symbols_in(built: Trace) -> frozenset[str]:
    values = (value for trace in descendants([built]) for value in trace.facts.values())
    return frozenset(name for each in values if (size := sizes.formula_of(each)) for name in size.symbols)


def _library(cx: Interpreter, function: Function, model: Instance | None) -> str:
    """That of its model or its annotations, or the only one that its file imports."""
    if model is not None:
        return _library_of(cx, model.cls)
    for formal in arguments.formals(function.node):
        if tensor := _declared_tensor(cx, declared.parameter_type(cx, function, formal)):
            return cx.plugins.named(tensor.cls.package).tensor_library or tensor.cls.package
    imported = {each.tensor_library for each in cx.plugins.of_file(function.frame.tree)} - {""}
    return imported.pop() if len(imported) == 1 else ""


def _flipped(cx: Interpreter, function: Function, switches: frozenset[str]) -> dict[str, Value]:
    optional = (each for each in arguments.formals(function.node) if each.default and each.name in switches)
    return {
        each.name: assumed_models.flipped(cx, stepping.default_value(cx, function, each)) for each in optional
    }


def _variables(bench: Bench, switches: frozenset[str], *, is_model: bool) -> list[Variable]:
    """In a plain function, only the parameters with a stated shape."""
    cx, function = bench.cx, bench.function
    written = stated_shapes.of_parameters(function.node)
    written = written if is_model else stated_shapes.unpacked(function.node) | written
    found = []
    for formal in bench.formals if bench.library else ():
        if formal.default is not None and (
            formal.name not in switches or not is_none(stepping.default_value(cx, function, formal))
        ):
            continue
        annotated = _declared_tensor(cx, declared.parameter_type(cx, function, formal))
        tensor, stated = annotated and tensor_of(annotated), written.get(formal.name)
        if tensor and tensor.dims is not None:
            stated = StatedShape(tensor.dims, "annotation")
        is_stated = stated is not None and (annotated is not None or stated.is_of_an_array)
        if _may_be_a_tensor(cx, function, formal) and (is_model or is_stated):
            found.append(
                Variable(formal.name, stated, tensor.dtype if tensor else None, annotated is not None)
            )
    return found[:MAX_INPUTS]


def _settled(bench: Bench, outcome: SearchResult) -> Inputs:
    assert outcome.trial is not None
    if outcome.any_rank:
        return axis_names.with_any_rank(outcome.trial, outcome.any_rank)
    inputs = axis_names.settled(bench, outcome.trial)
    return replace(
        inputs, tensors={name: each for name, each in inputs.tensors.items() if name not in outcome.unused}
    )


def _readings(search: _Search, inputs: Inputs) -> list[Trace]:
    bench, trial = search.bench, search.outcome.trial
    if bench is None or trial is None or not trial.fits:
        return []
    found: list[Trace] = []
    limit = bench.steps + STEPS_FOR_READINGS
    for other in _other_readings(bench, search.variables, inputs):
        if bench.steps < limit and (attempt := bench.attempt(other)).fits:
            has_lost_none = attempt.lost <= trial.lost and len(attempt.shapes) * 2 > len(trial.shapes)
            if (has_lost_none or search.outcome.any_rank) and attempt.is_clean >= trial.is_clean:
                found += attempt.trace.children
    return found


def _ranks_tested(function: Function, name: str) -> Iterator[int]:
    """Code that asks `if x.ndim == 2` is meant for that rank too."""
    for node in walk(function.node):
        match node:
            case gast.If(
                test=gast.Compare(left=left, ops=[gast.Eq()], comparators=[gast.Constant(value=int(rank))])
            ):
                if rank and shape_use(left) == ShapeUse(name, "rank"):
                    yield rank


def _other_readings(bench: Bench, variables: list[Variable], inputs: Inputs) -> Iterator[Inputs]:
    """A model's first input is of floats unless it cannot be. Any other may be of ints, or a mere number."""
    whole = bench.cx.plugins.named(bench.library).index_dtype
    first = inputs.tensors.get(variables[0].name)
    main = (first and first.dims) or ()
    is_on_sequences = len(main) == 3 and main[-1] not in inputs.axes
    for variable in variables:
        name, tensor = variable.name, inputs.tensors.get(variable.name)
        is_main = variable is variables[0] and applies(bench.cx, bench.function)
        if tensor is None:
            continue
        for rank in _ranks_tested(bench.function, name) if tensor.dims else ():
            dims = (*(f"{name}.{at}" for at in range(rank)), *(tensor.dims or ()))[-rank:]
            if rank != len(tensor.dims or ()):
                yield replace(inputs, tensors={**inputs.tensors, name: replace(tensor, dims=dims)}, batch="")
        if is_main and len(tensor.dims or (0, 0)) > 1:
            continue
        if not (is_main or variable.is_a_tensor or variable.stated):
            others = {other: each for other, each in inputs.tensors.items() if other != name}
            yield replace(inputs, tensors=others, numbers=frozenset([name]))
        for dtype in (whole, "bool") if variable.dtype is None and tensor.dtype == FLOAT else ():
            yield replace(inputs, tensors={**inputs.tensors, name: replace(tensor, dtype=dtype)})
        dims = tensor.dims or ()
        is_free = dims[-1] == f"{name}.{len(dims) - 1}" if len(dims) > 1 else tensor.dtype == "bool"
        if not is_main and not variable.stated and is_free:
            longer = replace(tensor, dims=(*dims, f"{name}.{len(dims)}"))  # It may only be flattened.
            yield replace(inputs, tensors={**inputs.tensors, name: longer})
        elif not variable.stated and len(dims) == 2 and is_on_sequences:
            # A linear layer takes sequences as well as rows.
            longer = replace(tensor, dims=(dims[0], f"{name}.2", dims[1]))
            yield replace(inputs, tensors={**inputs.tensors, name: longer})
