"""What comes out of an iterable: any one item, all of them where they are known, or an unpacking."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from livetype.interp import cells, enums, heap, records
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation, operations, rehearsal
from livetype.types import classes, generics
from livetype.types.arguments import Arguments
from livetype.types.held_arguments import BaseArguments
from livetype.values import recipes
from livetype.values.joins import join, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    ClassInfo,
    Const,
    Entries,
    Instance,
    Items,
    Observed,
    Unknown,
    Value,
    fact_of,
    is_uncertain,
    options,
    tensor_of,
    text_of,
)
from livetype.values.models import Native

Pairs = Sequence[tuple[Value, Value]]

_ITERATORS = ("Generator", "map", "zip", "enumerate", "reversed")
_VIEWS = ("dict_keys", "dict_values", "dict_items")
MAX_TEXT_ITEMS = 16
MAX_UNPACKED_ROWS = 8  # Of a tensor. Each is a question to the worker.


def exact_items(cx: Interpreter, iterable: Value) -> Sequence[Value] | None:
    state = heap.current(cx, iterable)
    if isinstance(state, Class):
        return enums.all_members(cx, state.cls) or None
    if not isinstance(state, Instance):
        return None
    detail = state.detail
    if state.cls.in_workspace and (layers := _given_to_base(cx, state)):
        return layers
    if isinstance(detail, Items):
        return detail.values
    if isinstance(detail, Entries):
        return [key for key, _ in detail.pairs] if detail.complete else None
    if type(detail) is Const and detail.kind is str and len(detail.value) <= MAX_TEXT_ITEMS:
        return [cx.constant(each) for each in detail.value]
    if isinstance(detail, Observed) and detail.fact.items is not None and not detail.guessed:
        return [observation.value_of(cx, each) for each in detail.fact.items]
    return rehearsal.rows(cx, state) if isinstance(detail, Observed) else None


def labels(cx: Interpreter, iterable: Value) -> Sequence[Value] | None:
    """Those that a table gives as an attribute, such as its columns, if the worker can spell them out."""
    state = heap.current(cx, iterable)
    fact = fact_of(state)
    if (
        not isinstance(state, Instance)
        or fact is None
        or fact.recipe.op != "attr"
        or fact.tensor
        or fact.table
    ):
        return None
    if is_uncertain(state) or not cx.plugins.named(state.cls.package).data_attributes:
        return None
    with cx.guarded():
        items = heap.items_of(cx, rehearsal.call_built_in(cx, "list", Arguments((state,))))
    return items if items and all(map(text_of, items)) else None


def _given_to_base(cx: Interpreter, value: Instance) -> Sequence[Value] | None:
    """The layers that a subclass of a library's sequence of layers has handed to it."""
    noted, base = heap.field(cx, value, cells.CONSTRUCTION), classes.library_base(cx, value.cls)
    if not isinstance(noted, BaseArguments) or base is None or not noted.given.is_exact:
        return None
    is_spread = cx.plugins.named(base.cls.package).containers.get(base.cls.name)
    is_plain = not classes.users_member(cx, value.cls, "__iter__") and not heap.field_names(cx, value)
    layers = noted.given.positional
    return (
        layers if is_spread and is_plain and not any(heap.entries_of(cx, each) for each in layers) else None
    )


def once_used(value: Value) -> Value:
    """An iterator that has been handed to something may have lost any number of its items."""
    return _without_items(value, _ITERATORS)


def kept_for_later(value: Value, *, in_variable: bool) -> Value:
    """A view may be outdated by the time it is read. An iterator's uses are seen only in a variable."""
    return _without_items(value, _VIEWS if in_variable else _VIEWS + _ITERATORS)


def _without_items(value: Value, class_names: tuple[str, ...]) -> Value:
    if type(value) is Instance and type(value.detail) is Items and value.cls.name in class_names:
        return value if value.cls.in_workspace else Instance(value.cls, value.args)
    return value


