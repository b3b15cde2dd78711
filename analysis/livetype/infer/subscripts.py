"""`value[index]`, read, written and deleted."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from livetype.infer import (
    calls,
    cells,
    classes,
    flow,
    folding,
    heap,
    imports,
    iteration,
    names,
    observation,
    rehearsal,
)
from livetype.infer.arguments import Arguments
from livetype.infer.interpreter import Interpreter
from livetype.infer.models import networks, records
from livetype.values.joins import join
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Const,
    Entries,
    Instance,
    Items,
    Observed,
    Special,
    Unknown,
    Value,
    const_of,
    int_of,
    is_none,
    options,
    text_of,
)

FACTORY = "default_factory"


def load(cx: Interpreter, owner: Value, index: Value) -> Value:
    choices = [each for each in options(heap.current(cx, owner)) if not is_none(each)]
    found = join(flow.each_of(cx, choices, lambda each: _load(cx, each, index)))
    return UNKNOWN if found is NEVER and owner is not NEVER else found


def is_missing(cx: Interpreter, owner: Value, key: Value) -> bool:
    """Whether the look-up certainly raises, as in a cache that is still empty."""
    entries = heap.entries_of(cx, owner)
    if (
        not isinstance(owner, Instance)
        or not owner.cls.is_builtin("dict")
        or not entries
        or not entries.complete
    ):
        return False
    return not entries.pairs or (const_of(key) is not None and key not in dict(entries.pairs))


def _is_slice(index: Value) -> bool:
    return isinstance(index, Instance) and index.cls.is_builtin("slice")


def _load(cx: Interpreter, owner: Value, index: Value) -> Value:
    if isinstance(owner, Unknown):
        return owner
    if isinstance(owner, Instance) and (known := from_contents(cx, owner, index)) is not None:
        return known

    def declared() -> Value:
        found = calls.special(cx, owner, "__getitem__", index)
        if found is None and isinstance(owner, Class):
            found = calls.method(cx, owner, "__class_getitem__", index)
        return found or UNKNOWN

    if rehearsal.is_live_operand(cx, owner):
        return rehearsal.operate(cx, "getitem", (owner, index), declared) or UNKNOWN
    return declared()


def from_contents(cx: Interpreter, owner: Instance, index: Value) -> Value | None:
    """None if only the object's `__getitem__` can say."""
    detail = owner.detail
    if isinstance(detail, Const):
        return folding.apply(cx, operator.getitem, detail.value, folding.python_value(cx, index))
    if classes.users_member(cx, owner.cls, "__getitem__"):
        return None
    if (typed := records.typed_dict_item(cx, owner, index)) is not None:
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
    if (owner.cls.is_builtin("list", "tuple") and owner.args) or networks.is_container(owner):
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
    if all(each in known for each in options(key)):
        return join(known[each] for each in options(key))
    scope = heap.field(cx, owner, cells.OWNER)
    if isinstance(scope, Special) and (name := text_of(key)):
        return imports.force(cx, names.in_frame(cx, scope.parts[0], name) or UNKNOWN)
    held = join(known.values()) if entries.complete else iteration.mapping_types(cx, owner)[1]
    factory = heap.field(cx, owner, FACTORY)
    if factory is None or is_none(factory):
        return None if held is NEVER or owner.cls.name == "Counter" else held
    if (heap.is_key(key) and entries.complete) or held is NEVER:
        held = calls.call(cx, factory, Arguments())
        heap.set_entry(cx, owner, key, held)
    return held


def store(cx: Interpreter, owner: Value, index: Value, value: Value) -> None:
    flow.each_of(cx, options(heap.current(cx, owner)), lambda each: _store(cx, each, index, value) or each)


def _store(cx: Interpreter, owner: Value, index: Value, value: Value) -> Value | None:
    if not isinstance(owner, Instance):
        return None
    if owner.cls.in_workspace or owner.address is None:
        return calls.special(cx, owner, "__setitem__", index, value) if owner.cls.in_workspace else None
    if rehearsal.is_live_iterable(cx, owner):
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
            changed = list(items)
            changed[position] = value
            heap.set_items(cx, owner, [value], changed)
        else:
            heap.set_items(cx, owner, [value], items and [join((each, value)) for each in items])
    return None


def delete(cx: Interpreter, owner: Value, index: Value) -> None:
    for state in options(heap.current(cx, owner)):
        if isinstance(state, Instance) and isinstance(state.detail, Observed):
            rehearsal.change(cx, "delitem", (state, index))
        elif isinstance(state, Instance) and isinstance(state.detail, Entries) and heap.is_key(index):
            pairs = tuple(pair for pair in state.detail.pairs if pair[0] is not index)
            heap.update(cx, state, state.args, Entries(pairs, state.detail.complete))
        else:
            heap.forget_contents(cx, state)
