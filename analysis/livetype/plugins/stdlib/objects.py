"""Built-ins that reach into objects and classes."""

from __future__ import annotations

import re

import gast

from livetype.interp import (
    cells,
    class_bodies,
    construction,
    flow,
    heap,
    hooks,
    imports,
    member_stores,
    members,
)
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.syntax.nodes import walk
from livetype.syntax.paths import ancestors, enclosing_function
from livetype.types import classes, type_expressions
from livetype.types.arguments import Arguments
from livetype.types.frames import module_frame
from livetype.values.joins import MAX_OPTIONS, join
from livetype.values.kinds import (
    NOT_FOUND,
    UNKNOWN,
    Class,
    Frame,
    Instance,
    Unknown,
    Value,
    is_none,
    options,
    text_of,
)
from livetype.values.models import Forwarded, GlobalsOf, SuperProxy
from livetype.values.type_forms import ClassOf

# Asking `__getattr__` for this name reveals which object it forwards to.
ANY_NAME = "any name"


@model("getattr")
def _getattr(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) < 2:
        return None
    owner, name, *default = passed.positional
    spelt = [text_of(each) for each in options(name)]
    if spelt == [ANY_NAME]:
        return Forwarded(owner)
    if not spelt or None in spelt:
        return join((*_with_prefix(cx, owner), UNKNOWN))
    if not default:
        return join(cx.member(owner, each) for each in spelt if each)
    return join(_or_default(cx, each, text, default[0]) for each in options(owner) for text in spelt if text)


def _with_prefix(cx: Interpreter, owner: Value) -> list[Value]:
    """The methods that a visitor may dispatch to, as in `getattr(self, "visit_" + kind)`."""
    call = cx.node
    prefix = _prefix(_as_assigned(call.args[1])) if isinstance(call, gast.Call) and len(call.args) > 1 else ""
    if not prefix.strip("_") or not isinstance(owner, Instance):
        return []
    users = (each for each in classes.layout(cx, owner.cls).mro if each.in_workspace)
    names = {name: None for each in users for name in cx.own_kinds(each) if name.startswith(prefix)}
    return [cx.member(owner, name) for name in names] if len(names) < MAX_OPTIONS else []


def _as_assigned(node: gast.expr) -> gast.expr:
    if isinstance(node, gast.Name) and (function := enclosing_function(ancestors(node))):
        for each in walk(function):
            if isinstance(each, gast.Assign) and getattr(each.targets[0], "id", "") == node.id:
                return each.value
    return node


def _prefix(node: gast.AST) -> str:
    """The text that a name which is put together starts with."""
    match node:
        case gast.Constant(value=str(text)):
            return re.split("[%{]", text)[0]
        case gast.JoinedStr(values=[first, *_]) | gast.BinOp(left=first):
            return _prefix(first)
        case gast.Call(func=gast.Attribute(value=first, attr="format" | "lower")):
            return _prefix(first)
    return ""


def _or_default(cx: Interpreter, owner: Value, name: str, default: Value) -> Value:
    found = cx.find_member(owner, name)
    if found is not None:
        return join((found, default)) if isinstance(found, Unknown) else found
    is_closed = isinstance(owner, Instance) and (owner.address or owner.detail or is_none(owner))
    return default if is_closed else join((default, UNKNOWN))


@model("setattr")
def _setattr(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) == 3:
        owner, name, value = passed.positional
        flow.each_of(cx, options(name), lambda each: _store(cx, owner, each, value))
    return cx.none


def _store(cx: Interpreter, owner: Value, name: Value, value: Value) -> Value:
    if text := text_of(name):
        return member_stores.store(cx, owner, text, value)
    heap.store_under_unknown_name(cx, owner, value)
    return value


@model("delattr", "object.__delattr__")
def _delattr(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    if name := text_of(passed.get(1)):
        member_stores.delete(cx, passed.positional[0], name)
    return cx.none


@model("object.__setattr__")
def _plain_setattr(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    owner, name, value = passed.get(0), text_of(passed.get(1)), passed.get(2)
    if isinstance(owner, Instance) and name and value:
        heap.set_field(cx, owner, name, value)
    return cx.none


@model("object.__getattribute__")
def _plain_getattr(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    owner, name = passed.get(0), text_of(passed.get(1))
    if not isinstance(owner, Instance) or name is None:
        return UNKNOWN
    return members.of_user_object(cx, owner, name) or NOT_FOUND


@model("vars")
def _vars(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    owner = passed.get(0)
    return (
        members.own_dictionary(cx, owner)
        if isinstance(owner, Instance) and heap.field_names(cx, owner)
        else None
    )


@model("super")
def _super(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) == 2:
        after, receiver = passed.positional
        return SuperProxy(after.cls, receiver) if isinstance(after, Class) else UNKNOWN
    frame: Frame | None = cx.frame
    while frame is not None and frame.parent is not None:
        if frame.kind == "function" and (owner := cx.class_of_frame(frame.parent)):
            return SuperProxy(owner, cx.read((frame, cells.RECEIVER)) or Instance(owner))
        frame = frame.parent
    return UNKNOWN


@model("type")
def _type(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) == 1:
        instances = [classes.as_instance(cx, each) for each in options(passed.positional[0])]
        return join(Class(each.cls) if each else ClassOf(UNKNOWN) for each in instances)
    return _make_class(cx, passed)


def _make_class(cx: Interpreter, passed: Arguments) -> Value | None:
    bases, entries = heap.items_of(cx, passed.get(1)), heap.entries_of(cx, passed.get(2))
    if bases is None:
        return None
    header = [each if isinstance(each, Class) else UNKNOWN for each in bases]
    values = {name: value for key, value in (entries.pairs if entries else ()) if (name := text_of(key))}
    is_complete = entries is not None and entries.complete
    return class_bodies.synthesize_class(
        cx, text_of(passed.get(0)) or "type", header if is_complete else [*header, UNKNOWN], values
    )


@model("type.__new__")
def _new_class(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    made = cx.read((cx.home, cells.CLASS))
    if not isinstance(made, Class):
        return _make_class(cx, passed.without_first())
    entries = heap.entries_of(cx, passed.get(3))
    for key, value in entries.pairs if entries else ():
        if name := text_of(key):
            member_stores.store(cx, made, name, value)
    return made


@model("object")
def _sentinel(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    cls = cx.class_named("builtins", "object")
    return Instance(cls, (), None, cx.allocate(cls))


@model("globals")
def _globals(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if cx.frame.in_library:
        return None
    view = heap.new_mapping(cx, [(cx.builtin("str"), UNKNOWN)])
    cx.write((view.address, cells.OWNER), GlobalsOf(module_frame(cx.frame.tree)))
    return view


@model("type.__call__")
def _call_class(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    made = passed.get(0)
    return (
        construction.build(cx, made, passed.without_first())
        if isinstance(made, Class) and made.cls.in_workspace
        else UNKNOWN
    )


@model("object.__new__")
def _new_object(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    made = passed.get(0) or UNKNOWN
    return construction.allocate(cx, made) if isinstance(made, Class) else type_expressions.as_type(cx, made)


@model("importlib:import_module", "__import__")
def _import_module(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    name = text_of(passed.get(0))
    if name and len(passed.values()) == 1 and hooks.model_name(callee).endswith("__"):
        name = name.partition(".")[0]
    found = imports.find_static(cx, name) if name and not name.startswith(".") else None
    # Only import statements load a library, so this one is not observed.
    return found if found and found.origin != "library" else None
