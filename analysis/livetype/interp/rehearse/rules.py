"""One answer for an operation, whatever its sizes are called.

A question is asked with its symbols renamed in order of appearance, so the answer is a rule. It is kept
like any other, and serves every layer and every model that does the same to other sizes.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from livetype.algebra.formulas import Factor, Formula, Quotient, formula, of_factor
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.values import recipes
from livetype.values.facts import Fact, Failed, Requirement
from livetype.values.recipes import Part, Recipe

# The operations of a few large models.
_CACHED_RULES = 8192
_UNNAMED = "?"

Change: TypeAlias = Callable[[Formula], Formula]
Renaming: TypeAlias = tuple[tuple[Factor, Formula], ...]

_sizes: weakref.WeakKeyDictionary[Recipe, tuple[str, ...]] = weakref.WeakKeyDictionary()


def sizes_in(recipe: Recipe) -> tuple[str, ...]:
    """The formulas that it mentions, in order. None are listed for one with a proxy, whose keys hold them."""
    return () if _HAS_PROXY in (found := _listed(recipe)) else found


_HAS_PROXY = "a proxy"


def _listed(recipe: Recipe) -> tuple[str, ...]:
    found = _sizes.get(recipe)
    if found is None:
        own = recipe.parts[:1] if recipe.op == "size" else recipe.parts[2] if recipe.op == "tensor" else None
        if recipe.op == "callback":
            found = (_HAS_PROXY,)
        elif isinstance(own, tuple):
            found = tuple(each for each in own if isinstance(each, str) and each != recipes.ANY_LEADING_SIZES)
        else:
            found = tuple(dict.fromkeys(size for each in recipe.inputs() for size in _listed(each)))
        _sizes[recipe] = found
    return found


def _dim(dim: Part, change: Change) -> Part:
    return change(formula(dim)).dim if isinstance(dim, str) and dim != recipes.ANY_LEADING_SIZES else dim


def with_sizes(recipe: Recipe, change: Change) -> Recipe:
    @functools.cache
    def changed(each: Recipe) -> Recipe:
        if not _listed(each):
            return each
        if each.op == "size":
            size = _dim(each.parts[0], change)
            return recipes.make("literal" if isinstance(size, int) else "size", size)
        if each.op == "tensor" and isinstance(dims := each.parts[2], tuple):
            return recipes.make(
                "tensor", *each.parts[:2], tuple(_dim(dim, change) for dim in dims), each.parts[3]
            )
        return recipes.make(each.op, *map(part, each.parts))

    def part(each: Part) -> Part:
        return (
            tuple(map(part, each))
            if isinstance(each, tuple)
            else changed(each)
            if isinstance(each, Recipe)
            else each
        )

    return changed(recipe)


def ask(cx: Interpreter, recipe: Recipe) -> observation.Answer:
    if method := _as_a_method(cx, recipe):
        return method
    if not sizes_in(recipe):
        return observation.ask(cx, recipe)
    general, meanings = _generalised(recipe)
    answer = observation.ask(cx, general)
    return _applied(answer, meanings) if isinstance(answer, Fact | Failed) else answer


def _as_a_method(cx: Interpreter, recipe: Recipe) -> Fact | None:
    """Tensors of every shape have the same ones."""
    owner = next(recipe.inputs()) if recipe.op == "attr" else None
    if owner is None or (other := recipes.of_any_size(owner)) is owner:
        return None
    general = recipes.make("attr", other, recipe.parts[1])
    answer = observation.ask(cx, general)
    if isinstance(answer, Fact) and answer.kind == "function" and answer.recipe is general:
        return _known_as(answer, recipe)
    return None


@functools.lru_cache(_CACHED_RULES)
def _known_as(fact: Fact, recipe: Recipe) -> Fact:
    return replace(fact, recipe=recipe)


@functools.lru_cache(_CACHED_RULES)
def _generalised(recipe: Recipe) -> tuple[Recipe, Renaming]:
    """The question over new symbols, and what each of those means."""
    factors = list(dict.fromkeys(each for size in sizes_in(recipe) for each in formula(size).factors()))
    symbols = [of_factor(each).symbols for each in factors]
    renamed: dict[Factor, None] = {}
    for place, factor in enumerate(factors):
        # A quotient such as `height//32` is one more free size, unless its symbols occur elsewhere too.
        is_free = all(symbols[place].isdisjoint(each) for each in (*symbols[:place], *symbols[place + 1 :]))
        renamed |= dict.fromkeys(
            [factor] if is_free and isinstance(factor, Quotient) else sorted(symbols[place])
        )
    renamed.pop(_UNNAMED, None)
    names = {factor: formula(f"s{place:02}") for place, factor in enumerate(renamed)}
    meanings = tuple((str(name), of_factor(factor)) for factor, name in names.items())
    return with_sizes(recipe, lambda size: size.substitute(names)), meanings


@functools.lru_cache(_CACHED_RULES)
def _applied(answer: Fact | Failed, meanings: Renaming) -> Fact | Failed:
    table = dict(meanings)

    def change(size: Formula) -> Formula:
        return size.substitute(table)

    if isinstance(answer, Fact):
        return _fact_with(answer, change)
    return replace(answer, clash=answer.clash and _requirement_with(answer.clash, change))


def _requirement_with(need: Requirement, change: Change) -> Requirement:
    return replace(need, given=change(formula(need.given)).dim, wanted=change(formula(need.wanted)).dim)


def _fact_with(fact: Fact, change: Change) -> Fact:
    tensor = fact.tensor
    if tensor is not None and tensor.dims:
        dims = (
            each
            if not isinstance(each, str) or each == recipes.ANY_LEADING_SIZES
            else change(formula(each)).dim
            for each in tensor.dims
        )
        tensor = replace(tensor, dims=tuple(dims))
    return replace(
        fact,
        recipe=with_sizes(fact.recipe, change),
        tensor=tensor,
        items=fact.items and tuple(_fact_with(each, change) for each in fact.items),
        entries=fact.entries and tuple((key, _fact_with(each, change)) for key, each in fact.entries),
        changed=fact.changed and _fact_with(fact.changed, change),
        others=tuple(_fact_with(each, change) for each in fact.others),
        requirements=tuple(_requirement_with(each, change) for each in fact.requirements),
    )


@functools.lru_cache(_CACHED_RULES)
def rewritten(fact: Fact, change: Change) -> Fact:
    return _fact_with(fact, change)
