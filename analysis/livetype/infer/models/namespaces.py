"""Bags of attributes: `SimpleNamespace`, and what `argparse` parses."""

from __future__ import annotations

from livetype.infer import calls, declared, heap
from livetype.infer.arguments import Arguments
from livetype.infer.interpreter import Interpreter
from livetype.infer.models.registry import model
from livetype.values.joins import join
from livetype.values.kinds import (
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
    if shared is not None and flags:
        longest = next((each for each in flags if each.startswith("--")), flags[0])
        name = text_of(passed.get(None, "dest")) or longest.lstrip("-").replace("-", "_")
        heap.set_field(cx, shared, name, _parsed_value(cx, passed, is_optional=longest.startswith("-")))
    return cx.standard("argparse", "Action")


def _parsed_value(cx: Interpreter, passed: Arguments, *, is_optional: bool) -> Value:
    action, default, count = (passed.get(None, name) for name in ("action", "default", "nargs"))
    kind = text_of(action) or (
        action.cls.name if isinstance(action, Class) else "store" if action is None else ""
    )
    if kind in ("store_true", "store_false", "BooleanOptionalAction", "count"):
        return cx.builtin("int" if kind == "count" else "bool")
    if kind == "store_const":
        return join((passed.get(None, "const") or UNKNOWN, default or cx.none))
    if kind not in ("store", "append", "extend") or not passed.is_exact:
        return UNKNOWN
    convert = passed.get(None, "type")
    value = (
        (calls.probe(cx, convert, Arguments((cx.builtin("str"),))) or UNKNOWN)
        if convert
        else cx.builtin("str")
    )
    if kind != "store" or text_of(count) in ("*", "+") or int_of(count) is not None:
        value = heap.new_list(cx, [value], exact=False)
    if default is None or is_none(default):
        is_required = (constant := const_of(passed.get(None, "required"))) and constant.value
        return join((value, cx.none)) if (is_optional and not is_required) or text_of(count) == "?" else value
    # A size's default is kept, so that shapes show as they are when the program is run as it stands.
    if int_of(default) is not None and isinstance(value, Instance) and value.cls.is_builtin("int"):
        return default
    return value if text_of(default) is not None else join((value, heap.detach(cx, default)))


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
    has_rest = calls.model_name(callee).endswith("known_args")
    return heap.new_tuple(cx, (shared, cx.builtin("list", cx.builtin("str")))) if has_rest else shared
