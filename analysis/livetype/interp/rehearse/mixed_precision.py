"""An operation under a known mixed precision. Its sizes are as ever, and the manager tells its dtypes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import precision
from livetype.interp.rehearse.observation import Answer
from livetype.values import recipes
from livetype.values.facts import Fact, Failed
from livetype.values.recipes import Part, Recipe


def ask(
    cx: Interpreter, recipe: Recipe, title: str, plainly: Callable[[Interpreter, Recipe], Answer]
) -> Answer:
    answer = plainly(cx, recipe)
    manager = precision.manager(cx)
    if manager is None or (under := _under(manager, recipe)) is None:
        return answer
    if any(title in cx.plugins.named(each).converters for each in manager.packages):
        return answer
    if isinstance(answer, Failed) and (wide := _widened(recipe)) is not recipe:
        answer = plainly(cx, wide)
    if isinstance(answer, Fact) and (answer.changed or not _has_floats(answer, manager)):
        return answer
    if not isinstance(answer, Fact) and not (isinstance(answer, Failed) and answer.reason == "raised"):
        return answer
    mixed = plainly(cx, under)
    if isinstance(answer, Fact):
        return _retyped(cx, answer, mixed if isinstance(mixed, Fact) else None)
    if isinstance(mixed, Failed):
        return answer if mixed.reason == "raised" or answer.mistake != "dtype-mismatch" else mixed
    return mixed


def _under(manager: Recipe, recipe: Recipe) -> Recipe | None:
    """A manager is also a decorator. Of the operators it changes only the product of matrices."""
    if not manager.packages <= recipe.packages:
        return None
    operands: tuple[Part, ...]
    keywords: Part
    match recipe.op, recipe.parts:
        case "operator", ("matmul", Recipe() as left, right):
            callee, operands, keywords = recipes.attribute(left, "matmul"), (right,), ()
        case "call", (Recipe() as callee, tuple() as operands, keywords):
            pass
        case _:
            return None
    if callee.op == "attr" and (owner := next(callee.inputs())).op == "tensor":
        cls = recipes.call(recipes.attribute(recipes.module("builtins"), "type"), [owner])
        callee, operands = recipes.attribute(cls, str(callee.parts[1])), (owner, *operands)
    return recipes.make("call", recipes.call(manager, [callee]), operands, keywords)


def _widened(recipe: Recipe) -> Recipe:
    def part(each: Part) -> Part:
        if isinstance(each, tuple):
            return tuple(map(part, each))
        return _widened(each) if isinstance(each, Recipe) else each

    if recipe.op == "tensor" and str(recipe.parts[1]).endswith("float16"):
        return recipes.make("tensor", recipe.parts[0], "float32", *recipe.parts[2:])
    return recipes.make(recipe.op, *map(part, recipe.parts)) if recipe.packages else recipe


def _has_floats(fact: Fact, manager: Recipe) -> bool:
    if fact.tensor is not None:
        return fact.tensor.library in manager.packages and "float" in (fact.tensor.dtype or "")
    return any(_has_floats(each, manager) for each in fact.items or ())


def _retyped(cx: Interpreter, fact: Fact, mixed: Fact | None) -> Fact:
    """With the dtypes of `mixed`, or none if that does not say."""
    tensor = fact.tensor
    if fact.items:
        theirs = dict(enumerate(mixed.items or ())) if mixed else {}
        items = tuple(_retyped(cx, each, theirs.get(place)) for place, each in enumerate(fact.items))
        if items == fact.items:
            return fact
        return (
            replace(fact, items=items, recipe=mixed.recipe)
            if mixed
            else precision.left_open(cx, replace(fact, items=items))
        )
    if tensor is None or "float" not in (tensor.dtype or ""):
        return fact
    dtype = mixed.tensor.dtype if mixed and mixed.tensor else None
    if dtype is None:
        return precision.left_open(cx, fact)
    if dtype == tensor.dtype:
        return fact
    flavour = str(fact.recipe.parts[3]) if fact.recipe.op == "tensor" else ""
    recipe = recipes.tensor(tensor.library, dtype, tensor.dims, flavour)
    return replace(fact, recipe=recipe, tensor=replace(tensor, dtype=dtype))
