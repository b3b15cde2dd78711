"""`value[index]`, read, written and deleted."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from livetype.interp import cells, flow, folding, heap, iteration, names, prefixes, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations, refusals, rehearsal
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, widen, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Const,
    Entries,
    Instance,
    Items,
    Module,
    Observed,
    Unknown,
    Value,
    const_of,
    int_of,
    is_none,
    options,
    tensor_of,
    text_of,
)
from livetype.values.models import GlobalsOf

FACTORY = "default_factory"


def load(cx: Interpreter, owner: Value, index: Value) -> Value:
    choices = [each for each in options(heap.current(cx, owner)) if not is_none(each)]
    found = join(flow.each_of(cx, choices, lambda each: _load(cx, each, index)))
    return UNKNOWN if found is NEVER and owner is not NEVER else found


def is_missing(cx: Interpreter, owner: Value, key: Value) -> bool:
    """Whether the look-up certainly raises, as in a cache that is still empty."""
    is_plain_dict = isinstance(owner, Instance) and owner.cls.is_builtin("dict")
    entries = heap.entries_of(cx, owner) if is_plain_dict else None
    if entries is None or not entries.complete:
        return False
    known = dict(entries.pairs)
    return not known or (const_of(key) is not None and heap.held_key(cx, known, key) not in known)


def _is_slice(index: Value) -> bool:
    return isinstance(index, Instance) and index.cls.is_builtin("slice")


def _load(cx: Interpreter, owner: Value, index: Value) -> Value:
    if isinstance(owner, Unknown):
        return owner
    if isinstance(owner, Instance) and (known := from_contents(cx, owner, index)) is not None:
        return known

    def declared() -> Value:
        found = cx.special(owner, "__getitem__", index)
        if found is None and isinstance(owner, Class):
            found = cx.method(owner, "__class_getitem__", index)
        return found or UNKNOWN

    if operations.is_live_operand(cx, owner):
        return rehearsal.operate(cx, "getitem", (owner, index), declared) or UNKNOWN
    return _or_missing(cx, owner, index, declared)


def _or_missing(cx: Interpreter, owner: Value, key: Value, look_up: Callable[[], Value]) -> Value:
    """A dict's subclass may make up the values of the keys that it lacks."""
    hook = classes.users_member(cx, owner.cls, "__missing__") if isinstance(owner, Instance) else None
    if hook is None or (isinstance(owner, Instance) and classes.users_member(cx, owner.cls, "__getitem__")):
        return look_up()
    contents = heap.contents(cx, owner)
    entries = heap.entries_of(cx, contents)
    if entries and entries.complete and key in dict(entries.pairs):
        return look_up()
    held = NEVER if is_missing(cx, contents, key) else look_up()
    return join((held, flow.maybe(cx, lambda: cx.special(owner, "__missing__", key)) or UNKNOWN))


def from_contents(cx: Interpreter, owner: Instance, index: Value) -> Value | None:
    """None if only the object's `__getitem__` can say."""
    detail = owner.detail
    if isinstance(detail, Const):
        found = folding.apply(cx, operator.getitem, detail.value, folding.python_value(cx, index))
        return found and folding.as_certain_as(found, (owner,))
    if classes.users_member(cx, owner.cls, "__getitem__"):
        return None
    if (typed := records.typed_dict_item(cx, owner, index) or prefixes.item(cx, owner, index)) is not None:
        return typed
    if isinstance(detail, Entries) or heap.field(cx, owner, FACTORY):
        return _entry(cx, owner, index)
    if isinstance(detail, Observed) and (position := int_of(index)) is not None and detail.fact.items:
        if not -len(detail.fact.items) <= position < len(detail.fact.items):
            return None
        return observation.value_of(cx, detail.fact.items[position], guessed=detail.guessed)
    items = detail.values if isinstance(detail, Items) else records.tuple_types(cx, owner) or None
    if items is not None:
        return _slice_of(cx, owner, items, index) if _is_slice(index) else _item_of(items, index)
    if (owner.cls.is_builtin("list", "tuple") and owner.args) or heap.is_library_container(cx, owner):
        item = owner.args[-1]
        return heap.new_sequence(cx, owner.cls, [item], exact=False) if _is_slice(index) else item
    return None


def _slice_of(cx: Interpreter, owner: Instance, items: Sequence[Value], index: Value) -> Value:
    if owner.cls.is_builtin("range"):
        return Instance(owner.cls)
    cls = owner.cls if owner.address or owner.cls.module == "builtins" else cx.builtin("tuple").cls
    bounds = folding.python_value(cx, index)
    if (
        isinstance(bounds, slice)
        and bounds.step != 0
        and all(isinstance(each, int | None) for each in (bounds.start, bounds.stop, bounds.step))
    ):
        return heap.new_sequence(cx, cls, items[bounds])
    return heap.new_sequence(cx, cls, items, exact=False)


def _item_of(items: Sequence[Value], index: Value) -> Value | None:
    positions = [int_of(each) for each in options(index)]
    if all(each is not None and -len(items) <= each < len(items) for each in positions):
        return join(items[each] for each in positions if each is not None)
    return join(items) if items else None


