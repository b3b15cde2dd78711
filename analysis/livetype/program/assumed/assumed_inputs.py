"""Calls a model that nothing is seen to call, on tensors whose ranks and sizes come from their uses.

The method is tried on each likely rank, out of sight. What fits is then run for the reader, with the sizes
that the trial has learnt. A clash is reported only if no rank gets through.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import gast

from livetype.algebra.formulas import Formula, formula
from livetype.engine.traces import Trace, descendants
from livetype.interp import budgets, hooks, stepping
from livetype.interp.findings import Finding, Unpacked
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import equations, observation, sizes
from livetype.interp.rehearse.equations import Assumption, Equations
from livetype.program.assumed import assumed_models
from livetype.program.stated import declared_contexts
from livetype.syntax.nodes import walk
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments, Formal
from livetype.values import recipes
from livetype.values.facts import Fact, Tensor
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    ClassInfo,
    Function,
    Instance,
    TypeVar,
    Unknown,
    Value,
    fact_of,
    options,
    tensor_of,
)
from livetype.values.recipes import Dim

# Sequences, images, rows and volumes.
_RANKS = (3, 4, 2, 5)
_DTYPES = ("float32", "int32")
_BATCH = "batch"
MAX_FURTHER_INPUTS = 2
_WRONG_COUNT = "unpack-count"
_SIGNS_OF_A_MISFIT = (equations.MISFIT, "shape-mismatch")

Inputs: TypeAlias = Mapping[str, Tensor]  # By the name of the parameter.


@dataclass(frozen=True, slots=True)
class Trial:
    inputs: Inputs
    trace: Trace
    learnt: Equations
    misfit: Finding | None
    returns: bool  # Some path ends with no misfit.
    is_clean: bool  # No path meets one.
    is_convolution: Callable[[ClassInfo], bool]

    @property
    def fits(self) -> bool:
        return self.returns and self.misfit is None

    def noted(self) -> Iterator[tuple[gast.AST, Value]]:
        return (pair for trace in descendants([self.trace]) for pair in trace.facts.items())

    def shapes(self) -> dict[gast.AST, tuple[Dim, ...]]:
        """Those of the results that it worked out. Their number says how far it got."""
        results = (
            (node, tensor_of(value))
            for node, value in self.noted()
            if isinstance(node, gast.Call | gast.BinOp)
        )
        return {node: tensor.dims for node, tensor in results if tensor and tensor.dims is not None}

    def inner_clashes(self) -> list[Finding]:
        """Those in code that may not run, such as a loop over some layers, which failed each time it did."""
        worked = {node for node, value in self.noted() if any(map(sizes.has_sizes, options(value)))}
        found = (each for trace in descendants([self.trace]) for each in trace.findings if not each.calls)
        return [each for each in found if each.code == "shape-mismatch" and each.node not in worked]

    def is_opaque(self) -> bool:
        """Whether a part of the model was not known, which may need another rank than the rest shows."""
        return any(isinstance(node, gast.Call) and isinstance(value, Unknown) for node, value in self.noted())

    def follows_an_input(self) -> bool:
        axes = set(_axes(self.inputs))
        dims = (dim for each in self.shapes().values() for dim in each if isinstance(dim, str))
        return any(dim in axes for dim in dims)

    def keeps_the_batch(self) -> bool:
        """A layer may accept one axis fewer than it is meant for, by taking the first for something else."""
        batch = formula(_BATCH)
        firsts = [formula(dims[0]) for dims in self.shapes().values() if dims and isinstance(dims[0], str)]
        is_strided = any(
            each.symbols == batch.symbols and each != batch * each.terms.get((_BATCH,), 0) for each in firsts
        )
        objects = (value for _, value in self.noted() if isinstance(value, Instance))
        kernels = {_kernel_rank(each) for each in objects if self.is_convolution(each.cls)} - {None}
        is_convolved = any(kernels == {len(each.dims or ()) - 1} for each in list(self.inputs.values())[:1])
        return self.learnt(batch) == batch and not is_strided and not is_convolved


def applies(cx: Interpreter, function: Function) -> bool:
    """Whether it is a method of a network that takes a tensor first."""
    owner = _owner(cx, function)
    formals = arguments.formals(function.node)[1:]
    if owner is None or not formals or formals[0].kind in ("star", "double-star"):
        return False
    if not _may_be_a_tensor(cx, function, formals[0]):
        return False
    entries = ("__call__", *(plugin.call_method for plugin in hooks.of_class(cx, owner)))
    return function.name in entries or (
        not function.name.startswith("_") and _feeds_a_layer(function, formals[0].name)
    )


def _owner(cx: Interpreter, function: Function) -> ClassInfo | None:
    stated = declared_contexts.any_receiver(cx, function)
    return stated.cls if isinstance(stated, Instance) and _library(cx, stated.cls) else None


def _library(cx: Interpreter, cls: ClassInfo) -> str:
    found = (
        each.tensor_library
        for each in hooks.of_class(cx, cls)
        if classes.derives_from(cx, cls, *each.networks)
    )
    return next(filter(None, found), "")


def _may_be_a_tensor(cx: Interpreter, function: Function, formal: Formal) -> bool:
    expected = declared.parameter_type(cx, function, formal)
    is_declared = isinstance(expected, Instance) and expected.cls.name in cx.plugins.tensor_classes
    return formal.default is None and (is_declared or isinstance(expected, Unknown | TypeVar))


def _feeds_a_layer(function: Function, name: str) -> bool:
    for node in walk(function.node):
        match node:
            case gast.Call(func=gast.Attribute(value=gast.Name(id="self")), args=[gast.Name(id=first), *_]):
                if first == name:
                    return True
    return False


def call(cx: Interpreter, function: Function) -> None:
    """If no input fits, the reader sees no run."""
    owner = _owner(cx, function)
    assert owner is not None
    trace = cx.recorder.trace
    with budgets.standing(cx, budgets.Reach.NUMERICAL):
        cx.recorder.max_steps = budgets.STEPS_WITH_TENSORS
        equations.begin(cx, Assumption((), is_trial=False))
        built = cx.recorder.run(None, None, lambda: assumed_models.build(cx, owner))
        clashes = [
            each for each in built.findings if each.code == "shape-mismatch" and not each.is_conditional
        ]
        if isinstance(built.result, Instance) and built.result.address is not None:
            cx.recorder.steps = 0
            clashes += _InputSearch(cx, function, built.result, _library(cx, owner)).run()
    trace.findings, trace.suspicions = tuple(clashes), ()  # Anything else could come of an assumption.


class _InputSearch:
    def __init__(self, cx: Interpreter, function: Function, model: Instance, library: str) -> None:
        self._cx, self._function, self._model, self._library = cx, function, model, library
        self._formals = [
            each for each in arguments.formals(function.node)[1:] if each.kind not in ("star", "double-star")
        ]
        self._stated = {each.name: declared_contexts.parameter(cx, function, each) for each in self._formals}

    def run(self) -> list[Finding]:
        """The clashes that no input avoids."""
        first = self._formals[0].name
        if (stated := tensor_of(self._stated[first])) and stated.dims is not None:
            trial = self._try({})
            self._enter({}, is_trial=False)
            return _clashes([trial])
        trials: dict[int, Trial] = {}

        def at(rank: int) -> Trial:
            if rank not in trials:
                trials[rank] = self._with_any_dtype({}, first, rank)
            return trials[rank]

        def suits(rank: int) -> bool:
            return at(rank).fits and at(rank).is_clean and at(rank).keeps_the_batch()

        rank = next(filter(suits, _RANKS), None) or max(
            (each for each in _RANKS if at(each).fits), key=lambda each: _progress(at(each)), default=None
        )
        clashes = [] if rank else _clashes(list(trials.values()))
        if rank and not any(each.fits and each.is_clean for each in trials.values()):
            # The checks drop it if a condition on the way has to do with the sizes.
            clashes = at(rank).inner_clashes()[:1]
        if rank is None and not clashes:
            return []
        # Where none fits, the clash is shown with the batch in its place.
        rank = rank or max(
            _RANKS,
            key=lambda each: (at(each).keeps_the_batch() and bool(_clashes([at(each)])), _progress(at(each))),
        )

        def is_alike(other: int) -> bool:
            return suits(other) if suits(rank) else _progress(at(other)) == _progress(at(rank))

        # It may fit only because its sizes were lost on the way, where those of another rank were not.
        is_lost = not at(rank).follows_an_input() and any(each.follows_an_input() for each in trials.values())
        is_usual = rank == _RANKS[0] and ((at(rank).fits and at(rank).is_opaque()) or is_alike(2))
        if (is_lost and not clashes) or (is_usual and is_alike(4)):
            self._enter({first: _any_rank(at(rank), first)}, is_trial=False)
        else:
            best = self._with_further_inputs(at(rank), rank)
            self._enter(self._settled(best), is_trial=False)
        return clashes

    def _with_any_dtype(self, others: Inputs, name: str, rank: int) -> Trial:
        axes = tuple(f"{name}.{axis}" if axis or others else _BATCH for axis in range(rank))
        trial = self._try({**others, name: Tensor(self._library, _DTYPES[0], axes)})
        if trial.misfit is None or trial.misfit.message != "dtype-mismatch":
            return trial
        whole = self._cx.plugins.named(self._library).index_dtype or _DTYPES[1]
        return max(trial, self._try({**others, name: Tensor(self._library, whole, axes)}), key=_progress)

    def _with_further_inputs(self, best: Trial, rank: int) -> Trial:
        """Another parameter is a tensor too, if that takes the run further."""
        further = [
            each.name
            for each in self._formals[1:]
            if _may_be_a_tensor(self._cx, self._function, each) and not tensor_of(self._stated[each.name])
        ]
        for name in further[:MAX_FURTHER_INPUTS] if best.fits else ():
            trials = [self._with_any_dtype(best.inputs, name, rank)]
            if not trials[0].fits or _progress(trials[0]) <= _progress(best):
                trials = [
                    self._with_any_dtype(best.inputs, name, each) for each in range(1, 5) if each != rank
                ]
            better = [each for each in trials if each.fits and _progress(each) > _progress(best)]
            best = better[0] if len(better) == 1 else best
        return best

    def _settled(self, trial: Trial) -> Inputs:
        """The inputs with what has been learnt of them, and with the code's own names for their sizes."""
        inputs = _changed(trial.inputs, trial.learnt)
        if inputs != trial.inputs and trial.fits:  # Inside a loop, the first trial may have lost some sizes.
            again = self._try(inputs)
            trial, inputs = (again, _changed(inputs, again.learnt)) if again.fits else (trial, inputs)
        axes, names = _axes(inputs), {}
        known = [(node, size) for node, value in trial.noted() if (size := sizes.formula_of(value))]
        used = {
            name for dims in trial.shapes().values() for dim in dims if dim for name in formula(dim).symbols
        }
        used |= {name for _, size in known for name in size.symbols}
        for node, size in known:
            if not isinstance(node, gast.Name) or not isinstance(node.ctx, gast.Store) or node.id == "_":
                continue
            if str(size) in axes and str(size) not in names and node.id not in used:
                names[str(size)] = formula(node.id)
                used.add(node.id)
        return _changed(inputs, lambda size: size.substitute(dict(names.items())))

    def _try(self, inputs: Inputs) -> Trial:
        cx = self._cx
        steps = cx.recorder.steps
        cx.store.push()
        trace = cx.recorder.run(None, None, lambda: self._enter(inputs, is_trial=True))
        learnt, has_failed = equations.likely(cx), equations.has_failed(cx)
        is_clean = not equations.may_have_failed(cx, trace)
        cx.store.pop()
        cx.recorder.steps, cx.alive = steps, True
        unpacked = (each for each in trace.suspicions if isinstance(each.event, Unpacked))
        # A run goes on past a wrong count, and what it then meets proves nothing.
        signs = [
            Finding(equations.MISFIT, _WRONG_COUNT, each.node, each.calls, is_conditional=each.is_conditional)
            for each in unpacked
        ]
        signs += [each for each in trace.findings if each.code in _SIGNS_OF_A_MISFIT]
        misfit = next((each for each in signs if not each.is_conditional), None)
        return Trial(
            inputs,
            trace,
            learnt,
            misfit,
            trace.result is not NEVER and not has_failed,
            is_clean,
            is_convolution=partial(hooks.is_convolution, self._cx),
        )

    def _enter(self, inputs: Inputs, *, is_trial: bool) -> Value:
        cx, function = self._cx, self._function
        equations.begin(cx, Assumption(_axes(inputs), is_trial))
        given = [
            (each, self._tensor(inputs[each.name]) if each.name in inputs else self._other(each))
            for each in self._formals
            if each.default is None
        ]
        passed = Arguments(
            tuple(value for formal, value in given if formal.kind != "keyword"),
            tuple((formal.name, value) for formal, value in given if formal.kind == "keyword"),
        )
        cx.node = None
        if function.name in ("__call__", *(each.call_method for each in hooks.of_class(cx, self._model.cls))):
            return cx.call(self._model, passed)
        return stepping.call(cx, function, passed.with_first(self._model))

    def _other(self, formal: Formal) -> Value:
        value = self._stated[formal.name]
        # Its name could be that of one of the model's own sizes.
        return self._cx.builtin("int") if sizes.formula_of(value) else value

    def _tensor(self, tensor: Tensor) -> Value:
        answer = observation.ask(self._cx, recipes.tensor(tensor.library, tensor.dtype, tensor.dims))
        return observation.value_of(self._cx, answer) if isinstance(answer, Fact) else UNKNOWN


