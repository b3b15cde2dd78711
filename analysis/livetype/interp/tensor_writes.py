"""Tensors that have been changed in place.

A tensor has no address, so a write is noted against its recipe. Every tensor that may share its memory then
loses its data, and every one that may be the same object loses a shape that has changed.
"""

from __future__ import annotations

from functools import lru_cache

from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import Frame, Instance, Made, Observed, Value, observed, options, tensor_of
from livetype.values.recipes import Recipe

_WRITTEN = "the memory that was written to"
_RESHAPED = "the tensors that were reshaped in place"
_MAY_GIVE_A_VIEW = frozenset({"attr", "call", "nth", "element", "after"})
_PLAIN_DTYPES = ("bool", "int", "uint", "float", "bfloat", "complex")


def _recipe_of(value: Value) -> Recipe | None:
    detail = value.detail if isinstance(value, Instance) else None
    return detail.recipe if isinstance(detail, Observed | Made) else None


def _says_what_it_holds(recipe: Recipe) -> bool:
    return recipe.op != "tensor" or recipe.parts[3] == recipes.SCORES


def _is_name(recipe: Recipe) -> bool:
    """Of a module, or of something in one."""
    return recipe.op == "import" or (recipe.op == "attr" and _is_name(next(recipe.inputs())))


@lru_cache(4096)
def _memory(recipe: Recipe) -> Recipe:
    """The earliest object of which it may be a view. Arithmetic makes a new one; a call may not."""
    while True:
        name = str(recipe.parts[0]) if recipe.op == "operator" else ""
        may_share = recipe.op in _MAY_GIVE_A_VIEW or name.startswith(("i", "getitem", "setitem"))
        first = next((each for each in recipe.inputs() if not _is_name(each)), None) if may_share else None
        if first is None or (first.op not in _MAY_GIVE_A_VIEW and first.op != "operator"):
            return recipe
        recipe = first


def _note(cx: Interpreter, kind: str, recipe: Recipe) -> None:
    cx.write((cx.home, (kind, recipe)), cells.SET)


def lose_data(cx: Interpreter, value: Value) -> None:
    for each in options(value):
        recipe = _recipe_of(each)
        if recipe is not None and _says_what_it_holds(recipe) and not cx.home.in_library:
            _note(cx, _WRITTEN, _memory(recipe))


def lose_shape(cx: Interpreter, value: Value) -> None:
    for each in options(value):
        if tensor_of(each) and (recipe := _recipe_of(each)):
            _note(cx, _RESHAPED, recipe)


def as_it_is_now(cx: Interpreter, value: Instance, home: Frame | None = None) -> Instance:
    """After the writes that the run of `home` has made so far."""
    detail, home = value.detail, home or cx.home
    if not isinstance(detail, Observed | Made) or (tensor := tensor_of(value)) is None:
        return value
    if cx.read((home, (_RESHAPED, detail.recipe))):
        return Instance(value.cls, value.args)
    is_stand_in = not isinstance(detail, Observed) or not _says_what_it_holds(detail.recipe)
    if is_stand_in or not tensor.dims or not cx.read((home, (_WRITTEN, _memory(detail.recipe)))):
        return value
    assert isinstance(detail, Observed)
    is_plain = value.cls.name in cx.plugins.writable_tensor_classes
    if not is_plain or not (tensor.dtype or "int").startswith(_PLAIN_DTYPES):
        return Instance(value.cls, value.args, observed(detail.fact, guessed=True))
    stand_in = recipes.tensor(tensor.library, tensor.dtype, tensor.dims)
    answer = cx.world.oracle.value(stand_in, cx.world.deadline) if cx.is_live else None
    cx.note_answer(answer)
    traits = detail.traits._replace(needs_gradient=detail.traits.needs_gradient or None)
    known = observed(answer, detail.guessed, traits) if isinstance(answer, Fact) else Made(stand_in)
    return as_it_is_now(cx, Instance(value.cls, value.args, known), home)
