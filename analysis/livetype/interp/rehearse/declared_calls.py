"""Rehearse calls that were answered from a declaration: the standard library's, and inherited methods."""

from __future__ import annotations

from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations, recipe_builder, rehearsal
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.values.facts import Fact
from livetype.values.kinds import Class, Foreign, Function, Instance, Made, Unknown, Value, is_none, options
from livetype.values.recipes import Recipe

# The standard library's values that libraries take as arguments, and that their making describes.
_REMAKEABLE_MODULES = frozenset({"datetime", "decimal", "_decimal", "fractions", "re", "io", "_io", "uuid"})
_REMAKEABLE_BUILT_INS = ("range", "complex")


def improve(cx: Interpreter, function: Function, passed: Arguments, stated: Value) -> Value:
    """`stated` is what the library function's declaration gives."""
    receiver = passed.get(0) if function.frame.kind == "class" else None
    if isinstance(receiver, Instance) and receiver.cls.in_workspace:
        return _inherited_method(cx, function, receiver, passed.without_first(), stated)
    source = source_of_frame(function.frame)
    if source.origin == "library":
        observation.note_unseen_changes(cx, function, passed.values()[receiver is not None :])
    is_standard = source.origin == "stdlib" and source.name != "builtins" and function.frame.kind == "module"
    if not is_standard or not isinstance(stated, Unknown) or not passed.positional:
        return stated
    recipe = _exactly(cx, function, passed)
    answer = operations.ask(cx, recipe) if recipe else None
    return observation.value_of(cx, answer) if isinstance(answer, Fact) else stated


def _inherited_method(
    cx: Interpreter, function: Function, receiver: Instance, passed: Arguments, stated: Value
) -> Value:
    is_settled = all(each is receiver or is_none(each) for each in options(stated))
    if is_settled or source_of_frame(function.frame).origin != "library":
        return stated
    method = rehearsal.attribute(cx, receiver, function.name)
    return rehearsal.call(cx, method, passed, lambda: stated) if isinstance(method, Foreign) else stated


def remember_making(cx: Interpreter, callee: Class, passed: Arguments, made: Value) -> Value:
    """Keep how a date, a decimal or a buffer was made, in case a library is given it."""
    if not isinstance(made, Instance) or made.detail or made.address:
        return made
    is_remakeable = made.cls.module in _REMAKEABLE_MODULES or made.cls.is_builtin(*_REMAKEABLE_BUILT_INS)
    recipe = _exactly(cx, callee, passed) if is_remakeable else None
    return Instance(made.cls, made.args, Made(recipe)) if recipe else made


def _exactly(cx: Interpreter, callee: Value, passed: Arguments) -> Recipe | None:
    """The call as a recipe; None if it would need a stand-in for an argument."""
    if not all(_has_detail(cx, each) for each in passed.values()):
        return None
    builder = recipe_builder.RecipeBuilder(cx)
    recipe = builder.call(builder.to_recipe(callee), passed)
    return recipe if builder.is_possible and not builder.is_vague and not builder.is_guess else None


def _has_detail(cx: Interpreter, value: Value) -> bool:
    if not isinstance(value, Instance):
        return False
    return heap.current(cx, value) is not value or value.detail is not None or is_none(value)
