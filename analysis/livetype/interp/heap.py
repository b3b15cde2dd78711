"""Mutable objects. A variable holds an object's address; its contents are cells of the store."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import gast

from livetype.interp import cells, merging, settings, tensor_writes
from livetype.interp.interpreter import Interpreter
from livetype.types import classes
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.joins import gather, item_type, join, union, widen, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    ClassInfo,
    Const,
    Detail,
    Entries,
    EnumMember,
    Instance,
    Items,
    Observed,
    Union,
    Value,
    const_of,
    fact_of,
    is_none,
    is_presumed,
    is_uncertain,
    observed,
    options,
    tensor_of,
    text_of,
)
from livetype.values.models import GlobalsOf

MAX_ITEMS = 256  # Longer containers keep only the types of their items.
MAX_NESTED_VALUES = 400  # In one tuple, at any depth.
MAX_DETACH_DEPTH = 4
MAX_REACHED = 32  # Objects under one value. Each is a few more reads for the running trace.
BAG_MODULES = ("argparse", "types")  # Their objects are there to be given attributes.


def current(cx: Interpreter, value: Value) -> Value:
    """The value with its present contents."""
    if type(value) is Instance:
        if value.address is None:
            return value if value.detail is None else tensor_writes.as_it_is_now(cx, value)
        if value.cls.in_workspace:
            return value
        return cx.read((value.address, cells.STATE)) or value
    if type(value) is Union and value.has_state:
        return union([current(cx, each) for each in value.options])
    return value


def contents(cx: Interpreter, value: Value) -> Value:
    """For an instance of a user's subclass of a container, the plain container; otherwise the value."""
    if isinstance(value, Instance) and value.cls.in_workspace:
        return field(cx, value, cells.CONTENTS) or value
    return value


def handle(value: Value) -> Value:
    if isinstance(value, Instance) and value.address is not None and not value.cls.in_workspace:
        return Instance(value.cls, (), None, value.address)
    return value


def create(cx: Interpreter, cls: ClassInfo, args: tuple[Value, ...], detail: Detail | None) -> Instance:
    address = cx.allocate(cls)
    cx.write((address, cells.STATE), Instance(cls, args, detail, address))
    return Instance(cls, (), None, address)


def with_identity(cx: Interpreter, value: Value) -> Value:
    """A list, dict or set that a declaration describes becomes an object, which learns what is added."""
    if type(value) is not Instance or value.address or value.detail or not value.args:
        return value
    is_container = value.cls.is_builtin("list", "dict", "set")
    return create(cx, value.cls, value.args, None) if is_container else value


def update(cx: Interpreter, state: Instance, args: tuple[Value, ...], detail: Detail | None) -> None:
    if state.address is not None:
        pinned = cx.read((state.address, cells.ELEMENT)) is not None
        changed = Instance(state.cls, state.args if pinned else args, detail, state.address)
        if type(detail) in (Items, Entries) and cx.read((state.address, cells.MANY)):
            changed = merging.merge(cx, cells.STATE, [state, changed])
        cx.write((state.address, cells.STATE), changed)


def become(cx: Interpreter, before: Instance, after: Instance) -> None:
    """Replace the whole state, class included. Unlike `update`, this overrides a declared element type."""
    if before.address is not None:
        cx.write((before.address, cells.STATE), Instance(after.cls, after.args, after.detail, before.address))


def new_tuple(cx: Interpreter, values: Sequence[Value]) -> Instance:
    return new_sequence(cx, cx.class_named("builtins", "tuple"), values)


def _flat(value: Value) -> Value:
    return Instance(value.cls) if isinstance(value, Instance) and value.args else value


def _is_too_large(values: Sequence[Value]) -> bool:
    """Each `x = (x, x)` doubles the work of all that later looks inside it."""
    pending, count = list(values), 0
    while pending and count <= MAX_NESTED_VALUES:
        value = pending.pop()
        count += 1
        if type(value) is Instance:
            pending += value.detail.values if type(value.detail) is Items else value.args
        elif type(value) is Union:
            pending += value.options
    return bool(pending)


