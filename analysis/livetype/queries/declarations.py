"""What declarations say of a value beyond its type: that it is deprecated, and what an argument may be."""

from __future__ import annotations

from collections.abc import Iterator

import gast

from livetype.interp import class_bodies, enums, heap, members, records, wrappers
from livetype.interp.interpreter import Interpreter
from livetype.syntax.nodes import flatten
from livetype.syntax.paths import NamedFunction
from livetype.types import arguments, classes, declared
from livetype.values.kinds import Bound, Class, EnumMember, Foreign, Instance, Value, const_of, options


def deprecation(cx: Interpreter, value: Value) -> str | None:
    """The reason, which may be empty, if the function or class is marked `@deprecated` in all its forms."""
    value = _declaration(cx, value)
    if isinstance(value, Class):
        return _marked(class_bodies.node_of(cx, value.cls))
    function = value.function if isinstance(value, Bound) else value
    reasons = [_marked(each.node) for each in declared.overloads_of(function)]
    return reasons[0] if reasons and None not in reasons else None


def member_deprecation(cx: Interpreter, owner: Value, name: str) -> str | None:
    """For a method or a property."""
    reasons = []
    for each in options(heap.current(cx, owner)):
        member = classes.lookup(cx, each.cls, name) if isinstance(each, Instance | Class) else None
        if member and member.value:
            reasons.append(deprecation(cx, member.value))
    return reasons[0] if reasons and None not in reasons else None


def deprecated_members(cx: Interpreter, value: Class) -> Iterator[str]:
    for cls in classes.layout(cx, value.cls).mro:
        node = class_bodies.node_of(cx, cls)
        if node is not None and "deprecated" in node.chunk.text:
            marked = (each for each in node.body if "deprecated" in each.chunk.text)
            yield from (
                each.name
                for each in flatten(marked)
                if isinstance(each, NamedFunction) and _marked(each) is not None
            )


def argument_choices(cx: Interpreter, callee: Value, position: int, keyword: str | None) -> list[Instance]:
    """The literals and enum members that a parameter is declared to take, in any overload."""
    choices: list[Instance] = []
    for wanted in _parameter_types(cx, callee, position, keyword):
        for each in options(cx.resolve(wanted)):
            if isinstance(each, Instance):
                is_one = const_of(each) or isinstance(each.detail, EnumMember)
                choices += [each] if is_one else enums.all_members(cx, each.cls)
    return list(dict.fromkeys(choices))


def _declaration(cx: Interpreter, value: Value) -> Value:
    value = wrappers.face_of(heap.current(cx, value))
    return (
        wrappers.face_of(members.declaration_of(cx, value) or value) if isinstance(value, Foreign) else value
    )


def _marked(node: gast.AST | None) -> str | None:
    for decorator in getattr(node, "decorator_list", ()):
        match decorator:
            case gast.Call(func=gast.Name(id="deprecated") | gast.Attribute(attr="deprecated"), args=given):
                reason = given[0].value if given and isinstance(given[0], gast.Constant) else ""
                return reason if isinstance(reason, str) else ""
    return None


def _parameter_types(cx: Interpreter, callee: Value, position: int, keyword: str | None) -> Iterator[Value]:
    def is_meant(index: int, formal: arguments.Formal) -> bool:
        if keyword:
            return formal.name == keyword
        return (index == position and formal.kind in ("positional", "either")) or (
            formal.kind == "star" and index <= position
        )

    callee = _declaration(cx, callee)
    if isinstance(callee, Instance):
        with cx.inside(cx.frame, static=True):
            callee = _declaration(cx, members.call_method(cx, callee) or callee)
    functions = list(declared.overloads_of(callee.function if isinstance(callee, Bound) else callee))
    if isinstance(callee, Class):
        cls = callee.cls
        fields = records.fields(cx, cls) if records.is_immutable(cx, cls) else records.init_fields(cx, cls)
        yield from (
            each.declared_type(cx) for index, each in enumerate(fields or ()) if is_meant(index, each.formal)
        )
        for name in ("__init__", "__new__") if fields is None else ():
            if (member := classes.lookup(cx, cls, name)) and member.value:
                functions += declared.overloads_of(wrappers.face_of(member.value))
    for function in functions:
        formals = arguments.formals(function.node)
        for index, formal in enumerate(
            arguments.without_receiver(formals) if isinstance(callee, Bound | Class) else formals
        ):
            if is_meant(index, formal):
                yield declared.parameter_type(cx, function, formal)
