"""Bags of attributes: `SimpleNamespace`, and what `argparse` parses."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from livetype.interp import cells, heap, hooks, settings
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import declared
from livetype.types.arguments import Arguments
from livetype.types.frames import source_of_frame
from livetype.values import paths
from livetype.values.bases import Basis
from livetype.values.joins import join, widen, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Flag,
    Instance,
    Modelled,
    Unset,
    Value,
    const_of,
    is_none,
    text_of,
)

_OPTIONS = "the options"  # The namespace that a parser, its groups and its subparsers all fill.
_PARSER = "the parser"  # Of a namespace. The defaults of a subparser hold only for its command.
_GIVEN = "the option"  # Of a namespace, for each flag.


class Option(Modelled):
    name: str
    declared: Arguments


def _bag(cx: Interpreter, module: str, name: str) -> Instance:
    cls = cx.class_named(module, name)
    return Instance(cls, (), None, cx.allocate(cls))


@model("types:SimpleNamespace", "argparse:Namespace")
def _namespace(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class):
        return None
    made = _bag(cx, callee.cls.module, callee.cls.name)
    for name, value in passed.keywords:
        heap.set_field(cx, made, name, value)
    if passed.positional or not passed.is_exact:
        heap.forget_contents(cx, made)
    return made


@model("argparse:ArgumentParser")
def _parser(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    parser = _bag(cx, "argparse", "ArgumentParser")
    inherited = [_options(cx, each) for each in heap.items_of(cx, passed.get(None, "parents")) or ()]
    shared = next(filter(None, inherited), None) or _bag(cx, "argparse", "Namespace")
    cx.write((parser.address, _OPTIONS), shared)
    cx.write((shared.address, _PARSER), parser)
    return parser


def _options(cx: Interpreter, parser: Value | None) -> Instance | None:
    found = heap.field(cx, parser, _OPTIONS) if isinstance(parser, Instance) else None
    return found if isinstance(found, Instance) else None


@model(
    "argparse:_ActionsContainer.add_argument_group",
    "argparse:_ActionsContainer.add_mutually_exclusive_group",
    "argparse:ArgumentParser.add_subparsers",
    "argparse:_SubParsersAction.add_parser",
)
def _part_of_parser(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    shared = _options(cx, passed.get(0))
    stated = declared.call(cx, declared.overloads_of(callee), passed)
    if shared is None:
        return stated
    if destination := text_of(passed.get(None, "dest")):
        heap.set_field(cx, shared, destination, cx.builtin("str"))
    cls = stated.cls if isinstance(stated, Instance) else cx.class_named("argparse", "ArgumentParser")
    made = Instance(cls, (), None, cx.allocate(cls))
    cx.write((made.address, _OPTIONS), shared)
    return made


@model("argparse:_ActionsContainer.add_argument")
def _add_argument(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    shared = _options(cx, passed.get(0))
    flags = [text for each in passed.positional[1:] if (text := text_of(each))]
    is_named = (
        len(flags) == len(passed.positional) - 1
        and text_of(passed.get(None, "dest") or cx.constant("")) is not None
    )
    if shared is not None and not (flags and is_named and passed.is_exact):
        heap.forget_contents(cx, shared)
    if shared is not None and flags:
        longest = next((each for each in flags if each.startswith("--")), flags[0])
        name = text_of(passed.get(None, "dest")) or longest.lstrip("-").replace("-", "_")
        value = _parsed_value(cx, name, passed, is_optional=longest.startswith("-"))
        earlier = heap.field(cx, shared, name)
        for flag in flags:
            cx.write((shared.address, (_GIVEN, flag)), Option(name, passed))
        # Of `--bias` and `--no-bias`, the first gives the default.
        is_settled = isinstance(const_of(earlier), Flag) and isinstance(const_of(value), Flag)
        heap.set_field(
            cx, shared, name, earlier if earlier and is_settled else join((earlier or NEVER, value))
        )
    return cx.standard("argparse", "Action")


def _parsed_value(cx: Interpreter, name: str, passed: Arguments, *, is_optional: bool) -> Value:
    action, default, count = _action(passed), passed.get(None, "default"), passed.get(None, "nargs")
    given = _given_value(cx, action, passed)
    if default is None and action in ("store_true", "store_false"):
        default = cx.constant(action == "store_false")
    if default is None or is_none(default):
        is_required = (constant := const_of(passed.get(None, "required"))) and constant.value
        may_be_absent = (is_optional and not is_required) or text_of(count) == "?"
        if action == "store" and count is None:
            given = _unstated(cx, name, passed, given, is_required=not may_be_absent)
        return join((given, cx.none)) if may_be_absent else given
    if action == "store" and text_of(default) == "" and count is None:
        return _unstated(cx, name, passed, given, is_required=False)
    if action == "store" and text_of(default) is not None:  # It is converted as an argument would be.
        usual = _converted(cx, passed, _as_default(cx, name, default))
        if const_of(usual) and count is None:
            return _as_default(cx, name, usual)
        return usual if widen(usual) is given else join((given, usual))
    if action in ("store", "store_true", "store_false", "BooleanOptionalAction"):
        usual = _as_default(cx, name, default)
        is_plain = const_of(usual) or (heap.items_of(cx, usual) and cx.world.takes_defaults)
        if widen(usual) is given or (is_plain and heap.may_give_shapes(cx)):
            return usual
    return join((given, heap.detach(cx, default)))


def _as_default(cx: Interpreter, name: str, value: Value) -> Value:
    constant, items = const_of(value), heap.items_of(cx, value)
    if items and isinstance(value, Instance):
        named = [_as_default(cx, f"{name}.{place}", each) for place, each in enumerate(items)]
        return heap.new_sequence(cx, value.cls, named)
    if constant is None or constant.kind not in (int, float, bool, str):
        return value
    return settings.take(cx, constant.value, name, _basis(cx), is_flag=constant.kind is bool)


def _basis(cx: Interpreter) -> Basis:
    return Basis("default", f"the options' defaults in {source_of_frame(cx.frame).path.name}")


def _unstated(cx: Interpreter, name: str, passed: Arguments, given: Value, *, is_required: bool) -> Value:
    """An option with no default is the first of its choices, or may name any file."""
    choices = heap.items_of(cx, passed.get(None, "choices"))
    if choices:
        first = _as_default(cx, name, choices[0])
        return first if is_required and widen(first) is given else given
    settings.rely_on(cx, _basis(cx))
    if not cx.world.takes_defaults:
        return given
    if isinstance(given, Instance) and given.cls.is_builtin("int", "float"):
        return given if is_required else Instance(given.cls, (), Unset())
    anywhere = _converted(cx, passed, paths.spelt(cx.builtin("str"), paths.ANY_TEXT, is_certain=False))
    return anywhere if widen(anywhere) is given else given


def _action(passed: Arguments) -> str:
    action = passed.get(None, "action")
    if action is None:
        return "store"
    return action.cls.name if isinstance(action, Class) else text_of(action) or ""


def _given_value(cx: Interpreter, action: str, passed: Arguments) -> Value:
    """What the option holds if the command line has it."""
    if action in ("store_true", "store_false", "BooleanOptionalAction"):
        return cx.builtin("bool")
    if action == "count":
        return cx.builtin("int")
    count, constant = passed.get(None, "nargs"), passed.get(None, "const")
    if action == "store_const":
        return constant or UNKNOWN
    if action not in ("store", "append", "extend") or not passed.is_exact:
        return UNKNOWN
    value = _converted(cx, passed)
    if text_of(count) == "?":
        if constant is not None and text_of(constant) is None:  # Text is converted like an argument.
            value = join((value, without_constants(constant)))
    elif count is not None and not is_none(count) and action != "extend":
        value = heap.new_list(cx, [value], exact=False)
    return value if action == "store" else heap.new_list(cx, [value], exact=False)


def _converted(cx: Interpreter, passed: Arguments, text: Value | None = None) -> Value:
    text, convert = text or cx.builtin("str"), passed.get(None, "type")
    return (cx.probe(convert, Arguments((text,))) or UNKNOWN) if convert else text


@model("argparse:_ActionsContainer.set_defaults")
def _set_defaults(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    if (shared := _options(cx, passed.get(0))) is not None:
        for name, value in passed.keywords:
            earlier, usual = heap.field(cx, shared, name), _as_default(cx, name, value)
            is_replaced = (
                const_of(earlier) and const_of(usual) and passed.get(0) is heap.field(cx, shared, _PARSER)
            )
            heap.set_field(cx, shared, name, usual if is_replaced else join((earlier or value, value)))
    return cx.none


def _apply_command_line(cx: Interpreter, shared: Instance, words: Sequence[Value]) -> None:
    """An option that the code itself gives does not have its default."""
    for word, following in itertools.zip_longest(words, words[1:]):
        flag, has_text, text = (text_of(word) or "").partition("=")
        option = cx.read((shared.address, (_GIVEN, flag)))
        if isinstance(option, Option):
            action = _action(option.declared)
            given = _given_value(cx, action, option.declared)
            if action == "store" and option.declared.get(None, "nargs") is None:
                given = _converted(cx, option.declared, cx.constant(text) if has_text else following)
            else:
                given = join((given, without_constants(heap.field(cx, shared, option.name) or NEVER)))
            heap.set_field(cx, shared, option.name, given)


@model("argparse:ArgumentParser.parse_args", "argparse:ArgumentParser.parse_known_args")
def _parse(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    shared = _options(cx, passed.get(0))
    if shared is None or passed.get(2, "namespace") is not None:
        return None
    if cx.read((getattr(passed.get(0), "address", None), cells.SETS_BY_NAME)):
        heap.forget_contents(cx, shared)  # Code that was not followed may have added options.
    _apply_command_line(cx, shared, heap.items_of(cx, passed.get(1, "args")) or ())
    has_rest = hooks.model_name(callee).endswith("known_args")
    return heap.new_tuple(cx, (shared, cx.builtin("list", cx.builtin("str")))) if has_rest else shared