def new_sequence(cx: Interpreter, cls: ClassInfo, values: Sequence[Value], *, exact: bool = True) -> Instance:
    """A list, a set or their like. Unless `exact`, `values` only says what the items are like."""
    if cls.is_builtin("tuple") and _is_too_large(values):
        values = [join(map(_flat, options(each))) for each in values]
    detail = Items(tuple(values)) if exact and len(values) <= MAX_ITEMS else None
    if cls.is_builtin("set", "frozenset") and len(values) > 1:
        detail = None  # Neither order nor number is known.
    if cls.is_builtin("tuple"):
        return Instance(cls, (item_type(values),), detail)
    return create(cx, cls, (item_type(values),), detail)


def new_list(cx: Interpreter, values: Sequence[Value], *, exact: bool = True) -> Instance:
    return new_sequence(cx, cx.class_named("builtins", "list"), values, exact=exact)


def as_a_row(cx: Interpreter, made: Instance) -> Instance:
    """Nobody else holds a library's new list, so a change to its length would be seen."""
    if made.address is not None:
        cx.write((made.address, cells.OF_ONE_LENGTH), cells.SET)
    return made


def is_key(value: Value) -> bool:
    """Whether it is one particular hashable object."""
    if not isinstance(value, Instance):
        return isinstance(value, Class) and value.cls.in_workspace
    if isinstance(value.detail, Items):
        return value.cls.is_builtin("tuple") and all(map(is_key, value.detail.values))
    return isinstance(value.detail, Const | EnumMember) or is_none(value)


def held_key(cx: Interpreter, known: Collection[Value], key: Value) -> Value:
    """The key among `known` that is equal to this one, as `1` is to `True`; otherwise the key itself."""
    if key in known or (plain := _as_constant(cx, key)) is None:
        return key
    constants = ((each, _as_constant(cx, each)) for each in known)
    return next((each for each, constant in constants if constant and constant.value == plain.value), key)


def _as_constant(cx: Interpreter, key: Value) -> Const | None:
    if isinstance(key, Instance) and isinstance(key.detail, EnumMember):
        is_its_value = classes.derives_from(cx, key.cls, "builtins:str", "builtins:int")
        return const_of(key.detail.value) if is_its_value else None
    return const_of(key)


def new_mapping(
    cx: Interpreter, pairs: Sequence[tuple[Value, Value]], *, exact: bool = True, cls: ClassInfo | None = None
) -> Instance:
    known: dict[Value, Value] = {}
    for key, value in pairs:
        if is_key(key):
            known[key] = value
        else:
            known, exact = _overwritten(known, key, value), False
    detail = Entries(tuple(known.items()), exact) if len(known) <= MAX_ITEMS else None
    args = (item_type(key for key, _ in pairs), item_type(value for _, value in pairs))
    return create(cx, cls or cx.class_named("builtins", "dict"), args, detail)


def _overwritten(known: dict[Value, Value], key: Value, value: Value) -> dict[Value, Value]:
    """The entries after a store under a key that may be any of them."""
    choices = options(key)
    if all(map(is_key, choices)):
        return {**known, **{each: join((known.get(each, NEVER), value)) for each in choices}}
    return {each: join((old, value)) for each, old in known.items()}


def set_entry(cx: Interpreter, state: Instance, key: Value, value: Value) -> None:
    detail = state.detail
    if isinstance(detail, Entries) and len(detail.pairs) < MAX_ITEMS:
        known = dict(detail.pairs)
        if is_key(key):
            known[held_key(cx, known, key)] = value
        else:
            known = _overwritten(known, key, value)
        detail = Entries(tuple(known.items()), detail.complete and is_key(key))
    else:
        detail = None
    if isinstance(owner := field(cx, state, cells.OWNER), Instance):
        if name := text_of(key):
            set_field(cx, owner, name, value)
        else:
            store_under_unknown_name(cx, owner, value)
    elif isinstance(owner, GlobalsOf):
        for name in filter(None, map(text_of, options(key))):
            cell = (owner.module, name)
            cx.write(cell, value if is_key(key) else join((cx.read(cell) or NEVER, value)))
    keys, values = (*state.args, NEVER, NEVER)[:2]
    update(cx, state, (item_type((keys, key)), item_type((values, value))), detail)


def set_items(
    cx: Interpreter, state: Instance, added: Sequence[Value], items: Sequence[Value] | None
) -> None:
    """`items` is the whole new content, if that is known."""
    detail = Items(tuple(items)) if items is not None and len(items) <= MAX_ITEMS else None
    update(cx, state, (item_type((*state.args[:1], *added)),), detail)


