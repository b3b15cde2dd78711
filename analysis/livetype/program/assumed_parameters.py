"""What a parameter is likely to be when no run reaches it: from calls of that name, or from its own uses."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.interp import instance_attributes, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.program.survey import Survey, known_part
from livetype.project.sources import Source, source_of
from livetype.syntax.nodes import MISSING, walk
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    Class,
    ClassInfo,
    Function,
    Instance,
    Unknown,
    Value,
    options,
)

_EVERYDAY_CLASSES = ("str", "list", "dict")


def from_namesakes(cx: Interpreter, survey: Survey, function: Function) -> dict[str, Value]:
    """From the calls that reach a method that it overrides, or whose callee is not known."""
    node, name = function.node, function.name
    if name in ("__init__", "__new__"):  # Each class has parameters of its own.
        return {}
    formals = arguments.formals(node)[declared.has_receiver(function) :]
    is_common = any(classes.lookup(cx, cx.builtin(each).cls, name) for each in _EVERYDAY_CLASSES)
    found: dict[str, list[Value]] = {}
    for call in survey.nodes(name, source_of(node), lambda _, uses: name in uses.calls):
        if (
            not isinstance(call, gast.Call)
            or not isinstance(call.func, gast.Attribute)
            or call.func.attr != name
        ):
            continue
        callee = survey.value(call.func)
        if not (_shares_a_base(cx, callee, function) or (isinstance(callee, Unknown) and not is_common)):
            continue
        if any(isinstance(each, gast.Starred) for each in call.args):
            continue
        keywords = tuple((each.arg, survey.value(each.value)) for each in call.keywords if each.arg)
        spread = UNKNOWN if len(keywords) < len(call.keywords) else None
        is_unbound = isinstance(callee, Function) and declared.has_receiver(callee)  # `Base.run(self, x)`
        given = tuple(map(survey.value, call.args[is_unbound:]))
        assigned = arguments.assign(formals, Arguments(given, keywords, None, spread))
        for parameter, value in () if assigned.problem else assigned.given.items():
            found.setdefault(parameter, []).append(value)
    return {parameter: known_part(join(values)) for parameter, values in found.items()}


def _shares_a_base(cx: Interpreter, callee: Value, function: Function) -> bool:
    """Whether both override the same method of the user's."""

    def definers(method: Value) -> set[ClassInfo]:
        method = wrappers.face_of(method.function if isinstance(method, Bound) else method)
        owner = cx.class_of_frame(method.frame) if isinstance(method, Function) else None
        mro = classes.layout(cx, owner).mro if owner else ()
        return {each for each in mro if each.in_workspace and cx.own_member(each, function.name)}

    own = definers(function)
    return any(not own.isdisjoint(definers(each)) for each in options(callee))


def from_uses(cx: Interpreter, survey: Survey, function: Function, parameter: str) -> Value | None:
    """The only class that has all the attributes that the function reads from it."""
    used = {
        each.attr: None
        for each in walk(function.node)
        if isinstance(each, gast.Attribute) and getattr(each.value, "id", "") == parameter
        if isinstance(each.ctx, gast.Load) and each.attr != MISSING and not each.attr.startswith("__")
    }
    if not used:
        return None
    everyday = [cx.builtin(each).cls for each in _EVERYDAY_CLASSES]
    candidates = [*everyday, *_classes_with(cx, survey, source_of(function.node), max(used, key=len))]
    fitting = [cls for cls in dict.fromkeys(candidates) if all(_has(cx, cls, name) for name in used)]
    bases = [cls for cls in fitting if all(classes.is_subclass(cx, each, cls) for each in fitting)]
    return Instance(bases[0]) if bases else None


def _classes_with(cx: Interpreter, survey: Survey, home: Source, name: str) -> Iterator[ClassInfo]:
    for source, facts in survey.files(name, home):
        members = [each.rpartition(".")[::2] for each in (*facts.scopes, *facts.made_from)]
        members += [
            (scope.rpartition(".")[0], name)
            for scope, uses in facts.scopes.items()
            if f"self.{name}" in uses.stores
        ]
        for owner in dict.fromkeys(
            owner for owner, member in members if member == name and owner in facts.bases
        ):
            made = cx.read((module_frame(source.tree), owner))
            if isinstance(made, Class):
                yield made.cls


def _has(cx: Interpreter, cls: ClassInfo, name: str) -> bool:
    mro = classes.layout(cx, cls).mro
    assigned = (instance_attributes.assigned_names(cx, each) for each in mro)
    return classes.lookup(cx, cls, name) is not None or any(name in each for each in assigned)
