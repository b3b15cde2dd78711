"""click: a command's parameters come from its decorators, and `ctx.obj` from whatever sets it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import gast

from livetype.interp import heap, imports, iteration
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.plugins import described, reading, stores
from livetype.plugins.registry import model
from livetype.syntax.nodes import walk
from livetype.types import classes
from livetype.types.arguments import Arguments, Formal
from livetype.types.declarations import last_name
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Class, Frame, Function, Imported, Instance, Module, Value, is_none

_DECLARERS = ("option", "argument", "password_option", "confirmation_option")
_CONVERTED = {
    "STRING": "str", "UNPROCESSED": "str", "INT": "int", "IntRange": "int", "FLOAT": "float",
    "FloatRange": "float", "BOOL": "bool", "UUID": "uuid.UUID", "DateTime": "datetime.datetime",
}  # fmt: skip
MAX_SHARING_DEPTH = 3  # A decorator uses another, which applies a tuple of options.
_CONTEXTS = ("ctx", "context", "get_current_context")


class Click(Plugin):
    replaces_commands = True  # Its decorator gives a command, not the function.

    def attribute(self, cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
        if not isinstance(owner, Instance) or not reading.is_a(cx, owner, "click:Context", "typer:Context"):
            return None
        return user_object(cx) if name == "obj" else described.modelled_method(cx, owner, name)

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        """Calling a command parses a command line, and `pass_context` adds an argument."""
        decorators = getattr(callee.node, "decorator_list", []) if isinstance(callee, Function) else []
        if not isinstance(callee, Function) or not decorators:
            return None
        if self.replaces_commands and any(last_name(each) in ("command", "group") for each in decorators):
            return UNKNOWN
        added = [found for each in reversed(decorators) if (found := _passed_first(cx, callee.frame, each))]
        is_plain = not added or callee.frame.kind == "class"
        return None if is_plain else cx.call(callee, replace(passed, positional=(*added, *passed.positional)))

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        if formal.annotation is not None or formal.kind in ("star", "double-star"):
            return None
        decorators = getattr(function.node, "decorator_list", [])
        for frame, call in (
            found for each in decorators for found in _declarations(cx, function.frame, each)
        ):
            if _name_of(call) == formal.name:
                return _value(cx, frame, call)
        passed = [
            found for each in reversed(decorators) if (found := _passed_first(cx, function.frame, each))
        ]
        position = reading.position_of(function, formal.name)
        if 0 <= position < len(passed):
            return passed[position]
        names = [each.id for each in function.node.args.args]
        if (
            len(names) == 3 and names[:2] == ["ctx", "param"] and formal.name != names[2]
        ):  # An option's callback.
            return cx.standard("click", "Context" if formal.name == "ctx" else "Parameter")
        return None


PLUGIN = Click()


def _behind(cx: Interpreter, frame: Frame, decorator: gast.expr) -> tuple[Frame, gast.AST] | None:
    """The function or the assignment that defines one of the user's own decorators."""
    named = decorator.func if isinstance(decorator, gast.Call) else decorator
    if not isinstance(named, gast.Name):
        return None
    home, name = module_frame(frame.tree), named.id
    held = cx.read((home, name))
    if isinstance(held, Imported) and isinstance(held.module, Module):
        theirs = imports.frame_of(cx, held.module) if held.module.origin == "workspace" else None
        if theirs is None:
            return None
        home, name = theirs, held.name
    for statement in reading.statements_with(home.tree.body, name):
        targets = [each.id for each in getattr(statement, "targets", ()) if isinstance(each, gast.Name)]
        if name in (getattr(statement, "name", ""), *targets):
            return home, statement
    return None


def _declarations(
    cx: Interpreter, frame: Frame, decorator: gast.expr, depth: int = 0
) -> Iterator[tuple[Frame, gast.Call]]:
    if isinstance(decorator, gast.Call) and last_name(decorator) in _DECLARERS:
        yield frame, decorator
    elif depth < MAX_SHARING_DEPTH and (shared := _behind(cx, frame, decorator)):
        home, nodes = shared[0], list(walk(shared[1]))
        yield from (
            (home, each) for each in nodes if isinstance(each, gast.Call) and last_name(each) in _DECLARERS
        )
        used = {each.id: each for each in nodes if isinstance(each, gast.Name) and cx.read((home, each.id))}
        for each in used.values():
            yield from _declarations(cx, home, each, depth + 1)


def _name_of(call: gast.Call) -> str:
    """A bare word names the parameter; otherwise the first of the longest flags does."""
    spelt = [reading.text(each).partition("/")[0].strip() for each in call.args]
    bare = next((each for each in spelt if each.isidentifier()), None)
    if last_name(call) == "password_option" and not spelt:
        return "password"
    if bare and last_name(call) != "argument":
        return bare
    flag = max(spelt, key=lambda each: each.startswith("--"), default="")
    return flag.lstrip("-").replace("-", "_").lower()


