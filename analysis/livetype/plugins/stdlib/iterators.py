"""Built-ins that make or consume iterators. Where the items are known one by one, they stay so."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from livetype.interp import filters, flow, folding, heap, hooks, iteration, laziness
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import operations, rehearsal
from livetype.plugins.registry import model
from livetype.types.arguments import Arguments
from livetype.values.joins import item_type, join, without_constants
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Class,
    Instance,
    Items,
    Value,
    fact_of,
    int_of,
    is_none,
    options,
    tensor_of,
)

MAX_MAPPED_ITEMS = 32


def _iterator(
    cx: Interpreter, name: str, items: Sequence[Value], *, exact: bool, argument: Value | None = None
) -> Value:
    detail = Items(tuple(items)) if exact else None
    return Instance(cx.class_named("builtins", name), (argument or item_type(items),), detail)


def _spread(cx: Interpreter, iterable: Value) -> tuple[Sequence[Value], bool]:
    items = iteration.exact_items(cx, iterable)
    return ([iteration.element(cx, iterable)], False) if items is None else (items, True)


@model("range")
def _range(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    bounds = [number for each in passed.positional if (number := int_of(each)) is not None]
    if not 0 < len(bounds) == len(passed.positional) <= 3 or not passed.is_exact or bounds[2:] == [0]:
        return cx.builtin("range")
    if any(heap.is_open(cx, each) for each in passed.positional):
        return cx.builtin("range")
    numbers = range(*bounds)[: heap.MAX_ITEMS + 1]
    if len(numbers) > heap.MAX_ITEMS:
        return None
    return Instance(cx.builtin("range").cls, (), Items(tuple(map(cx.constant, numbers))))


@model("slice")
def _slice(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    parts = [cx.none, *passed.positional] if len(passed.positional) == 1 else [*passed.positional]
    padded = (*parts, cx.none, cx.none, cx.none)[:3]
    return Instance(cx.builtin("slice").cls, (), Items(padded)) if passed.is_exact else None


@model("zip")
def _zip(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if passed.star is not None:
        # `zip(*rows)` has one tuple for each column.
        columns = iteration.exact_items(cx, passed.star) if not passed.positional else None
        rows = [
            cx.builtin("tuple", without_constants(each))
            for each in columns or [iteration.some_element(cx, passed.star)]
        ]
        return _iterator(cx, "zip", rows, exact=bool(columns))
    spreads = [_spread(cx, each) for each in passed.positional]
    if all(exact for _, exact in spreads):
        zipped = zip(*(items for items, _ in spreads), strict=False)
        return _iterator(cx, "zip", [heap.new_tuple(cx, row) for row in zipped], exact=True)
    row = [UNKNOWN if (item := join(items)) is NEVER else item for items, _ in spreads]
    return _iterator(cx, "zip", [heap.new_tuple(cx, row)], exact=False)


@model("enumerate")
def _enumerate(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    items, exact = _spread(cx, passed.get(0, "iterable") or UNKNOWN)
    start = int_of(passed.get(1, "start") or cx.constant(0))
    rows = [heap.new_tuple(cx, (cx.constant(index), each)) for index, each in enumerate(items, start or 0)]
    return _iterator(cx, "enumerate", rows, exact=exact and start is not None, argument=item_type(items))


@model("reversed")
def _reversed(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if isinstance(value := passed.get(0), Instance) and value.cls.in_workspace:
        return None
    items, exact = _spread(cx, value or UNKNOWN)
    return _iterator(cx, "reversed", items[::-1], exact=exact)


@model("map")
def _lazy_map(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) < 2 or not passed.is_exact:
        return None
    if cx.node is None or laziness.is_read_at_once(cx.node):
        return _map(cx, passed)
    return laziness.later(cx, cx.node, lambda: _map(cx, passed))


def _map(cx: Interpreter, passed: Arguments) -> Value:
    function, spreads = passed.positional[0], [_spread(cx, each) for each in passed.positional[1:]]
    exact = all(known and len(items) <= MAX_MAPPED_ITEMS for items, known in spreads)

    def apply(rows: Iterable[tuple[Value, ...]]) -> list[Value]:
        return [cx.probe(function, Arguments(row)) or UNKNOWN for row in rows if NEVER not in row]

    if exact:
        return _iterator(cx, "map", apply(zip(*(items for items, _ in spreads), strict=False)), exact=True)
    any_row = tuple(join(items) for items, _ in spreads)
    return _iterator(cx, "map", flow.any_number_of_times(cx, lambda: apply([any_row])), exact=False)


@model("concurrent:Executor.map", "multiprocessing:Pool.map", "multiprocessing:Pool.imap")
def _parallel_map(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    is_pool = "Pool" in hooks.model_name(callee)
    if len(passed.positional) < 3:
        return None
    mapped = _map(cx, Arguments(passed.positional[1 : 3 if is_pool else None]))
    item = without_constants(iteration.some_element(cx, mapped))
    is_eager = hooks.model_name(callee).endswith("Pool.map")
    return heap.new_list(cx, [item], exact=False) if is_eager else cx.standard("typing", "Iterator", item)


@model("threading:Thread", "multiprocessing:Process")
def _thread(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    """It is a call site of its target."""
    target, given = passed.get(None, "target"), heap.items_of(cx, passed.get(None, "args"))
    if target is not None and given and passed.get(None, "kwargs") is None:
        flow.maybe(cx, lambda: cx.probe(target, Arguments(given)))
    return None


@model("itertools:starmap")
def _star_map(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    row = heap.items_of(cx, iteration.element(cx, passed.get(1) or UNKNOWN))
    result = cx.probe(passed.positional[0], Arguments(row)) if row is not None else None
    return result and cx.standard("itertools", "starmap", without_constants(result))


@model("itertools:zip_longest")
def _zip_longest(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    filler = passed.get(None, "fillvalue") or cx.none
    row = [item_type((iteration.element(cx, each), filler)) for each in passed.positional]
    return cx.standard("itertools", "zip_longest", heap.new_tuple(cx, row)) if passed.is_exact else None


@model("filter")
def _filter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) != 2 or not is_none(passed.positional[0]):
        return None
    return _iterator(
        cx, "filter", [filters.by_truth(cx, iteration.element(cx, passed.positional[1]))[0]], exact=False
    )


@model("iter")
def _iter(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) != 1:
        return None
    iterable = passed.positional[0]
    if (
        isinstance(iterable, Instance)
        and iterable.cls.in_workspace
        and (own := cx.special(iterable, "__iter__"))
    ):
        return own
    state = heap.current(cx, iterable)
    is_dataset = isinstance(state, Instance) and state.cls.package == "tensorflow" and fact_of(state)
    if is_dataset and not tensor_of(state) and (own := rehearsal.call_built_in(cx, "iter", passed)):
        return own  # Its iterator has methods of its own.
    return cx.standard("typing", "Iterator", without_constants(iteration.some_element(cx, iterable)))


@model("next")
def _next(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not passed.positional:
        return None
    found = join(
        [*(iteration.following(cx, each) for each in options(passed.positional[0])), *passed.positional[1:]]
    )
    return UNKNOWN if found is NEVER else found


@model("list", "tuple", "set", "frozenset", "collections:deque")
def _collect(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not isinstance(callee, Class) or not passed.is_exact or callee.args:
        return None
    cls, iterable = callee.cls, passed.get(0, "iterable")
    if (
        iterable is not None
        and cls.is_builtin("list", "tuple")
        and operations.is_live_iterable(cx, heap.current(cx, iterable))
    ):
        seen = rehearsal.call_built_in(cx, cls.name, passed)
        if seen is not None and heap.items_of(cx, seen) is not None:
            return seen
    items, exact = _spread(cx, iterable) if iterable else ((), True)
    return heap.new_sequence(cx, cls, items, exact=exact and cls.module == "builtins")


@model("sorted")
def _sorted(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) != 1:
        return None
    if not passed.keywords and (folded := folding.call(cx, sorted, passed)):
        return folded
    items, exact = _spread(cx, passed.positional[0])
    item = join(items)
    if (key := passed.get(None, "key")) and item is not NEVER:
        cx.probe(key, Arguments((without_constants(item),)))
    return heap.new_list(cx, [without_constants(item)] * len(items), exact=exact)


@model("functools:reduce")
def _reduce(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if len(passed.positional) < 2:
        return None
    function, item = passed.positional[0], without_constants(iteration.some_element(cx, passed.positional[1]))
    total = without_constants(passed.get(2, "initial") or item)
    for _ in range(2):
        step = partial(cx.call, function, Arguments((total, item)))
        total = without_constants(flow.maybe(cx, step))
    heap.forget_contents(cx, total)
    return UNKNOWN if total is NEVER else total