def items_of(cx: Interpreter, value: Value | None) -> tuple[Value, ...] | None:
    state = current(cx, value) if value else None
    return state.detail.values if isinstance(state, Instance) and isinstance(state.detail, Items) else None


def entries_of(cx: Interpreter, value: Value | None) -> Entries | None:
    state = current(cx, value) if value else None
    return state.detail if isinstance(state, Instance) and isinstance(state.detail, Entries) else None


def set_field(cx: Interpreter, owner: Instance, name: str, value: Value) -> None:
    if name == "__dict__" and (entries := entries_of(cx, contents(cx, value))):
        _adopt(cx, owner, contents(cx, value), entries)
    elif owner.address is not None:
        if cx.read((owner.address, cells.MANY)):
            others = field(cx, owner, name) or merging.class_default(cx, owner.address, name, {})
            value = join((others or NEVER, value))
        cx.write((owner.address, name), value)
        cx.add_name(owner.address, name)


def _adopt(cx: Interpreter, owner: Instance, table: Value, entries: Entries) -> None:
    """`self.__dict__ = self`. A store to an attribute is not seen in the dict, so that keeps only classes."""
    for key, value in entries.pairs:
        if name := text_of(key):
            set_field(cx, owner, name, value)
    if not entries.complete and owner.address is not None:
        cx.write((owner.address, cells.SETS_BY_NAME), cells.SET)
    forget_contents(cx, table)
    if isinstance(table, Instance) and table.address is not None:
        cx.write((table.address, cells.OWNER), owner)


def field(cx: Interpreter, owner: Instance, name: str) -> Value | None:
    return cx.read((owner.address, name)) if owner.address else None


def field_names(cx: Interpreter, owner: Instance) -> tuple[str, ...]:
    return (cx.read((owner.address, cells.NAMES)) or ()) if owner.address else ()


def forget_contents(cx: Interpreter, value: Value) -> None:
    """Code that is not followed has seen the value, and may have changed it."""
    for state in options(current(cx, contents(cx, value))):
        if tensor_of(state):
            tensor_writes.lose_data(cx, state)
        if isinstance(state, Instance) and state.address is not None:
            if fact_of(state):
                cx.write((state.address, cells.DOUBTED), 1)
            if state.cls.module in BAG_MODULES:
                cx.write((state.address, cells.SETS_BY_NAME), cells.SET)
            elif (fact := fact_of(state)) and fact.table and fact.table.is_closed:
                update(cx, state, state.args, _with_further_columns(state, fact))
            elif isinstance(state.detail, Items):
                update(cx, state, tuple(UNKNOWN if each is NEVER else each for each in state.args), None)
            elif isinstance(state.detail, Entries):
                pairs = tuple((key, without_constants(each)) for key, each in state.detail.pairs)
                update(cx, state, state.args, Entries(pairs, False))


def may_give_shapes(cx: Interpreter) -> bool:
    return cx.plugins.computes(cx.frame.tree) or cx.plugins.computes(cx.home.tree)


def is_open(cx: Interpreter, value: Value) -> bool:
    """A presumed value decides the program's course only where shapes may rest on it."""
    return is_presumed(value) and (not may_give_shapes(cx) or settings.is_mode(cx, value))


def reachable(cx: Interpreter, values: Sequence[Value]) -> list[Instance]:
    """The present states of the containers and the user's objects in and under the values, nearest first."""
    found: dict[object, Instance] = {}
    queue = list(values)
    for value in queue:
        for state in options(current(cx, value)):
            if type(state) is not Instance or state.address in found or len(found) >= MAX_REACHED:
                continue
            if state.address is not None:
                found[state.address] = state
            if state.cls.in_workspace:
                names = (*field_names(cx, state), cells.CONTENTS)
                queue += filter(None, (field(cx, state, name) for name in names))
            elif state.address is not None or state.cls.is_builtin("tuple"):
                detail = state.detail
                queue += detail.values[:MAX_REACHED] if isinstance(detail, Items) else state.args
                queue += [each for _, each in detail.pairs] if isinstance(detail, Entries) else ()
    return list(found.values())


def _with_further_columns(state: Instance, fact: Fact) -> Observed:
    if fact.recipe.op != "table" or fact.table is None or is_uncertain(state):
        return observed(fact, guessed=True)
    return observed(
        replace(fact, recipe=recipes.opened(fact.recipe), table=replace(fact.table, is_closed=False))
    )


