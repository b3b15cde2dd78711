"""Write the assumed inputs with what has been learnt of their sizes, and name the axes that are left."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import gast

from livetype.algebra import configured, fresh
from livetype.algebra.formulas import Factor, Formula, formula
from livetype.interp.rehearse import sizes
from livetype.program.assumed.input_search import BATCH
from livetype.program.assumed.trials import Bench, Inputs, Trial
from livetype.values import recipes
from livetype.values.facts import Tensor


def settled(bench: Bench, trial: Trial) -> Inputs:
    inputs = _learnt(trial)
    is_news = inputs.tensors != _changed(trial.inputs, _with_batch(trial.inputs)).tensors
    if is_news and trial.fits and trial.lost + any(None in each for each in trial.shapes):
        again = bench.attempt(inputs)  # Inside a loop, the first trial may have lost some sizes.
        trial, inputs = (again, _learnt(again)) if again.fits else (trial, inputs)
    names = _names(trial, inputs)
    return replace(
        _changed(inputs, lambda size: size.substitute(names)),
        batch=str(names.get(inputs.batch, inputs.batch)),
    )


def with_any_rank(trial: Trial, names: Sequence[str]) -> Inputs:
    """Only a last size that the model fixes is kept."""
    inputs = _learnt(trial)

    def opened(tensor: Tensor) -> Tensor:
        last = (tensor.dims or (None,))[-1]
        is_known = last is not None and formula(last).symbols.isdisjoint(trial.inputs.axes)
        return replace(tensor, dims=(recipes.ANY_LEADING_SIZES, last) if is_known else None)

    return replace(inputs, tensors={name: opened(inputs.tensors[name]) for name in names})


def _with_batch(inputs: Inputs) -> Callable[[Formula], Formula]:
    return lambda size: size.substitute(dict.fromkeys(inputs.aliases, formula(inputs.batch or BATCH)))


def _learnt(trial: Trial) -> Inputs:
    """A size that the call itself named is not known before it."""

    def change(size: Formula) -> Formula:
        meaning = trial.learnt(size)
        is_made = any(fresh.is_in(each) and each not in trial.inputs.own_sizes for each in meaning.symbols)
        return size if is_made else meaning

    inputs = _changed(trial.inputs, change)
    shown = {name for each in inputs.tensors.values() for dim in each.dims or () for name in _symbols(dim)}
    return replace(inputs, aliases=(), own_sizes=inputs.own_sizes | shown.difference(trial.inputs.axes))


def _symbols(dim: recipes.Dim) -> frozenset[str]:
    return formula(dim).symbols if isinstance(dim, str) else frozenset()


def _changed(inputs: Inputs, change: Callable[[Formula], Formula]) -> Inputs:
    tensors = {
        name: replace(each, dims=tuple(change(formula(dim)).dim if dim else dim for dim in each.dims or ()))
        for name, each in inputs.tensors.items()
    }
    return replace(inputs, tensors=tensors)


def _names(trial: Trial, inputs: Inputs) -> dict[Factor, Formula]:
    """The code's own name for an axis comes first, then its role, then what it is broadcast against."""
    unnamed = [each for each in inputs.axes if each == BATCH or each.partition(".")[0] in inputs.tensors]
    known = [(node, trial.learnt(size)) for node, value in trial.noted() if (size := sizes.formula_of(value))]
    used = {name for dims in trial.shapes for dim in dims for name in _symbols(dim)}
    used |= {name for _, size in known for name in size.symbols} | {*inputs.axes}
    used = {fresh.stem_of(configured.name_of(each)) if configured.is_in(each) else each for each in used}
    names: dict[Factor, Formula] = {}

    def give(axis: str, *choices: str) -> None:
        name = next((each for each in choices if each.isidentifier() and each not in used), None)
        if name and axis in unnamed and axis not in names:
            names[axis] = formula(name)
            used.add(name)

    for node, size in known:
        if isinstance(node, gast.Name) and isinstance(node.ctx, gast.Store) and node.id != "_":
            give(str(size), node.id)
    give(f"{next(iter(inputs.tensors))}.0", BATCH)
    for axis in unnamed:
        role = trial.notes[axis].role if axis in trial.notes and axis != inputs.batch else ""
        if role:
            give(axis, role, f"{role}_{axis.partition('.')[0]}")
    for axis in unnamed:
        if axis in inputs.loose and axis in trial.notes and (met := trial.notes[axis].met):
            partner = trial.learnt(formula(met)).substitute(names)
            give(axis, f"{fresh.spelt(str(configured.spelt(partner.dim)))}_or_1")
    return names
