"""A dataset's index, and the windows that are cut at it. Its length keeps each of them whole."""

from __future__ import annotations

from collections.abc import Callable

from livetype.algebra.formulas import Formula, formula
from livetype.interp.rehearse import rules
from livetype.values import recipes
from livetype.values.facts import Tensor
from livetype.values.recipes import Part, Recipe

INDEX = "item.index"  # No variable has this name.
_ANY_INT = recipes.instance(recipes.attribute(recipes.module("builtins"), "int"))
_WHOLE = recipes.display("slice", [recipes.literal(None)] * 3)


def _position(recipe: Recipe) -> Formula | None:
    size = recipe.parts[0] if recipe.op == "size" else None
    return formula(size) if isinstance(size, str) and INDEX in formula(size).symbols else None


def _length(index: Recipe) -> Formula | None:
    if index.op != "slice":
        return None
    start, stop, step = index.inputs()
    first, last = _position(start), _position(stop)
    if first is None or last is None or step is not recipes.literal(None):
        return None
    length = last - first
    return length if INDEX not in length.symbols and min(length.terms.values(), default=0) > 0 else None


def without_index(recipe: Recipe, tensor_of: Callable[[Recipe], Tensor | None]) -> Recipe:
    """`rows[i : i + n]` becomes all of `n` such rows. Anywhere else the index is any int."""
    if recipe.op == "operator" and recipe.parts[0] == "getitem":
        owner, index = recipe.inputs()
        axes = list(index.inputs()) if index.op == "tuple" else [index]
        lengths = {axis: length for axis, each in enumerate(axes) if (length := _length(each))}
        tensor = (
            tensor_of(owner) if lengths and all(each.op == "slice" for each in axes[: max(lengths)]) else None
        )
        if (
            tensor
            and tensor.dims
            and max(lengths) < len(tensor.dims)
            and recipes.ANY_LEADING_SIZES not in tensor.dims
        ):
            dims = [lengths[axis].dim if axis in lengths else each for axis, each in enumerate(tensor.dims)]
            rest = recipes.display(
                "tuple", [_WHOLE if axis in lengths else each for axis, each in enumerate(axes)]
            )
            recipe = recipes.operation("getitem", recipes.tensor(tensor.library, tensor.dtype, dims), rest)
    return _as_any_int(recipe)


def _as_any_int(recipe: Recipe) -> Recipe:
    def part(each: Part) -> Part:
        if isinstance(each, tuple):
            return tuple(map(part, each))
        return _as_any_int(each) if isinstance(each, Recipe) and is_in(each) else each

    return _ANY_INT if _position(recipe) else recipes.make(recipe.op, *map(part, recipe.parts))


def is_in(recipe: Recipe) -> bool:
    return any(INDEX in each for each in rules.sizes_in(recipe))
