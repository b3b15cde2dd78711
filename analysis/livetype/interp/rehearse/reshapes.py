"""What the sizes that a reshape is given say by themselves, where no stand-in fits them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from livetype.algebra.formulas import Formula, Quotient, formula, of_factor
from livetype.interp.rehearse import observation
from livetype.values import recipes
from livetype.values.facts import Fact, Failed, Requirement
from livetype.values.recipes import Dim, Recipe

_RESHAPES = ("view", "reshape")
_NEVER_FITS = "the new sizes never multiply up to its number of items"


def refined(recipe: Recipe, answer: observation.Answer) -> observation.Answer:
    """One that works has the sizes that it was given. One that fails may do so at any sizes."""
    callee, *given = recipe.inputs() if recipe.op == "call" else (recipe,)
    if callee.op != "attr" or callee.parts[1] not in _RESHAPES or not given:
        return answer
    operand = given[0] if len(given) == 2 and given[0].op == "tensor" else next(callee.inputs())
    wanted = [_size(each) for each in (given[-1].inputs() if given[-1].op in ("tuple", "list") else given)]
    if isinstance(answer, Fact) or (isinstance(answer, Failed) and answer.reason == "raised"):
        dims = operand.parts[2] if operand.op == "tensor" else None
        held = (
            [each if isinstance(each, int | str) else None for each in dims]
            if isinstance(dims, tuple)
            else []
        )
        if clash := _miscount(held, wanted):
            return Failed("raised", _NEVER_FITS, mistake="shape-mismatch", clash=clash)
    if isinstance(answer, Fact) and answer.recipe.op == "tensor" and answer.tensor:
        found = answer.tensor.dims or ()
        if None in found and len(found) == len(wanted) and recipes.ANY_LEADING_SIZES not in found:
            pairs = zip(found, wanted, strict=True)
            return with_dims(answer, tuple(size if dim is None else dim for dim, size in pairs))
    return answer


def with_dims(fact: Fact, dims: tuple[Dim, ...]) -> Fact:
    library, dtype, _, *rest = fact.recipe.parts
    recipe = recipes.make("tensor", library, dtype, dims, *rest)
    return replace(fact, recipe=recipe, tensor=fact.tensor and replace(fact.tensor, dims=dims))


def _size(recipe: Recipe) -> Dim:
    size = recipe.parts[0] if recipe.op in ("size", "literal") else None
    if isinstance(size, str):
        return size if recipe.op == "size" and "?" not in size else None
    return size if type(size) is int and size > 0 else None


def _miscount(held: Sequence[Dim], wanted: Sequence[Dim]) -> Requirement | None:
    """The two counts, if one is the larger whatever the sizes are, as with `batch + 1` for `batch`."""
    one, other = _count(held), _count(wanted)
    if one is None or other is None or not (one.symbols and other.symbols):
        return None
    if _divides(one, other) or _divides(other, one):  # An assumed input may only have the wrong rank.
        return None
    signs = {each > 0 for each in (one - other).terms.values()}
    return Requirement(one.dim, other.dim) if len(signs) == 1 else None


def _divides(part: Formula, whole: Formula) -> bool:
    return not any(isinstance(each, Quotient) for each in (whole // part).factors())


def _count(dims: Sequence[Dim]) -> Formula | None:
    """`heads` times `width//heads` is `width`. With any other rounding it is not known."""
    top, bottom = formula(1), formula(1)
    for dim in dims:
        if dim is None or "?" in str(dim) or dim == recipes.ANY_LEADING_SIZES:
            return None
        size = formula(dim)
        match list(size.factors()):
            case [Quotient() as part] if size == of_factor(part) and part.divisor.symbols:
                top, bottom = top * part.dividend, bottom * part.divisor
            case _:
                top *= size
    count = top // bottom
    return None if not dims or any(isinstance(each, Quotient) for each in count.factors()) else count
