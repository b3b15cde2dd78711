"""Lists, sets and dicts learn from their use."""

from __future__ import annotations

from collections.abc import Callable

from livetype.interp import heap, iteration, subscripts
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.joins import join, union
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Entries,
    Instance,
    Items,
    Observed,
    Value,
    int_of,
    is_none,
    options,
)

Method = Callable[[Interpreter, Instance, Arguments], Value | None]
_QUEUES = ("Queue", "LifoQueue", "PriorityQueue")


def method(*names: str) -> Callable[[Method], Method]:
    """A model of a container's method. It gets the container's present state, and the other arguments."""

    def register(function: Method) -> Method:
        def apply(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
            state = heap.current(cx, heap.contents(cx, passed.get(0) or UNKNOWN))
            if (
                not isinstance(state, Instance)
                or state.address is None
                or not state.args
                or state.cls.in_workspace
            ):
                return None
            if not passed.is_exact and not function.__name__.endswith("update"):
                heap.forget_contents(cx, state)
                return None
            if isinstance(state.detail, Observed):
                heap.update(cx, state, state.args, None)
            return function(cx, state, passed.without_first())

        model(*names)(apply)
        return function

    return register


@method("list.append", "collections:deque.append", "collections:deque.appendleft", "set.add")
def append(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    items = heap.items_of(cx, state) if not state.cls.is_builtin("set") else None
    heap.set_items(cx, state, passed.positional, None if items is None else [*items, *passed.positional])
    return cx.none


@method(
    "list.extend",
    "collections:deque.extend",
    "collections:deque.extendleft",
    "set.update",
    "set.symmetric_difference_update",
)
def extend(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    for iterable in passed.positional:
        items, more = heap.items_of(cx, state), iteration.exact_items(cx, iterable)
        whole = None if items is None or more is None or state.cls.is_builtin("set") else [*items, *more]
        heap.set_items(cx, state, more or [iteration.element(cx, iterable)], whole)
        state = _state(cx, state)
    return cx.none


def _state(cx: Interpreter, container: Instance) -> Instance:
    state = heap.current(cx, container)
    return state if isinstance(state, Instance) else container


@method("list.insert", "collections:deque.insert")
def insert(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    items, position, added = heap.items_of(cx, state), int_of(passed.get(0)), passed.positional[1:]
    known = None if items is None or position is None else [*items[:position], *added, *items[position:]]
    heap.set_items(cx, state, added, known)
    return cx.none


@method("heapq:heappush", "_heapq:heappush", "bisect:insort_right", "_bisect:insort_right")
def _push(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    heap.set_items(cx, state, passed.positional[:1], None)
    return cx.none


@method("list.pop")
def _pop(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    items, position = heap.items_of(cx, state), int_of(passed.get(0) or cx.constant(-1))
    if items and position is not None and -len(items) <= position < len(items):
        rest = list(items)
        taken = rest.pop(position)
        heap.set_items(cx, state, (), rest)
        return taken
    heap.set_items(cx, state, (), None)
    return None


@method(
    "list.remove",
    "list.clear",
    "set.remove",
    "set.difference_update",
    "set.intersection_update",
    "set.discard",
    "set.pop",
    "set.clear",
    "dict.popitem",
    "dict.clear",
    "typing:MutableSequence.clear",
    "typing:MutableSet.clear",
    "typing:MutableSet.pop",
    "typing:MutableMapping.clear",
    "typing:MutableMapping.popitem",
    "collections:OrderedDict.popitem",
    "collections:OrderedDict.move_to_end",
)
def _disturb(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    heap.update(cx, state, state.args, None)
    return None


@method("list.sort")
def _sort(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    items = heap.items_of(cx, state)
    heap.set_items(cx, state, (), items and [join(items)] * len(items))
    return None


@method("list.__getitem__", "dict.__getitem__")
def _get_item(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    return subscripts.from_contents(cx, state, passed.get(0) or UNKNOWN)


@method("list.__setitem__", "dict.__setitem__")
def _set_item(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    subscripts.store(cx, state, passed.get(0) or UNKNOWN, passed.get(1) or UNKNOWN)
    return cx.none


@method("list.__delitem__", "dict.__delitem__")
def _delete_item(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    subscripts.delete(cx, state, passed.get(0) or UNKNOWN)
    return cx.none


@model(*(f"{package}:{name}" for package in ("queue", "asyncio") for name in _QUEUES))
def _queue(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or callee.args:
        return None
    return heap.create(cx, callee.cls, (NEVER,), None)


@method("queue:Queue.put", "queue:Queue.put_nowait", "asyncio:Queue.put", "asyncio:Queue.put_nowait")
def _put(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    heap.set_items(cx, state, passed.positional[:1], None)
    return None


@model("collections:Counter")
def _counter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or callee.args or passed.values() or not passed.is_exact:
        return None
    return heap.create(cx, callee.cls, (NEVER,), None)


@method("collections:Counter.update")
def _count(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    heap.set_items(cx, state, [iteration.element(cx, each) for each in passed.positional], None)
    return cx.none


@method("list.reverse", "typing:MutableSequence.reverse")
def _reverse(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    items = heap.items_of(cx, state)
    heap.set_items(cx, state, (), items and items[::-1])
    return cx.none


@method("list.copy", "set.copy", "dict.copy")
def _copy(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    return heap.create(cx, state.cls, state.args, state.detail)


@model("dict", "collections:OrderedDict", "collections:defaultdict")
def _new_mapping(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or callee.args:
        return None
    factory = passed.get(0) if callee.cls.name == "defaultdict" else None
    pairs, exact = _pairs(cx, passed.without_first() if factory else passed)
    made = heap.new_mapping(cx, pairs, exact=exact, cls=callee.cls)
    if factory is not None:
        heap.set_field(cx, made, subscripts.FACTORY, factory)
    return made


def _pairs(cx: Interpreter, passed: Arguments, onto: iteration.Pairs = ()) -> tuple[iteration.Pairs, bool]:
    source = passed.get(0)
    pairs, exact = iteration.mapping_pairs(cx, source, onto) if source else ([], True)
    if not passed.is_exact:
        pairs.append((cx.builtin("str"), passed.double_star) if passed.double_star else (UNKNOWN, UNKNOWN))
    pairs += [(cx.constant(name), value) for name, value in passed.keywords]
    return pairs, exact and passed.is_exact


@method("typing:MutableMapping.update", "dict.update")
def update(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    pairs, exact = _pairs(cx, passed, state.detail.pairs if isinstance(state.detail, Entries) else ())
    for key, value in pairs:
        heap.set_entry(cx, _state(cx, state), key, value)
    state = _state(cx, state)
    if not exact and isinstance(state.detail, Entries):
        heap.update(cx, state, state.args, Entries(state.detail.pairs, False))
    return cx.none


def _look_up(cx: Interpreter, state: Instance, key: Value, default: Value) -> Value:
    entries = state.detail if isinstance(state.detail, Entries) else Entries((), False)
    known = dict(entries.pairs)
    key = union(heap.held_key(cx, known, each) for each in options(key))
    # A class that is not listed may stand for a subclass that is.
    is_certain = all(each in known if isinstance(each, Class) else heap.is_key(each) for each in options(key))
    if is_certain and entries.complete:
        return join(known.get(each, default) for each in options(key))
    held = known.get(key) or (join(known.values()) if entries.complete else state.args[-1])
    return join((held, default))


@method("dict.get")
def _get(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    found = _look_up(cx, state, passed.get(0) or UNKNOWN, passed.get(1) or cx.none)
    # An empty dict that is asked for a key is filled somewhere out of sight.
    if not is_none(found) or heap.is_key(passed.get(0) or UNKNOWN):
        return found
    return join((found, UNKNOWN if state.args[-1] is NEVER else state.args[-1]))


@method("dict.pop", "collections:OrderedDict.pop")
def _pop_key(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    key = passed.get(0) or UNKNOWN
    found = _look_up(cx, state, key, passed.get(1) or NEVER)
    subscripts.delete(cx, state, key)
    return UNKNOWN if found is NEVER else found


@method("typing:MutableMapping.setdefault", "dict.setdefault", "collections:OrderedDict.setdefault")
def _set_default(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
    key = passed.get(0) or UNKNOWN
    found = _look_up(cx, state, key, passed.get(1) or cx.none)
    heap.set_entry(cx, state, key, found)
    return found


def _view(name: str) -> Method:
    def view(cx: Interpreter, state: Instance, passed: Arguments) -> Value | None:
        entries = state.detail
        if not isinstance(entries, Entries) or not entries.complete:
            return None
        rows = [
            {"keys": key, "values": value}.get(name) or heap.new_tuple(cx, (key, value))
            for key, value in entries.pairs
        ]
        args = tuple(UNKNOWN if each is NEVER else each for each in state.args)
        return Instance(cx.class_named("_collections_abc", f"dict_{name}"), args, Items(tuple(rows)))

    return view


CHANGES = {"append": append, "extend": extend, "insert": insert, "update": update}
VIEWS = {name: _view(name) for name in ("keys", "values", "items")}
for _name, _function in VIEWS.items():
    method(f"dict.{_name}", f"collections:OrderedDict.{_name}")(_function)
