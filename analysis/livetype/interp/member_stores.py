"""Writing attributes, through descriptors and `__setattr__`."""

from __future__ import annotations

from livetype.interp import flow, heap, hooks, imports, members, refinement
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations, rehearsal
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.kinds import (
    Class,
    Function,
    Instance,
    Modelled,
    Module,
    TypeVar,
    Unknown,
    Value,
    has_unknown,
    options,
)
from livetype.values.models import PropertyObject


def loses_stores(cx: Interpreter, owner: Value, name: str) -> bool:
    """Whether a value stored in the attribute has nowhere to go, and would be read back unchanged."""
    if isinstance(owner, Instance):
        return owner.address is None and not members.takes_stores(cx, classes.lookup(cx, owner.cls, name))
    return isinstance(owner, Unknown | TypeVar) or len(options(owner)) > 1


def store(cx: Interpreter, owner: Value, name: str, value: Value) -> Value:
    """Returns the value as the attribute's declaration, if any, refines it."""
    stored = flow.each_of(cx, options(owner), lambda each: _store(cx, each, name, value))
    return stored[0] if len(stored) == 1 else value


def _store(cx: Interpreter, owner: Value, name: str, value: Value) -> Value:
    if isinstance(owner, Instance):
        return _store_in_object(cx, owner, name, value)
    frame = owner.cls.frame if isinstance(owner, Class) else None
    if isinstance(owner, Module):
        frame = imports.frame_of(cx, owner)
    if frame is not None and frame.home is not None:
        cx.write((frame, name), value)
        if frame.kind == "class":
            cx.add_name(frame, name)
    elif isinstance(owner, Module | Function | Modelled):
        cx.write((cx.home, (owner.name if isinstance(owner, Module) else owner, name)), value)
    return value


def _store_in_object(cx: Interpreter, owner: Instance, name: str, value: Value) -> Value:
    state = heap.current(cx, owner)
    if isinstance(state, Instance) and any(
        each.store(cx, state, name, value) for each in hooks.of_class(cx, state.cls)
    ):
        return value
    member = classes.lookup(cx, owner.cls, name)
    hook = classes.users_member(cx, owner.cls, "__setattr__")
    if hook and not cx.frame.name.endswith(".__setattr__"):
        cx.call(members.bind(cx, hook, owner), Arguments((cx.constant(name), value)))
        return value
    if member and member.value and members.takes_stores(cx, member):
        if not isinstance(member.value, PropertyObject):
            cx.special(member.value, "__set__", owner, value)
        elif (setter := member.value.setter) is not None:
            cx.call(setter, Arguments((owner, value)))
        if not operations.is_live_operand(cx, owner):
            return (
                members.bind(cx, member, owner) if member.declared and isinstance(value, Unknown) else value
            )
    if member and member.declared:
        expected = members.declared_type(cx, member, owner)
        if members.is_descriptor(cx, expected):
            return members.bind(cx, member, owner) if isinstance(value, Unknown) else value
        if member.owner.in_workspace or has_unknown(value):  # A library's word does not bind a subclass.
            value = refinement.refine(cx, expected, value)
    elif member and member.owner.in_workspace and isinstance(value, Unknown):
        value = hooks.attribute(cx, owner, name) or value  # A framework's field declares a type too.
    for each in options(heap.current(cx, owner)):
        is_live = operations.is_live_operand(cx, each)
        if is_live and rehearsal.change(cx, "setattr", (each, cx.constant(name), value)):
            return value
    heap.set_field(cx, owner, name, value)
    return value


def delete(cx: Interpreter, owner: Value, name: str) -> None:
    if not isinstance(owner, Instance) or owner.address is None:
        return
    hook = classes.users_member(cx, owner.cls, "__delattr__")
    member = classes.users_member(cx, owner.cls, name)
    descriptor = member.value if member else None
    if hook and not cx.frame.name.endswith(".__delattr__"):
        cx.call(members.bind(cx, hook, owner), Arguments((cx.constant(name),)))
    elif isinstance(descriptor, PropertyObject) and (deleter := descriptor.deleter):
        cx.call(deleter, Arguments((owner,)))
    elif descriptor and members.is_descriptor(cx, descriptor, "__delete__"):
        cx.special(descriptor, "__delete__", owner)
    else:
        cx.write((owner.address, name), None)
