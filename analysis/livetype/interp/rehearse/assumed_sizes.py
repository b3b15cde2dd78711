"""An operation in a run on assumed inputs: it is asked with what the run has learnt, and may add to that."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from livetype.algebra import fresh
from livetype.algebra.formulas import formula
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import (
    clashes,
    configured_sizes,
    equations,
    fresh_sizes,
    observation,
    reshapes,
    rules,
)
from livetype.interp.rehearse.equations import Assumption
from livetype.values import recipes
from livetype.values.facts import Fact, Failed
from livetype.values.recipes import Dim, Recipe

_ANY_SIZE = "n"
_CACHED_QUESTIONS = 8192  # The operations of a few large models.
_with_sizes = functools.lru_cache(_CACHED_QUESTIONS)(rules.with_sizes)


def ask(cx: Interpreter, recipe: Recipe) -> observation.Answer:
    answer = _ask(cx, recipe)
    if isinstance(answer, Fact) and answer.tensor and len(dims := answer.tensor.dims or ()) == 2:
        clashes.note_flattening(cx, next(_operand_dims(recipe), ()), dims)
    return answer


def _ask(cx: Interpreter, recipe: Recipe) -> observation.Answer:
    assumption = equations.assumption(cx) if rules.sizes_in(recipe) else None
    if assumption is None:
        return _with_fresh_sizes(cx, recipe, reshapes.refined(recipe, configured_sizes.ask(cx, recipe)))
    if assumption.is_trial:
        equations.note_uses(cx, recipe, assumption.axes)
    known = equations.certain(cx)
    recipe = _with_sizes(recipe, known) if known.pairs else recipe
    answer = reshapes.refined(recipe, configured_sizes.ask(cx, recipe))
    if isinstance(answer, Failed) and answer.clash and fresh.is_in(str(answer.clash)):
        return Failed("refused")  # Such a size may be 1, or 0.
    if not isinstance(answer, Fact):
        return answer
    known = equations.learn(cx, answer.requirements)
    answer = rules.rewritten(answer, known) if known.pairs else answer
    if assumption.is_trial and answer.tensor and answer.tensor.dims:
        equations.check_the_batch(cx, answer.tensor.dims)
        if assumption.batch and _slides_over_all(assumption, recipe, len(answer.tensor.dims)):
            equations.fail(cx, equations.LOST_BATCH)
        for dims in (answer.tensor.dims, *_operand_dims(recipe))[:2]:
            equations.note_roles(cx, dims, _roles(assumption, recipe, len(dims)))
    return _with_fresh_sizes(cx, recipe, answer)


def _operand_dims(recipe: Recipe) -> Iterator[tuple[Dim, ...]]:
    """Those of a method's receiver, and of the tensors among the arguments."""
    parts = list(recipe.inputs())
    if recipe.op == "call":
        parts[:1] = parts[0].inputs() if parts[0].op == "attr" else ()
    for each in parts:
        if each.op == "tensor" and isinstance(dims := each.parts[2], tuple):
            yield tuple(dim if isinstance(dim, int | str) else None for dim in dims)
        elif each.op in ("tuple", "list"):
            yield from _operand_dims(each)


def _roles(assumption: Assumption, recipe: Recipe, rank: int) -> tuple[str, ...]:
    """Of the axes, as the function or the class of the layer shows them."""
    callee = next(recipe.inputs()) if recipe.op == "call" else None
    return (
        next(filter(None, (assumption.roles(name, rank) for name in _names_in(callee))), ()) if callee else ()
    )


def _names_in(callee: Recipe) -> Iterator[str]:
    """A layer may have been wrapped, or changed, since it was made."""
    if callee.op == "attr":
        yield str(callee.parts[1])
    if callee.op in ("attr", "call", "distinct", "shell", "after"):
        for each in list(callee.inputs())[:2]:
            yield from _names_in(each) if each.depth > 1 else ()


def _slides_over_all(assumption: Assumption, recipe: Recipe, rank: int) -> bool:
    """A convolution may accept one axis fewer than it is meant for, by taking the batch for a height."""
    layer = next(recipe.inputs()) if recipe.op == "call" else None
    while layer is not None and layer.op == "distinct":
        layer = next(layer.inputs())
    if layer is None or layer.op != "call" or not _roles(assumption, layer, rank + 1):
        return False
    return next((len(each.parts) for each in layer.inputs() if each.op == "tuple"), None) == rank - 1 > 1


def _with_fresh_sizes(cx: Interpreter, recipe: Recipe, answer: observation.Answer) -> observation.Answer:
    """An unknown size is named for its role, or after the size that was in its place and is gone."""
    if not isinstance(answer, Fact) or answer.recipe.op != "tensor" or answer.is_receiver or answer.changed:
        return answer
    tensor = answer.tensor
    dims = (tensor.dims if tensor else None) or ()
    if (
        None not in dims
        or not any(dims)
        or recipes.ANY_LEADING_SIZES in dims
        or not fresh_sizes.is_allowed(cx)
    ):
        return answer
    assumption = equations.assumption(cx)
    if tensor is None or assumption is None:
        return answer
    before = next((each for each in _operand_dims(recipe) if len(each) == len(dims)), (None,) * len(dims))
    roles = _roles(assumption, recipe, len(dims)) or ("",) * len(dims)
    stems = (
        role or (_ANY_SIZE if old in dims and old else _stem(old, assumption))
        for role, old in zip(roles, before, strict=True)
    )
    named = tuple(
        fresh_sizes.new(cx, stem, is_variant=True) if dim is None and stem else dim
        for dim, stem in zip(dims, stems, strict=True)
    )
    return reshapes.with_dims(answer, named)


def _stem(dim: Dim, assumption: Assumption) -> str:
    symbols = formula(dim).symbols - assumption.own_sizes if isinstance(dim, str) else ()
    stem = fresh.stem_of(min(symbols)) if len(symbols) == 1 else ""
    return stem if stem.isidentifier() else _ANY_SIZE * isinstance(dim, str)