def without_identity(cx: Interpreter, value: Value) -> Value:
    """Any list or set like this one; objects of other kinds stay as they are."""

    def loosened(each: Value) -> Value:
        state = current(cx, each)
        if isinstance(state, Instance) and state.address and state.cls.is_builtin("list", "set"):
            return Instance(state.cls, state.args)
        return each

    return join(map(loosened, options(value)))


def _without_subclasses(cx: Interpreter, choices: Sequence[Value]) -> list[Value]:
    """Beside any instance of a class, an instance of its subclass says nothing new."""
    instances = [each for each in choices if isinstance(each, Instance) and not is_none(each)]
    bases = {
        each.cls for each in instances if not (each.detail or each.address or each.cls.is_builtin("int"))
    }
    covered = {each for each in instances if not bases.isdisjoint(classes.layout(cx, each.cls).mro[1:-1])}
    return [each for each in choices if each not in covered]


def detach(cx: Interpreter, value: Value, depth: int = 0) -> Value:
    """A copy that means the same without this store."""
    value = current(cx, value)
    if isinstance(value, Union):
        kept = [detach(cx, each, depth) for each in _without_subclasses(cx, value.options)]
        return gather(kept) if any(getattr(each, "args", ()) for each in kept) else union(kept)
    if not isinstance(value, Instance):
        return value
    if depth >= MAX_DETACH_DEPTH:
        return Instance(value.cls)
    args = tuple(UNKNOWN if each is NEVER else join([detach(cx, each, depth + 1)]) for each in value.args)
    detail = value.detail
    if isinstance(detail, Items) and value.address is None:
        detail = Items(tuple(detach(cx, each, depth + 1) for each in detail.values))
    elif isinstance(detail, Entries):
        detail = Entries(
            tuple((key, widen(detach(cx, each, depth + 1))) for key, each in detail.pairs), False
        )
    elif value.address is not None and not isinstance(detail, Observed):
        detail = None
    return Instance(value.cls, args, detail)


def holder_of_items(cx: Interpreter, value: Instance, ancestor: ClassInfo) -> Instance:
    state = options(current(cx, value if ancestor.in_workspace else contents(cx, value)))[0]
    assert isinstance(state, Instance)
    return state


def is_library_container(cx: Interpreter, value: Instance) -> bool:
    """One of a library's containers whose items are followed one by one, since some may be the user's."""
    cls = value.cls
    return bool(value.args) and cls.name in cx.plugins.named(cls.package).containers and not fact_of(value)


def note_state(cx: Interpreter, node: gast.AST, value: Value) -> None:
    """An observed object is noted as it is now. A container is read at the end, when it has been filled."""
    if type(value) is Union:
        value = union([_as_noted(cx, each) for each in value.options]) if value.has_state else value
    elif type(value) is Instance and value.address is not None:
        value = _as_noted(cx, value)
    cx.note(node, value)


def as_read(cx: Interpreter, value: Value) -> Value:
    """A value that was stored some time ago. If it is a tensor, it may have been changed since."""
    if type(value) is Instance and value.detail is not None and value.address is None:
        return tensor_writes.as_it_is_now(cx, value)
    return value


def _as_noted(cx: Interpreter, value: Value) -> Value:
    if type(value) is Instance and value.address is not None and value.cls.module != "builtins":
        states = options(current(cx, value))
        if all(isinstance(getattr(each, "detail", None), Observed) for each in states):
            return union(states)
    return value


def store_under_unknown_name(cx: Interpreter, owner: Value, value: Value) -> None:
    """As when a configuration is overridden from a file: any plain attribute may be the one."""
    if not isinstance(owner, Instance | Class):
        return
    holder = owner.address if isinstance(owner, Instance) else owner.cls.frame
    if holder is None or holder.home is None:
        return
    cx.write((holder, cells.SETS_BY_NAME), cells.SET)
    held: dict[str, Value | None] = {}
    for cls in reversed(classes.layout(cx, owner.cls).mro):
        if cls.in_workspace:
            held |= {name: cx.read((cls.frame, name)) for name in cx.read((cls.frame, cells.NAMES)) or ()}
    held |= {name: cx.read((holder, name)) for name in cx.read((holder, cells.NAMES)) or ()}
    for name, old in held.items():
        if isinstance(old, Instance) and (not isinstance(value, Instance) or value.cls is old.cls):
            cx.write((holder, name), join((without_constants(old), UNKNOWN)))