def element(cx: Interpreter, iterable: Value) -> Value:
    """Any one item. Never, if there certainly is none."""
    return join(_element(cx, each) for each in options(heap.current(cx, iterable)))


def some_element(cx: Interpreter, iterable: Value) -> Value:
    found = element(cx, iterable)
    return UNKNOWN if found is NEVER else found


def _element(cx: Interpreter, value: Value) -> Value:
    if isinstance(value, Unknown):
        return value
    items = exact_items(cx, value)
    if items is not None:
        return join(items)
    if isinstance(value, Instance) and (inner := heap.field(cx, value, cells.ITERATES)):
        return cx.call(inner, Arguments()) if isinstance(inner, Native) else element(cx, inner)
    if operations.is_live_iterable(cx, value):
        return rehearsal.derive(cx, value, recipes.element, lambda: _declared_element(cx, value)) or UNKNOWN
    return _declared_element(cx, value)


def _declared_element(cx: Interpreter, value: Value) -> Value:
    if isinstance(value, Instance):
        is_built_in = value.cls.is_builtin("list", "set", "tuple", "dict", "frozenset")
        if (is_built_in and value.args) or heap.is_library_container(cx, value):
            return value.args[0]
        if value.cls.name == "NoneType":
            return NEVER
        if fields := records.tuple_types(cx, value):
            return join(fields)
    iterator = cx.special(value, "__iter__")
    if iterator is None:
        return cx.special(value, "__getitem__", cx.builtin("int")) or UNKNOWN
    return join(following(cx, each) for each in options(iterator))


def following(cx: Interpreter, iterator: Value) -> Value:
    """What `next` gives."""
    if isinstance(iterator, Instance):
        if (
            iterator.cls.module == "typing"
            and iterator.cls.name in ("Iterator", "Generator")
            and iterator.args
        ):
            return iterator.args[0]
        if isinstance(heap.current(cx, iterator), Instance) and not iterator.cls.in_workspace:
            items = exact_items(cx, iterator)
            if items is not None or fact_of(heap.current(cx, iterator)):
                return element(cx, iterator)
    return cx.special(iterator, "__next__") or UNKNOWN


def certain_length(cx: Interpreter, value: Value, *, is_display: bool = False) -> int | None:
    """Code that was not followed may have changed a list, unless it is just written, or a library's row."""
    state = heap.current(cx, value)
    if not isinstance(state, Instance) or classes.users_member(cx, state.cls, "__iter__"):
        return None
    is_fixed = is_display or classes.is_subclass(cx, state.cls, cx.builtin("tuple").cls)
    is_fixed |= bool(state.address and cx.read((state.address, cells.OF_ONE_LENGTH)))
    if isinstance(state.detail, Items) and is_fixed:
        return len(state.detail.values)
    if isinstance(state.detail, Observed) and not state.detail.guessed and not state.detail.fact.others:
        fact = state.detail.fact
        if fact.tensor and fact.tensor.dims:
            return fact.tensor.dims[0] if isinstance(fact.tensor.dims[0], int) else None
        return None if fact.items is None else len(fact.items)
    return None


def unpack(cx: Interpreter, value: Value, count: int, star: int | None) -> list[Value]:
    rows = [row for each in options(heap.current(cx, value)) if (row := _unpack(cx, each, count, star))]
    columns = [join(column) for column in zip(*rows, strict=True)] if rows else [UNKNOWN] * count
    return [UNKNOWN if each is NEVER else each for each in columns]