def _value(cx: Interpreter, frame: Frame, call: gast.Call) -> Value:
    def given(keyword: str) -> gast.expr | None:
        return reading.argument(call, None, keyword)

    if given("callback") or given("cls") or any(each.arg is None for each in call.keywords):
        return UNKNOWN
    default = (
        reading.any_like(cx, reading.evaluated(cx, frame, given("default"))) if given("default") else cx.none
    )
    if reading.is_switched_on(call, "count"):
        return cx.builtin("int")
    if flag_value := given("flag_value"):
        return join((reading.any_like(cx, reading.evaluated(cx, frame, flag_value)), cx.none))
    if reading.is_switched_on(call, "is_flag") or any("/" in reading.text(each) for each in call.args):
        return (
            join((cx.builtin("bool"), cx.none))
            if given("default") and is_none(default)
            else cx.builtin("bool")
        )
    is_multiple = reading.is_switched_on(call, "multiple")
    is_several = given("nargs") is not None and reading.literal(given("nargs")) != 1
    stated = given("type")
    example = iteration.some_element(cx, default) if is_multiple or is_several else default
    if stated is not None:
        value = _converted(cx, frame, stated)
    else:
        is_typed = isinstance(example, Instance) and example.cls.is_builtin("int", "float", "bool")
        value = example if is_typed else cx.builtin("str")
    if is_several and not (isinstance(value, Instance) and value.cls.is_builtin("tuple")):
        value = cx.builtin("tuple", value)
    if is_multiple:
        return cx.builtin("tuple", value)
    if last_name(call) == "argument":
        is_optional = reading.literal(given("required")) is False and not is_several
    else:
        is_optional = not (
            reading.is_switched_on(call, "required") or given("prompt") or last_name(call) != "option"
        )
    return join((value, cx.none)) if is_optional and is_none(default) else value


def _converted(cx: Interpreter, frame: Frame, kind: gast.expr) -> Value:
    name = last_name(kind)
    if isinstance(kind, gast.Tuple):
        return heap.new_tuple(cx, [_converted(cx, frame, each) for each in kind.elts])
    if isinstance(kind, gast.Call) and name in ("Path", "File", "Choice", "Tuple"):
        first = reading.argument(kind, 0, "mode", "choices", "types")
        if name == "Path":
            return reading.instance_of(
                reading.evaluated(cx, frame, reading.argument(kind, None, "path_type"))
            ) or cx.builtin("str")
        if name == "File":
            return cx.standard("typing", "BinaryIO" if "b" in reading.text(first) else "TextIO")
        if name == "Tuple":
            return heap.new_tuple(cx, [_converted(cx, frame, each) for each in getattr(first, "elts", ())])
        return reading.any_like(cx, iteration.some_element(cx, reading.evaluated(cx, frame, first)))
    if name in _CONVERTED and not (isinstance(kind, gast.Attribute) and last_name(kind.value) == "uuid"):
        return described.spelt(cx, _CONVERTED[name])
    made = reading.evaluated(cx, frame, kind)
    if isinstance(made, Instance) and classes.users_member(cx, made.cls, "convert"):
        passed = Arguments((cx.builtin("str"), UNKNOWN, UNKNOWN))
        return reading.any_like(cx, cx.probe(cx.member(made, "convert"), passed) or UNKNOWN)
    return reading.instance_of(made) or UNKNOWN


def _passed_first(cx: Interpreter, frame: Frame, decorator: gast.expr) -> Value | None:
    if last_name(decorator) == "pass_context":
        return cx.standard("click", "Context")
    if last_name(decorator) == "pass_obj":
        return user_object(cx) or UNKNOWN
    match _behind(cx, frame, decorator):
        case (home, gast.Assign(value=gast.Call() as call)) if last_name(call) == "make_pass_decorator":
            return reading.instance_of(reading.evaluated(cx, home, reading.argument(call, 0))) or UNKNOWN
    return None


def user_object(cx: Interpreter) -> Value | None:
    """What `ctx.obj` is set to anywhere, with the keys that are stored in it."""
    assigned = stores.stored(cx, stores.spelt_as(*_CONTEXTS), "obj")
    ensured = (
        reading.argument(each, 0)
        for each in stores.nodes_with(cx, "ensure_object")
        if isinstance(each, gast.Call) and last_name(each) == "ensure_object"
    )
    found = assigned or reading.instance_of(stores.any_of(cx, filter(None, ensured)))
    if found is not None and not (isinstance(found, Instance) and found.cls.is_builtin("dict")):
        return found
    known = dict(entries.pairs) if (entries := heap.entries_of(cx, found)) else {}
    for node in stores.nodes_with(cx, ".obj["):
        match node:
            case gast.Assign(targets=[gast.Subscript(value=gast.Attribute(attr="obj"), slice=key)]) if (
                reading.text(key)
            ):
                known[cx.constant(reading.text(key))] = stores.any_of(cx, [node.value]) or UNKNOWN
    return described.open_mapping(cx, known.items()) if found or known else UNKNOWN


@model("click:Context.ensure_object", "typer:Context.ensure_object")
def _ensure_object(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return reading.instance_of(passed.get(1, "object_type"))
