"""The signatures of a callable value, as text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import gast

from livetype.interp import heap, members, records, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.queries import summaries
from livetype.types import arguments, classes, declared, generics
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import PartialFunction
from livetype.values.facts import Parameter, Signature
from livetype.values.kinds import (
    SELF,
    Bound,
    CallableType,
    Class,
    Foreign,
    Function,
    Instance,
    Overloaded,
    Union,
    Value,
)
from livetype.values.type_forms import ParametersOf


def _text(node: gast.AST | None) -> str:
    if node is None:
        return ""
    # From the chunk, since a sketch may name a function that has been edited since.
    return re.sub(r"\s*[\r\n]\s*", " ", node.chunk.text[node.start : node.end])


def _signature(cx: Interpreter, function: Function, receiver: Value | None) -> Signature:
    solution = declared.from_receiver(cx, function, Arguments((receiver,))) if receiver else {}

    def annotation(node: gast.expr | None, meant: Value) -> str:
        """As written, unless the receiver fills in its type variables."""
        is_solved = meant is SELF or any(each in solution for each in generics.variables([meant]))
        if node and solution and is_solved:
            return summaries.render(cx, generics.substitute(meant, solution))
        return _text(node)

    formals = arguments.formals(function.node)
    if receiver:
        formals = arguments.without_receiver(formals)
    parameters = tuple(
        Parameter(
            each.name,
            each.kind,
            annotation(each.annotation, declared.parameter_type(cx, function, each)),
            _text(each.default) or None,
        )
        for each in formals
    )
    returns = annotation(getattr(function.node, "returns", None), declared.return_type(cx, function))
    return Signature(function.name, parameters, returns)


def signatures(cx: Interpreter, value: Value, receiver: Value | None = None) -> Sequence[Signature]:
    value = wrappers.face_of(heap.current(cx, value))
    if isinstance(value, Bound):
        return signatures(cx, value.function, value.receiver)
    if isinstance(value, Function | Overloaded):
        return [_signature(cx, each, receiver) for each in declared.overloads_of(value)]
    if isinstance(value, Foreign):
        return _of_foreign(cx, value)
    if isinstance(value, Class):
        return [replace(each, name=value.cls.name, returns="") for each in _of_class(cx, value)]
    if isinstance(value, Instance):
        with cx.inside(cx.frame, static=True):
            method = members.call_method(cx, value)
        return signatures(cx, method) if method and not isinstance(method, Instance) else []
    if isinstance(value, CallableType):
        return _of_callable_type(cx, value)
    if isinstance(value, PartialFunction):
        return [
            replace(each, parameters=each.parameters[len(value.fixed.positional) :])
            for each in signatures(cx, value.function)
        ]
    if isinstance(value, Union):
        return [each for option in value.options for each in signatures(cx, option, receiver)]
    return []


def _of_callable_type(cx: Interpreter, value: CallableType) -> Sequence[Signature]:
    leading = tuple(
        Parameter(f"_{index}", "positional", summaries.render(cx, each))
        for index, each in enumerate(value.parameters)
    )
    returns = summaries.render(cx, value.returns)
    if isinstance(value.rest, ParametersOf):
        original, skipped = value.rest.function, value.rest.skipped
        return [
            Signature(each.name, (*leading, *each.parameters[skipped:]), returns)
            for each in signatures(cx, original)
        ]
    rest = (Parameter("args", "star"), Parameter("kwargs", "double-star")) if value.rest else ()
    return [Signature("", (*leading, *rest), returns)]


def _says_something(signature: Signature | None) -> bool:
    return signature is not None and (
        not signature.parameters or any("star" not in each.kind for each in signature.parameters)
    )


def _names(signature: Signature) -> list[str]:
    return [each.name for each in signature.parameters]


def _of_foreign(cx: Interpreter, value: Foreign) -> Sequence[Signature]:
    found = wrappers.face_of(members.declaration_of(cx, value) or value)
    function = found.function if isinstance(found, Bound) else found
    stated = [] if isinstance(function, Foreign) else signatures(cx, found)
    is_stub = isinstance(function, Function) and source_of_frame(function.frame).is_stub
    if stated and (is_stub or isinstance(function, Overloaded)):
        return stated
    live = observation.documentation(cx, value.observed.recipe).signature
    if stated and _says_something(stated[0]) and (live is None or _names(live) == _names(stated[0])):
        return stated  # Annotations read better as they were written.
    return [live] if live and _says_something(live) else [each for each in stated if _says_something(each)]


def _of_field(cx: Interpreter, field: records.Field) -> Parameter:
    annotation = summaries.render(cx, field.declared_type(cx))
    return Parameter(field.parameter, field.formal.kind, annotation, "..." if field.formal.optional else None)


def _of_class(cx: Interpreter, value: Class) -> Sequence[Signature]:
    cls, layout = value.cls, classes.layout(cx, value.cls)
    listed = records.fields(cx, cls) if records.is_immutable(cx, cls) else records.init_fields(cx, cls)
    if listed is not None:
        return [Signature("", tuple(_of_field(cx, each) for each in listed))]
    found = [member for name in ("__init__", "__new__") if (member := classes.lookup(cx, cls, name))]
    nearest = min(found, key=lambda each: layout.mro.index(each.owner), default=None)
    functions = declared.overloads_of(wrappers.face_of(nearest.value)) if nearest and nearest.value else ()
    stated = [_signature(cx, each, Instance(cls, layout.parameters)) for each in functions]
    is_stated = nearest and not nearest.owner.is_builtin("object") and any(map(_says_something, stated))
    if is_stated or not classes.is_third_party(cls):
        return stated
    live = observation.documentation(cx, classes.recipe_of(value)).signature
    return [live] if live and _says_something(live) else []
