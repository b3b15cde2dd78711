"""A torch tensor that a plugin knows the dtype and sizes of."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import configured_sizes, observation, precision
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import NO_TRAITS, Instance, Made, Traits, Value, observed
from livetype.values.recipes import Dim


def tensor(
    cx: Interpreter,
    dtype: str | None,
    dims: Sequence[Dim] | None,
    *,
    made_by: str = "",
    traits: Traits = NO_TRAITS,
    guessed: bool = False,
) -> Value:
    """`made_by` names the operation, if it is one that autocast may narrow."""
    recipe = recipes.tensor("torch", dtype, dims)
    answer = configured_sizes.ask(cx, recipe) if dtype and dims is not None else None
    if isinstance(answer, Fact):
        fact = precision.judged(cx, answer, made_by)
        if made_by and "float" in (dtype or "") and precision.manager(cx):
            fact = precision.left_open(cx, answer)
        return Instance(observation.class_of(cx, fact.cls), (), observed(fact, guessed, traits))
    return Instance(cx.class_named("torch", "Tensor"), (), None if dims is None or guessed else Made(recipe))


def size_named(cx: Interpreter, name: str, source: object) -> str:
    """A size that the data decides. One from another source may differ, so it is numbered."""
    known: tuple[object, ...] = cx.read((cx.home, (size_named, name))) or ()
    if source not in known:
        cx.write((cx.home, (size_named, name)), known := (*known, source))
    return f"{name}{known.index(source) + 1}" if known.index(source) else name
