"""A value's docstring: from its source if that has one, else from the worker or a base class."""

from __future__ import annotations

from livetype.interp import heap, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.interp.rehearse.recipe_builder import RecipeBuilder
from livetype.queries import places
from livetype.syntax.nodes import docstring, own_docstring
from livetype.types import classes
from livetype.values.kinds import (
    Bound,
    Class,
    Foreign,
    Function,
    Instance,
    Module,
    Observed,
    Overloaded,
    Value,
    options,
)


def docstring_of(cx: Interpreter, value: Value) -> str:
    value = wrappers.face_of(next(iter(options(heap.current(cx, value))), value))
    value = value.function if isinstance(value, Bound) else value
    if isinstance(value, Foreign):
        return observation.documentation(cx, value.observed.recipe).docstring
    if isinstance(value, Instance):
        return _of_instance(cx, value)
    for place in places.definitions(cx, value):
        if text := own_docstring(place.node) if place.node else docstring(place.source.tree.body):
            return text
    if isinstance(value, Module):
        return observation.documentation(cx, value.recipe).docstring
    if isinstance(value, Class):
        return observation.documentation(cx, classes.recipe_of(value)).docstring
    function = value.overloads[0] if isinstance(value, Overloaded) else value
    if isinstance(function, Function) and function.frame.home is None:
        return observation.documentation(cx, RecipeBuilder(cx).to_recipe(function)).docstring
    return _inherited_docstring(cx, function) if isinstance(function, Function) else ""


def _of_instance(cx: Interpreter, value: Instance) -> str:
    """A Fortran routine or a distribution has a docstring of its own; other objects have their class's."""
    detail = value.detail
    if value.cls.module in ("builtins", "types", "typing") and value.cls.frame is not None:
        return ""
    named = detail.recipe if isinstance(detail, Observed) and detail.recipe.op == "attr" else None
    return observation.documentation(cx, named).docstring or docstring_of(cx, Class(value.cls))


def _inherited_docstring(cx: Interpreter, function: Function) -> str:
    owner = cx.class_of_frame(function.frame)
    member = classes.lookup(cx, owner, function.name, after=owner) if owner else None
    if member is None or member.value is None or function.name.startswith("__"):
        return ""
    return docstring_of(cx, member.value)
