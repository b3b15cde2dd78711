"""What a name in a library's module or class is bound to, from the one statement that binds it."""

from __future__ import annotations

import re

import gast

from livetype.interp import class_bodies, definitions, heap, imports, iteration
from livetype.interp.interpreter import Interpreter
from livetype.types import type_expressions
from livetype.types.declarations import Declaration, decorator_names, last_name
from livetype.types.frames import source_of_frame
from livetype.types.held_arguments import FieldSpecifier
from livetype.values.joins import without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Function,
    Overloaded,
    Unknown,
    Value,
    is_none,
)

_STAR_IMPORT = re.compile(r"import[ \t]*\*")


def look_up(cx: Interpreter, name: str) -> Value | None:
    frame, library = cx.frame, cx.world.library
    if frame.kind == "module" and (
        form := type_expressions.special_form(cx, source_of_frame(frame).name, name)
    ):
        return form
    found = library.bindings(frame, name)
    if not found:
        return _through_stars(cx, name) if frame.kind == "module" else None
    if stated := library.declared(frame, name):
        return cx.resolve(stated)
    if (function := _function(cx, found)) is not None:
        return function
    value: Value = UNKNOWN
    # The last binding wins, unless it is only a fallback or a placeholder.
    for ordinal, binding in sorted(enumerate(found), key=lambda pair: (pair[1].is_fallback, -pair[0])):
        value = _evaluate(cx, binding, ordinal)
        if not isinstance(value, Unknown) and not is_none(value):
            break
    return UNKNOWN if is_none(value) and name != "__hash__" else value


def _through_stars(cx: Interpreter, name: str) -> Value | None:
    library = cx.world.library
    for module in library.star_imports(cx.frame):
        other = library.frame_at(module.stub or module.code)
        if other and (name in other.tree.text or _STAR_IMPORT.search(other.tree.text)):
            value = library.lookup(other, name)
            if value is not None and library.is_exported(other, name):
                return value
    return None


def _function(cx: Interpreter, found: list[Declaration]) -> Value | None:
    """Overloads and properties, which several defs make together."""
    nodes = [each.node for each in found if isinstance(each.node, gast.FunctionDef | gast.AsyncFunctionDef)]
    overloads = [node for node in nodes if "overload" in decorator_names(node)]
    if overloads:
        last = Function(nodes[-1], cx.frame) if nodes[-1] not in overloads else None
        value = Overloaded(tuple(Function(node, cx.frame) for node in overloads), last)
        return definitions.decorate_by_name(value, overloads[0])
    if len(nodes) > 1 and {"setter", "deleter"} & set(decorator_names(nodes[-1])):
        return definitions.decorate_by_name(Function(nodes[0], cx.frame), nodes[0])
    return None


def _evaluate(cx: Interpreter, binding: Declaration, ordinal: int) -> Value:
    statement, node, frame = binding.statement, binding.node, cx.frame
    match statement:
        case gast.FunctionDef() | gast.AsyncFunctionDef():
            return definitions.decorate_by_name(Function(statement, frame), statement)
        case gast.ClassDef():
            inner = class_bodies.class_frame(cx, statement.name, ordinal, statement)
            cx.world.library.class_nodes[inner] = statement
            return Class(ClassInfo(statement.name, source_of_frame(frame).name, inner))
        case gast.Import() | gast.ImportFrom() if isinstance(node, gast.alias):
            return cx.force(imports.alias_value(cx, statement, node))
        case gast.TypeAlias():
            return type_expressions.type_statement(cx, statement)
        case gast.AnnAssign(value=gast.expr() as value) if last_name(statement.annotation) == "TypeAlias":
            return type_expressions.explicit_alias(cx, value)
        case gast.Assign(value=value) | gast.AnnAssign(value=gast.expr() as value):
            result = cx.evaluate(value)
            for target in getattr(statement, "targets", ()):
                if isinstance(target, gast.Tuple | gast.List) and node in target.elts:
                    result = iteration.unpack(cx, result, len(target.elts), None)[target.elts.index(node)]
            if isinstance(result, FieldSpecifier):
                return result
            result = heap.detach(cx, result)
            # Of a module's names, only one in capitals is trusted never to be rebound.
            is_constant = last_name(node).isupper() or frame.kind == "class"
            return result if is_constant else without_constants(result)
    return UNKNOWN
