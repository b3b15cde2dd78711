"""Builds a model that nothing is seen to build, from symbols named after its parameters.

A default decides the model's structure, and is otherwise only a sample of its size.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import gast

from livetype.interp import heap, hooks, records, stepping
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import sizes
from livetype.program.stated import stated_parameters
from livetype.syntax.nodes import flatten, walk
from livetype.types import arguments, classes, declared
from livetype.types.arguments import Arguments
from livetype.values.joins import without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    Function,
    Instance,
    Items,
    Sampled,
    Unknown,
    Value,
    const_of,
    is_none,
    options,
)

MAX_NESTED_CONFIGURATIONS = 2
# These say how an operation steps over its input, or along which axis. As symbols they would bury each size.
_GEOMETRY = re.compile(r"kernel|stride|pad|dilat|groups|axis|axes|ksize|^[kspd]$")
_MAX_AXIS = 3


class Setting(NamedTuple):
    """A parameter of a constructor, or a field of a record."""

    name: str
    expected: Value
    default: Value | None
    is_positional: bool = False


def build(cx: Interpreter, cls: ClassInfo, switches: frozenset[str]) -> Value:
    """The settings among the switches get some other value than their default."""
    return _build(cx, cls, "", frozenset(), 0, switches)


def flipped(cx: Interpreter, default: Value) -> Value:
    constant = const_of(default)
    if constant and constant.kind is bool:
        return cx.constant(not constant.value)
    return UNKNOWN if is_none(default) else without_constants(default)


def _switched(cx: Interpreter, setting: Setting) -> Setting:
    other = flipped(cx, setting.default) if setting.default else None
    is_size = other is UNKNOWN or other is cx.builtin("int")
    return setting._replace(default=None if is_size else other)


def _build(
    cx: Interpreter,
    cls: ClassInfo,
    prefix: str,
    taken: frozenset[str],
    depth: int,
    switches: frozenset[str] = frozenset(),
) -> Value:
    settings = [_switched(cx, each) if each.name in switches else each for each in _settings(cx, cls)]
    names = taken | {each.name for each in settings}
    positional, keywords = [], []
    bare = depth == 0  # The fields of the first configuration go by their own names.
    for each in settings:
        name = f"{prefix}{each.name}" if prefix or each.name not in taken else f"{cls.name}.{each.name}"
        value = _value(cx, each, name, "" if bare else f"{name}.", names, depth)
        bare &= each.default is not None
        if each.is_positional:
            positional.append(value)
        else:
            keywords.append((each.name, value))
    # What it passes on to its parts may override their defaults.
    rest = UNKNOWN if hooks.is_network(cx, cls) and _takes_any_keyword(cx, cls) else None
    return cx.call(Class(cls), Arguments(tuple(positional), tuple(keywords), None, rest))


def _takes_any_keyword(cx: Interpreter, cls: ClassInfo) -> bool:
    member = classes.users_member(cx, cls, "__init__")
    function = member.value if member else None
    return isinstance(function, Function) and function.node.args.kwarg is not None


def _settings(cx: Interpreter, cls: ClassInfo) -> Iterator[Setting]:
    member = classes.users_member(cx, cls, "__init__")
    function = member.value if member else None
    if not isinstance(function, Function):
        for field in records.fields(cx, cls):
            if (
                field.member.owner.in_workspace
                and not field.factory
                and field.given.get(None, "init") is None
            ):
                yield Setting(field.parameter, field.declared_type(cx), field.plain_default)
        return
    for formal in arguments.formals(function.node)[1:]:
        if formal.kind not in ("star", "double-star"):
            default = None if formal.default is None else stepping.default_value(cx, function, formal)
            default = None if is_none(default) and _is_required(function, formal.name) else default
            expected = declared.parameter_type(cx, function, formal)
            if formal.annotation is None and default is None:
                guess = stated_parameters.parameter(cx, function, formal.name)
                expected = guess if guess and _is_configuration(cx, guess) else expected
            yield Setting(formal.name, expected, default, formal.kind == "positional")


def _is_required(function: Function, name: str) -> bool:
    """Whether the constructor always uses it in a way that None does not allow."""
    body = function.node.body
    for statement in flatten(body) if isinstance(body, list) else ():
        nodes = list(walk(statement))
        uses = [each for each in nodes if isinstance(each, gast.Name) and each.id == name]
        if uses and any(isinstance(each, gast.If | gast.IfExp | gast.BoolOp | gast.Try) for each in nodes):
            return False
        if any(isinstance(each.ctx, gast.Store) for each in uses):
            return False
        for node in nodes:
            match node:
                case (
                    gast.Attribute(value=used)
                    | gast.Subscript(value=used)
                    | gast.For(iter=used)
                    | gast.Call(func=gast.Name(id="len"), args=[used])
                ) if used in uses:
                    return True
    return False


def _is_configuration(cx: Interpreter, value: Value) -> bool:
    return isinstance(value, Instance) and value.cls.in_workspace and not hooks.is_network(cx, value.cls)


def _value(
    cx: Interpreter, setting: Setting, name: str, prefix: str, taken: frozenset[str], depth: int
) -> Value:
    if setting.default is not None:
        return _sample(cx, setting.default, name) if not _GEOMETRY.search(setting.name) else setting.default
    expected = setting.expected
    if (
        isinstance(expected, Instance)
        and _is_configuration(cx, expected)
        and any(_settings(cx, expected.cls))
    ):
        if depth < MAX_NESTED_CONFIGURATIONS:
            return _build(cx, expected.cls, prefix, taken, depth + 1)
        return expected
    kinds = [each for each in options(expected) if not is_none(each)]
    if any(isinstance(each, Instance) and each.cls.is_builtin("int") for each in kinds):
        return sizes.size_value(cx, name)
    holds_sizes = all(
        isinstance(each, Unknown) or (isinstance(each, Instance) and _may_hold_sizes(cx, each))
        for each in kinds
    )
    return sizes.assumed(cx, name, prefix, taken) if holds_sizes else expected


def _may_hold_sizes(cx: Interpreter, value: Instance) -> bool:
    cls = value.cls
    return (
        cls.is_builtin("dict")
        or cls.name.endswith(("Config", "Namespace", "Mapping"))
        or value.args[:1] == (cx.builtin("int"),)
    )


def _sample(cx: Interpreter, default: Value, name: str) -> Value:
    if not isinstance(default, Instance):
        return default
    if constant := const_of(default):
        if constant.kind is float:
            return Instance(default.cls, (), Sampled(constant.value, float, None))
        is_axis = constant.kind is int and name.rpartition(".")[2] == "dim" and constant.value <= _MAX_AXIS
        is_size = constant.kind is int and constant.value > 0 and not is_axis
        return Instance(default.cls, (), Sampled(constant.value, int, name)) if is_size else default
    state = heap.current(cx, default)
    if (
        default.cls.is_builtin("tuple", "list")
        and isinstance(state, Instance)
        and isinstance(state.detail, Items)
    ):
        items = [_sample(cx, each, f"{name}.{place}") for place, each in enumerate(state.detail.values)]
        return heap.new_sequence(cx, default.cls, items)
    return default