def _entry(cx: Interpreter, owner: Instance, key: Value) -> Value | None:
    entries = owner.detail if isinstance(owner.detail, Entries) else Entries((), False)
    known = dict(entries.pairs)
    choices = [heap.held_key(cx, known, each) for each in options(key)]
    factory = heap.field(cx, owner, FACTORY)
    has_factory = factory is not None and not is_none(factory)
    if all(each in known for each in choices):
        listed = join(known[each] for each in choices)
        return without_constants(listed) if has_factory and not entries.complete else listed
    scope = heap.field(cx, owner, cells.OWNER)
    if isinstance(scope, Module) and (name := text_of(key)):
        return cx.find_member(scope, name)
    if isinstance(scope, GlobalsOf) and (name := text_of(key)):
        return cx.force(names.in_frame(cx, scope.module, name) or UNKNOWN)
    held = join(known.values()) if entries.complete else iteration.mapping_types(cx, owner)[1]
    if factory is None or not has_factory:
        return None if held is NEVER or owner.cls.name == "Counter" else held
    if (heap.is_key(key) and entries.complete) or held is NEVER:
        # A loop's later rounds do not come here, and must not give its address to their own objects.
        saved, cx.site = cx.site, hash((cx.site, FACTORY))
        made = cx.call(factory, Arguments())
        cx.site = saved
        heap.set_entry(cx, owner, key, made)
        return made
    return without_constants(held)  # The key may be a new one.


def store(cx: Interpreter, owner: Value, index: Value, value: Value) -> None:
    flow.each_of(cx, options(heap.current(cx, owner)), lambda each: _store(cx, each, index, value) or each)


def _first_place(cx: Interpreter, index: Value) -> Value:
    """All the rows of a tensor take the same values, so the first stands for one that is not known."""
    if isinstance(index, Instance) and index.cls.is_builtin("tuple") and isinstance(index.detail, Items):
        return heap.new_tuple(cx, [_first_place(cx, each) for each in index.detail.values])
    return cx.constant(0) if widen(index) is cx.builtin("int") and not const_of(index) else index


def _store(cx: Interpreter, owner: Value, index: Value, value: Value) -> Value | None:
    if not isinstance(owner, Instance):
        return None
    if tensor := tensor_of(owner):
        place = index if 0 in (tensor.dims or ()) else _first_place(cx, index)
        refusals.try_operation(cx, "setitem", (owner, place, value))
    if owner.cls.in_workspace or owner.address is None:
        return cx.special(owner, "__setitem__", index, value) if owner.cls.in_workspace else None
    if cx.plugins.named(owner.cls.package).store_item(cx, owner, index, value):
        return None
    if operations.is_live_iterable(cx, owner):
        return rehearsal.change(cx, "setitem", (owner, index, value))
    if owner.cls.name == "Counter":
        heap.set_items(cx, owner, [index], None)
    elif len(owner.args) == 2:
        heap.set_entry(cx, owner, index, value)
    elif len(owner.args) == 1:
        items, position = heap.items_of(cx, owner), int_of(index)
        if _is_slice(index):
            heap.set_items(cx, owner, [iteration.element(cx, value)], None)
        elif items is not None and position is not None and -len(items) <= position < len(items):
            _rename_child(cx, owner, items[position], value)
            changed = list(items)
            changed[position] = value
            heap.set_items(cx, owner, [value], changed)
        else:
            heap.set_items(cx, owner, [value], items and [join((each, value)) for each in items])
    return None


def delete(cx: Interpreter, owner: Value, index: Value) -> None:
    flow.each_of(cx, options(heap.current(cx, owner)), lambda each: _delete(cx, each, index) or each)


def _delete(cx: Interpreter, owner: Value, index: Value) -> Value | None:
    if not isinstance(owner, Instance):
        return None
    if owner.cls.in_workspace:
        return cx.special(owner, "__delitem__", index)
    if isinstance(owner.detail, Observed):
        return rehearsal.change(cx, "delitem", (owner, index))
    if isinstance(owner.detail, Entries) and heap.is_key(index):
        known = dict(owner.detail.pairs)
        known.pop(heap.held_key(cx, known, index), None)
        heap.update(cx, owner, owner.args, Entries(tuple(known.items()), owner.detail.complete))
    else:
        heap.forget_contents(cx, owner)
    return None


def narrowed(cx: Interpreter, owner: Value, index: Value, value: Value) -> Instance | None:
    """The state of a list or dict in which that item is `value`. None if the item is not known by itself."""
    state = heap.current(cx, owner)
    if not isinstance(state, Instance) or state.address is None:
        return None
    detail, position = state.detail, int_of(index)
    if isinstance(detail, Entries) and index in (known := dict(detail.pairs)):
        detail = Entries(tuple({**known, index: value}.items()), detail.complete)
    elif (
        isinstance(detail, Items)
        and position is not None
        and -len(detail.values) <= position < len(detail.values)
    ):
        items = list(detail.values)
        items[position] = value
        detail = Items(tuple(items))
    else:
        return None
    return Instance(state.cls, state.args, detail, state.address)


def _rename_child(cx: Interpreter, container: Instance, old: Value, new: Value) -> None:
    """An item that is put in another's position takes over its name."""
    for name in heap.field_names(cx, container) if heap.is_library_container(cx, container) else ():
        if heap.field(cx, container, name) is old:
            heap.set_field(cx, container, name, new)
