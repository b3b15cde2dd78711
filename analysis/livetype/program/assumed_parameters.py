"""What a parameter is likely to be when no run reaches it, from calls or fields that share a name."""

from __future__ import annotations

import gast

from livetype.index import usage
from livetype.interp import wrappers
from livetype.interp.interpreter import Interpreter
from livetype.program import fields
from livetype.program.survey import Survey, known_part
from livetype.project.sources import source_of
from livetype.syntax.paths import FunctionNode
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
    Unknown,
    Value,
    is_none,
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


def from_fields(cx: Interpreter, survey: Survey, function: FunctionNode, name: str) -> Value | None:
    """What the file's classes keep under its name, if that has one class. It is the weakest of the clues."""
    source, used = source_of(function), usage.inside(function, name)
    scopes = survey.facts(source).scopes.items()
    owners = {scope.rpartition(".")[0]: None for scope, uses in scopes if f"self.{name}" in uses.stores}
    made = (cx.read((module_frame(source.tree), each)) for each in owners if not used.is_tested)
    value = join(
        filter(None, (fields.field(cx, survey, each.cls, name) for each in made if isinstance(each, Class)))
    )
    found = [each for each in options(value) if not is_none(each)]
    is_one_class = len({getattr(each, "cls", each) for each in found}) == 1
    return value if is_one_class and all(cx.find_member(found[0], each) for each in used.members) else None
