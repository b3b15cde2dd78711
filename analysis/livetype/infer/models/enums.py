"""Enumerations."""

from __future__ import annotations

from livetype.infer import classes, construction, definitions, heap, instance_attributes, iteration
from livetype.infer.arguments import Arguments
from livetype.infer.interpreter import Interpreter
from livetype.values.joins import join, union, without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    ClassInfo,
    EnumMember,
    Instance,
    Unknown,
    Value,
    const_of,
    text_of,
)

MAX_INITIALISED = 4  # Further members seldom give a field another class.


def is_enum(cx: Interpreter, cls: ClassInfo) -> bool:
    return classes.derives_from(cx, cls, "enum:Enum")


def member(cx: Interpreter, found: classes.Member) -> Instance | None:
    """The enum member that an assignment in the class's body makes, if it makes one."""
    owner, value = found.owner, found.value
    if found.name.startswith("_") or not isinstance(value, Instance | Unknown) or not is_enum(cx, owner):
        return None
    if isinstance(value, Instance) and classes.label_of(value.cls) == "enum:auto":
        value = cx.builtin("str" if classes.derives_from(cx, owner, "builtins:str") else "int")
    elif (constant := const_of(value)) and constant.value is ...:
        value = UNKNOWN
    return Instance(owner, (), EnumMember(found.name, heap.detach(cx, value)))


def all_members(cx: Interpreter, cls: ClassInfo) -> list[Instance]:
    if not is_enum(cx, cls):
        return []
    own = (
        classes.own_member(cx, cls, name)
        for name, kind in classes.own_kinds(cx, cls).items()
        if kind in ("constant", "variable")
    )
    return [made for each in own if each and (made := member(cx, each))]


def other_members(cx: Interpreter, excluded: Instance) -> Value:
    return union(each for each in all_members(cx, excluded.cls) if each is not excluded)


def attribute(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    if not is_enum(cx, owner.cls):
        return None
    if name not in ("name", "value", "_name_", "_value_"):
        return _set_by_initialiser(cx, owner, name)
    if isinstance(owner.detail, EnumMember):
        return cx.constant(owner.detail.name) if "name" in name else owner.detail.value
    values = [each.detail.value for each in all_members(cx, owner.cls) if isinstance(each.detail, EnumMember)]
    return cx.builtin("str") if "name" in name else without_constants(join(values)) if values else None


def _set_by_initialiser(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    """An enum's `__init__` gets each member's value."""
    if not owner.cls.in_workspace or name not in instance_attributes.assigned_names(cx, owner.cls):
        return None
    if owner.address is not None:
        return None
    found = []
    for each in [owner] if owner.detail else all_members(cx, owner.cls)[:MAX_INITIALISED]:
        if isinstance(each.detail, EnumMember):
            blank, value = construction.allocate(cx, Class(owner.cls)), each.detail.value
            construction.initialise(cx, blank, Arguments(heap.items_of(cx, value) or (value,)))
            found.append(heap.field(cx, blank, name) or UNKNOWN)
    return (found[0] if owner.detail else without_constants(join(found))) if found else None


def call(cx: Interpreter, made: Class, passed: Arguments) -> Value:
    """`Colour(1)` looks a member up; `Enum("Colour", "RED GREEN")` makes a class."""
    name, listing = text_of(passed.get(0)), passed.get(1, "names")
    if listing is None or made.cls.module != "enum":
        known = (
            each for each in all_members(cx, made.cls) if getattr(each.detail, "value", None) is passed.get(0)
        )
        return next(known, Instance(made.cls)) if const_of(passed.get(0)) else Instance(made.cls)
    numbered = cx.builtin("str" if classes.derives_from(cx, made.cls, "builtins:str") else "int")
    if (text := text_of(listing)) is not None:
        values: dict[str, Value] = dict.fromkeys(text.replace(",", " ").split(), numbered)
    else:
        entries = heap.entries_of(cx, listing)
        rows = (
            entries.pairs
            if entries
            else [
                heap.items_of(cx, each) or (each, numbered)
                for each in iteration.exact_items(cx, listing) or ()
            ]
        )
        values = {key: row[-1] for row in rows if (key := text_of(row[0]))}
    return definitions.synthesize_class(cx, name or "Enum", [made], values)