def _kernel_rank(value: Value) -> int | None:
    fact = fact_of(value)
    parts = fact.recipe.inputs() if fact and fact.kind == "instance" else ()
    return next((len(each.parts) for each in parts if each.op == "tuple"), None)


def _progress(trial: Trial) -> tuple[bool, bool, int, bool]:
    is_clash = trial.misfit is not None and trial.misfit.code == "shape-mismatch"
    is_unpacked = trial.misfit is None or trial.misfit.message != _WRONG_COUNT
    return trial.fits, is_unpacked, 2 * len(trial.shapes()) + is_clash, trial.keeps_the_batch()


def _clashes(trials: list[Trial]) -> list[Finding]:
    """A trial that fails for some other reason may be failing for want of what we cannot know."""
    best = max(trials, key=_progress)
    is_clash = best.misfit is not None and best.misfit.code == "shape-mismatch"
    return [best.misfit] if best.misfit and is_clash else []


def _axes(inputs: Inputs) -> tuple[str, ...]:
    dims = (dim for each in inputs.values() for dim in each.dims or () if isinstance(dim, str))
    return tuple(dict.fromkeys(dim for dim in dims if dim == _BATCH or dim.partition(".")[0] in inputs))


def _changed(inputs: Inputs, change: Callable[[Formula], Formula]) -> Inputs:
    return {
        name: replace(each, dims=tuple(change(formula(dim)).dim if dim else dim for dim in each.dims or ()))
        for name, each in inputs.items()
    }


def _any_rank(trial: Trial, name: str) -> Tensor:
    tensor = trial.inputs[name]
    last = trial.learnt(formula((tensor.dims or (1,))[-1] or 1))
    is_known = last.symbols.isdisjoint(_axes(trial.inputs))
    return replace(tensor, dims=(recipes.ANY_LEADING_SIZES, last.dim) if is_known else None)
