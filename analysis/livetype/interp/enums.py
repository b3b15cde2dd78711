"""Enumerations."""

from __future__ import annotations

from livetype.interp import (
    cells,
    class_bodies,
    construction,
    heap,
    instance_attributes,
    iteration,
)
from livetype.interp.interpreter import Interpreter
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.types.resolver import Member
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


def member(cx: Interpreter, found: Member) -> Instance | None:
    """The enum member that an assignment in the class's body makes, or is another name for."""
    made, frame = _made_by(cx, found), found.owner.frame
    if made is None or not const_of(_value_of(made)) or not found.owner.in_workspace:
        return made
    public = (name for name in cx.read((frame, cells.NAMES)) or () if not name.startswith("_"))
    first = next((name for name in public if cx.read((frame, name)) is found.value), found.name)
    return Instance(made.cls, (), EnumMember(first, _value_of(made)))


def _made_by(cx: Interpreter, found: Member) -> Instance | None:
    owner, value = found.owner, found.value
    if found.name.startswith("_") or not isinstance(value, Instance | Unknown) or not is_enum(cx, owner):
        return None
    if isinstance(value, Instance) and classes.label_of(value.cls) == "enum:auto":
        value = UNKNOWN if classes.users_member(cx, owner, "_generate_next_value_") else _automatic(cx, owner)
    elif (constant := const_of(value)) and constant.value is ...:
        value = UNKNOWN
    return Instance(owner, (), EnumMember(found.name, heap.detach(cx, value)))


def _automatic(cx: Interpreter, cls: ClassInfo) -> Value:
    return cx.builtin("str" if classes.derives_from(cx, cls, "builtins:str") else "int")


def _value_of(made: Instance) -> Value:
    """As the class's body spells it."""
    return made.detail.value if isinstance(made.detail, EnumMember) else UNKNOWN


def all_members(cx: Interpreter, cls: ClassInfo) -> list[Instance]:
    kinds = cx.own_kinds(cls) if is_enum(cx, cls) else {}
    distinct: dict[Value, Instance] = {}
    for name, kind in kinds.items():
        own = cx.own_member(cls, name) if kind in ("constant", "variable") else None
        if own and (made := _made_by(cx, own)):
            is_comparable = const_of(_value_of(made)) and cls.in_workspace  # A stub's values may be made up.
            distinct.setdefault(_value_of(made) if is_comparable else made, made)
    return list(distinct.values())


def other_members(cx: Interpreter, excluded: Instance) -> Value:
    if classes.derives_from(cx, excluded.cls, "enum:Flag"):
        return Instance(excluded.cls)  # It may be any combination of them.
    return union(each for each in all_members(cx, excluded.cls) if each is not excluded)


def attribute(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    if not is_enum(cx, owner.cls):
        return None
    if name in ("name", "_name_"):
        return cx.constant(owner.detail.name) if isinstance(owner.detail, EnumMember) else cx.builtin("str")
    if name not in ("value", "_value_"):
        return _set_when_made(cx, owner, name)
    if classes.users_member(cx, owner.cls, "__new__"):
        return _set_when_made(cx, owner, "_value_") or UNKNOWN  # It chooses the value itself.
    if isinstance(owner.detail, EnumMember):
        return _converted(cx, owner)
    values = [_converted(cx, each) for each in all_members(cx, owner.cls)]
    return without_constants(join(values)) if values else None


def _converted(cx: Interpreter, made: Instance) -> Value:
    """Where the members are strings or numbers, a tuple is only what one is made from."""
    value = _value_of(made)
    is_tuple = isinstance(value, Instance) and value.cls.is_builtin("tuple")
    is_scalar = is_tuple and classes.derives_from(cx, made.cls, "builtins:str", "builtins:int")
    return _automatic(cx, made.cls) if is_scalar else value


def _set_when_made(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    """An enum's own `__new__` and `__init__` get each member's value."""
    cls = owner.cls
    if not cls.in_workspace or owner.address is not None or (_set_when_made, cls) in cx.under_way:
        return None
    creator = classes.users_member(cx, cls, "__new__")
    if name not in instance_attributes.assigned_names(cx, cls) and (
        creator is None or (name != "_value_" and classes.lookup(cx, cls, name))
    ):
        return None
    cx.under_way.add((_set_when_made, cls))
    try:
        listed = [owner] if owner.detail else all_members(cx, cls)[:MAX_INITIALISED]
        found = [heap.field(cx, _built(cx, each, creator), name) for each in listed]
    finally:
        cx.under_way.discard((_set_when_made, cls))
    if not any(found):
        return None
    value = join(each or UNKNOWN for each in found)
    return value if owner.detail else without_constants(value)


def _built(cx: Interpreter, made: Instance, creator: Member | None) -> Instance:
    value = _value_of(made)
    passed = Arguments(heap.items_of(cx, value) or (value,))
    functions = construction.functions_of(creator)
    created = cx.probe(functions[-1], passed.with_first(Class(made.cls))) if functions else None
    blank = created if isinstance(created, Instance) else construction.allocate(cx, Class(made.cls))
    construction.initialise(cx, blank, passed)
    return blank


def call(cx: Interpreter, made: Class, passed: Arguments) -> Value:
    """`Colour(1)` looks a member up; `Enum("Colour", "RED GREEN")` makes a class."""
    first, listing = passed.get(0), passed.get(1, "names")
    if listing is not None and made.cls.module == "enum":
        values = _listed(cx, listing, _automatic(cx, made.cls))
        return class_bodies.synthesize_class(cx, text_of(first) or "Enum", [made], values)
    is_as_spelt = const_of(first) and not classes.users_member(cx, made.cls, "__new__")
    known = all_members(cx, made.cls) if is_as_spelt else []
    return next((each for each in known if _value_of(each) is first), Instance(made.cls))


def _listed(cx: Interpreter, listing: Value, automatic: Value) -> dict[str, Value]:
    rows = iteration.rows_of(cx, listing) or {}
    return {name: rest[-1] if rest else automatic for name, rest in rows.items()}
