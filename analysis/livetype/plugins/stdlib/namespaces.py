"""Bags of attributes: `SimpleNamespace`, and what `argparse` parses."""

from __future__ import annotations

from livetype.interp import cells, heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import declared
from livetype.types.arguments import Arguments
from livetype.values import paths
from livetype.values.joins import join, widen, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Instance,
    Value,
    const_of,
    int_of,
    is_none,
    text_of,
)

_OPTIONS = "the options"  # The namespace that a parser, its groups and its subparsers all fill.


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
    cx.write(
        (parser.address, _OPTIONS), next(filter(None, inherited), None) or _bag(cx, "argparse", "Namespace")
    )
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
        value = _parsed_value(cx, passed, is_optional=longest.startswith("-"))
        heap.set_field(cx, shared, name, join((heap.field(cx, shared, name) or NEVER, value)))
    return cx.standard("argparse", "Action")


def _parsed_value(cx: Interpreter, passed: Arguments, *, is_optional: bool) -> Value:
    action, default, count = _action(passed), passed.get(None, "default"), passed.get(None, "nargs")
    given = _given_value(cx, action, passed)
    if default is None and action in ("store_true", "store_false"):
        return given
    if default is None or is_none(default):
        is_required = (constant := const_of(passed.get(None, "required"))) and constant.value
        may_be_absent = (is_optional and not is_required) or text_of(count) == "?"
        return join((given, cx.none)) if may_be_absent else given
    if action == "store" and int_of(default) is not None and given is cx.builtin("int"):
        return cx.world.option_value(default)
    if action == "store" and text_of(default) is not None:  # It is converted as an argument would be.
        text, convert = (
            paths.spelt(cx.builtin("str"), text_of(default), is_certain=False),
            passed.get(None, "type"),
        )
        usual = (cx.probe(convert, Arguments((text,))) or UNKNOWN) if convert else text
        return usual if widen(usual) is given else join((given, usual))
    return join((given, heap.detach(cx, default)))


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


def _converted(cx: Interpreter, passed: Arguments) -> Value:
    text, convert = cx.builtin("str"), passed.get(None, "type")
    return (cx.probe(convert, Arguments((text,))) or UNKNOWN) if convert else text


@model("argparse:_ActionsContainer.set_defaults")
def _set_defaults(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    if (shared := _options(cx, passed.get(0))) is not None:
        for name, value in passed.keywords:
            heap.set_field(cx, shared, name, join((heap.field(cx, shared, name) or value, value)))
    return cx.none


@model("argparse:ArgumentParser.parse_args", "argparse:ArgumentParser.parse_known_args")
def _parse(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    shared = _options(cx, passed.get(0))
    if shared is None or passed.get(2, "namespace") is not None:
        return None
    if cx.read((getattr(passed.get(0), "address", None), cells.SETS_BY_NAME)):
        heap.forget_contents(cx, shared)  # Code that was not followed may have added options.
    has_rest = hooks.model_name(callee).endswith("known_args")
    return heap.new_tuple(cx, (shared, cx.builtin("list", cx.builtin("str")))) if has_rest else shared
