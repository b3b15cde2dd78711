"""Calls a function that nothing is seen to call, on tensors that it states or that suit its uses.

The inputs are sought out of sight. What fits is then run for the reader, with the sizes that were learnt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import gast

from livetype.engine.traces import Trace, descendants
from livetype.interp import budgets, hooks, stepping
from livetype.interp.findings import Finding
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, fresh_sizes, sizes
from livetype.interp.rehearse.equations import Assumption
from livetype.program.assumed import assumed_models, axis_names
from livetype.program.assumed.input_search import FLOAT, InputSearch, Outcome, Variable
from livetype.program.assumed.trials import CLASH, Bench, Inputs, call_methods
from livetype.program.stated import declared_contexts, stated_shapes
from livetype.program.stated.stated_shapes import StatedShape
from livetype.syntax.nodes import walk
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
MAX_READINGS = 4  # Each is one more run of the whole model.


class AssumedRun(NamedTuple):
    """The result of its trace."""

    function: Function
    receiver: Instance | None  # A model that the project builds. Without one, it was built from symbols.
    switches: frozenset[str]  # The parameters, also the constructor's, that do not have their defaults.
    readings: tuple[Trace, ...] = ()  # Hidden runs on other inputs, which suit just as well.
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


def call(
    cx: Interpreter,
    function: Function,
    receiver: Instance | None = None,
    switches: frozenset[str] = frozenset(),
) -> AssumedRun:
    """If no input fits, the reader sees no run."""
    run, trace = AssumedRun(function, receiver, switches), cx.recorder.trace
    model = _any_model(cx, function)
    first: Value | None = receiver or declared_contexts.any_receiver(cx, function)
    clashes: list[Finding] = []
    own_sizes: frozenset[str] = frozenset()
    with budgets.standing(cx, budgets.Reach.NUMERICAL):
        cx.recorder.max_steps = budgets.STEPS_WITH_TENSORS
        equations.begin(cx, Assumption((), is_trial=False))
        fresh_sizes.allow(cx)
        if model is not None and receiver is None:
            built = cx.recorder.run(None, None, lambda: assumed_models.build(cx, model.cls, switches))
            clashes = [each for each in built.findings if each.code == CLASH and not each.is_conditional]
            first, own_sizes = built.result, _symbols_in(built)
        elif isinstance(first, Instance) and first.address is None:
            first = cx.prototype(first.cls)
        cx.recorder.steps = 0
        if model is None or (isinstance(first, Instance) and first.address is not None):
            bench = Bench(
                cx, function, first, _library(cx, function, model), _flipped(cx, function, switches)
            )
            variables = _variables(bench, switches, is_model=applies(cx, function))
            outcome = InputSearch(bench, variables, own_sizes).run() if variables else Outcome(None)
            clashes += outcome.clashes
            run = _show(bench, variables, outcome, run)
    # Anything else could come of an assumption.
    trace.findings, trace.suspicions = (() if switches or receiver else tuple(clashes)), ()
    return run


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


def _show(bench: Bench, variables: list[Variable], outcome: Outcome, run: AssumedRun) -> AssumedRun:
    trial = outcome.trial
    if trial is None:
        return run
    if outcome.any_rank:
        inputs = axis_names.with_any_rank(trial, outcome.any_rank)
    else:
        inputs = axis_names.settled(bench, trial)
    readings: list[Trace] = []
    for other in _other_readings(bench, variables, inputs) if trial.suits else ():
        if len(readings) < MAX_READINGS and (attempt := bench.attempt(other)).suits:
            is_as_good = attempt.lost <= trial.lost or bool(outcome.any_rank)
            readings += list(attempt.trace.children) if is_as_good else []
    bench.enter(inputs, is_trial=False)
    sources = dict.fromkeys(each.source for each in outcome.stated if outcome.is_all_stated)
    return run._replace(readings=tuple(readings), statement=" and the ".join(sources))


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
        if variable.dtype is None and tensor.dtype == FLOAT:
            yield replace(inputs, tensors={**inputs.tensors, name: replace(tensor, dtype=whole)})