def _unpack(cx: Interpreter, value: Value, count: int, star: int | None) -> list[Value] | None:
    items = exact_items(cx, value)
    if items is None and isinstance(value, Instance):
        items = records.tuple_types(cx, value) or None
    if items is not None:
        if star is None or len(items) < count - 1:
            return list(items) if len(items) == count else None
        end = len(items) - (count - star - 1)
        return [*items[:star], heap.new_list(cx, items[star:end]), *items[end:]]
    are_alike = tensor_of(value) and count > MAX_UNPACKED_ROWS
    if star is None and operations.is_live_iterable(cx, value) and not are_alike:
        pickers = (partial(recipes.nth, index=index) for index in range(count))
        return [rehearsal.derive(cx, value, pick, lambda: element(cx, value)) or UNKNOWN for pick in pickers]
    item = element(cx, value)
    return [heap.new_list(cx, [item], exact=False) if index == star else item for index in range(count)]


def mapping_types(cx: Interpreter, value: Value) -> tuple[Value, Value]:
    found, mapping = [], cx.class_named("typing", "Mapping")
    for each in options(heap.current(cx, value)):
        args = generics.arguments_as(cx, each, mapping) if isinstance(each, Instance) else None
        found.append(args if args and len(args) == 2 else (UNKNOWN, UNKNOWN))
    return join(keys for keys, _ in found), join(values for _, values in found)


def mapping_pairs(cx: Interpreter, value: Value, onto: Pairs = ()) -> tuple[list[tuple[Value, Value]], bool]:
    """What `dict(value)` would hold, and whether that is exactly all of it.

    A key that it only may have keeps, as an option, the value that it has in `onto`.
    """
    entries = heap.entries_of(cx, value)
    if entries is not None and entries.complete:
        return [*entries.pairs], True
    if entries is not None:
        before = dict(onto)
        listed = [(key, join((before.get(key, NEVER), item))) for key, item in entries.pairs]
        return [mapping_types(cx, value), *listed], False
    if isinstance(value, Instance) and not classes.lookup(cx, value.cls, "keys"):
        items = exact_items(cx, value)
        rows = [unpack(cx, each, 2, None) for each in ([element(cx, value)] if items is None else items)]
        return [(key, item) for key, item in rows], items is not None
    return [mapping_types(cx, value)], False


def arguments_by_methods(cx: Interpreter, value: Instance, ancestor: ClassInfo) -> tuple[Value, ...] | None:
    key = (arguments_by_methods, value.cls)
    if key in cx.under_way or ancestor.name.removeprefix("Mutable") not in ("Mapping", "Sequence"):
        return None
    cx.under_way.add(key)
    try:
        is_mapping = ancestor.name.endswith("Mapping")
        index = without_constants(some_element(cx, value)) if is_mapping else cx.builtin("int")
        item = cx.probe(cx.special_method(value, "__getitem__") or UNKNOWN, Arguments((index,)))
    finally:
        cx.under_way.discard(key)
    item = without_constants(item or UNKNOWN)
    return (index, item) if is_mapping else (item,)


def undeclared_item(cx: Interpreter, iterable: Value) -> Value | None:
    if isinstance(iterable, Class):
        return element(cx, iterable) if exact_items(cx, iterable) else None
    state = options(heap.current(cx, iterable))[0]
    if not isinstance(state, Instance) or not operations.is_live_iterable(cx, state):
        return None
    has_items = any(classes.lookup(cx, state.cls, name) for name in ("__iter__", "__getitem__"))
    return element(cx, iterable) if has_items or state.cls.frame is None else None


def rows_of(cx: Interpreter, listing: Value | None) -> dict[str, tuple[Value, ...]] | None:
    """Field names with whatever follows each, from a string, a sequence or a dict."""
    if (text := text_of(listing)) is not None:
        return dict.fromkeys(text.replace(",", " ").split(), ())
    entries = heap.entries_of(cx, listing)
    items = exact_items(cx, listing) if listing else None
    rows = entries.pairs if entries else [heap.items_of(cx, each) or (each,) for each in items or ()]
    names = [text_of(row[0]) for row in rows]
    if items is None or None in names:
        return None
    return {name: tuple(row[1:]) for name, row in zip(names, rows, strict=True) if name}
