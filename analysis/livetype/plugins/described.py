"""For libraries with no annotations: what their members are, spelt as types in a table.

A key is a label, as for `@model`. Under a class, `name` is an attribute and `name()` a method's result.
A method is listed under the class that defines it, and keeps its own signature and docstring.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar, TypeAlias

from livetype.interp import heap, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import classes, generics
from livetype.types.arguments import Arguments
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Class, Entries, Instance, Value, is_none

Table: TypeAlias = Mapping[str, Mapping[str, str]]
# What a name in a type stands for, given the owner of the attribute or the call's first argument.
Variable: TypeAlias = Callable[[Interpreter, Value], Value]


class Described(Plugin):
    table: ClassVar[Table] = {}
    functions: ClassVar[Mapping[str, str]] = {}
    variables: ClassVar[Mapping[str, Variable]] = {}

    def __init__(self) -> None:
        results = dict(self.functions)
        for label, listed in self.table.items():
            results |= {f"{label}.{name[:-2]}": kind for name, kind in listed.items() if name.endswith("()")}
        for label, spelling in results.items():
            model(label)(functools.partial(self._result, spelling))

    def _result(self, spelling: str, cx: Interpreter, callee: Value, passed: Arguments) -> Value:
        first = passed.get(0) or next(iter(passed.values()), UNKNOWN)
        return self.spelt(cx, spelling, first)

    def spelt(self, cx: Interpreter, spelling: str, subject: Value = UNKNOWN) -> Value:
        def variable(name: str) -> Value | None:
            if name == "Self":
                return subject
            return self.variables[name](cx, subject) if name in self.variables else None

        return _evaluate(cx, _parse(spelling), variable)

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        for cls in classes.layout(cx, owner.cls).mro:
            if cls.in_workspace and (own := cx.own_member(cls, name)) and not is_none(own.value):
                return None
            spelling = self.table.get(classes.label_of(cls), {}).get(name)
            if spelling and isinstance(owner, Instance):
                return self.spelt(cx, spelling, owner)
        return modelled_method(cx, owner, name)

    def attribute_names(self, cx: Interpreter, owner: Instance | Class) -> Iterable[str]:
        labels = classes.layout(cx, owner.cls).labels if isinstance(owner, Instance) else ()
        return [name for label in labels for name in self.table.get(label, ()) if not name.endswith("()")]


def modelled_method(cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
    """As its source declares it, since a call of the live method would pass its model by."""
    member = None if owner.cls.in_workspace else classes.lookup(cx, owner.cls, name)
    if member and cx.plugins.model(f"{classes.label_of(member.owner)}.{name}"):
        return members.bind(cx, member, owner)
    return None


def open_mapping(cx: Interpreter, pairs: Iterable[tuple[Value, Value]]) -> Instance:
    """A dict that has these keys, and may have others."""
    return Instance(cx.builtin("dict").cls, (cx.builtin("str"), UNKNOWN), Entries(tuple(pairs), False))


def spelt(cx: Interpreter, spelling: str) -> Value:
    """A type such as `list[datetime.date] | None`. Unknown if this version of a library lacks a class."""
    return _evaluate(cx, _parse(spelling), lambda name: None)


@functools.cache
def _parse(spelling: str) -> ast.expr:
    return ast.parse(spelling, mode="eval").body


def _evaluate(cx: Interpreter, node: ast.expr, variable: Callable[[str], Value | None]) -> Value:
    match node:
        case ast.Constant():
            return cx.none
        case ast.Name(id="Any"):
            return UNKNOWN
        case ast.Name(id=name):
            return variable(name) or cx.builtin(name)
        case ast.BinOp(left=left, right=right):
            return join((_evaluate(cx, left, variable), _evaluate(cx, right, variable)))
        case ast.Subscript(value=base, slice=index):
            listed = index.elts if isinstance(index, ast.Tuple) else [index]
            args = tuple(_evaluate(cx, each, variable) for each in listed)
            generic = _evaluate(cx, base, variable)
            if not isinstance(generic, Instance):
                return UNKNOWN
            if generic.cls.is_builtin("type"):
                return generics.class_object(args[0]) if isinstance(args[0], Instance) else UNKNOWN
            return (
                heap.new_tuple(cx, args) if generic.cls.is_builtin("tuple") else Instance(generic.cls, args)
            )
    found = cx.standard(*_dotted(node))
    return found if found.cls.frame else UNKNOWN


@functools.cache
def _dotted(node: ast.expr) -> tuple[str, str]:
    module, _, name = ast.unparse(node).rpartition(".")
    return module, name
