"""`functools.cache` and `lru_cache`: calls with equal arguments run once, and share the result."""

from __future__ import annotations

from livetype.interp import cells, flow, heap, hooks, records
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import item_type, join
from livetype.values.kinds import (
    ANY,
    NEVER,
    UNKNOWN,
    Entries,
    Instance,
    Items,
    Value,
    const_of,
    has_unknown,
    int_of,
    is_none,
    is_presumed,
)
from livetype.values.models import Wrapper

DEFAULT_SIZE = 128  # That of `lru_cache`.
MAX_RESULTS = 16  # Each call is compared with all that are kept. Beyond this, any result may be shared.
_RESULTS = "the results"


@model("functools:lru_cache", "functools:cache")
def _cache(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    first = passed.get(0, "maxsize")
    if first is None or is_none(first):
        return hooks.native(_decorate, DEFAULT_SIZE)
    if isinstance(first, Instance) and not first.cls.in_workspace:
        return hooks.native(_decorate, int_of(first) or 0)
    return _decorate(cx, DEFAULT_SIZE, passed)


def _decorate(cx: Interpreter, size: int, passed: Arguments) -> Value:
    function = passed.get(0) or UNKNOWN
    cls = cx.class_named("functools", "_lru_cache_wrapper")
    if cx.frame.in_library:
        return Wrapper(function, function, Instance(cls, (ANY,)))
    extras, results = Instance(cls, (ANY,), None, cx.allocate(cls)), heap.new_mapping(cx, [])
    cx.write((extras.address, _RESULTS), results)
    return Wrapper(hooks.native(_call, function, results, size), function, extras)


@model("functools:_lru_cache_wrapper.cache_clear")
def _clear(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    owner = passed.get(0)
    if isinstance(owner, Instance) and isinstance(results := heap.field(cx, owner, _RESULTS), Instance):
        heap.update(cx, results, (NEVER, NEVER), Entries((), True))
    return cx.none


def _call(cx: Interpreter, function: Value, results: Instance, size: int, passed: Arguments) -> Value:
    parts = [
        *passed.positional,
        *(each for name, value in passed.keywords for each in (cx.constant(name), value)),
    ]
    key = heap.new_tuple(cx, parts if passed.is_exact else [UNKNOWN])
    state = heap.current(cx, results)
    assert isinstance(state, Instance)
    entries = state.detail if isinstance(state.detail, Entries) else None
    if entries is None:
        shared = list(state.args[1:])
    else:
        shared = [held for other, held in entries.pairs if not passed.is_exact or _may_equal(cx, key, other)]
        is_kept = entries.complete and len(entries.pairs) <= size
        if is_kept and _is_particular(cx, key) and (known := dict(entries.pairs).get(key)):
            return known
    fresh = flow.maybe(cx, lambda: cx.call(function, passed)) if shared else cx.call(function, passed)
    result = join([fresh, *shared])
    if fresh is not NEVER and not has_unknown(fresh):
        _keep(cx, heap.current(cx, results), key, result)
    return result


def _keep(cx: Interpreter, state: Value, key: Value, result: Value) -> None:
    assert isinstance(state, Instance)
    detail = state.detail
    has_room = isinstance(detail, Entries) and len(detail.pairs) < MAX_RESULTS
    if isinstance(detail, Entries) and has_room:
        detail = Entries(tuple({**dict(detail.pairs), key: result}.items()), detail.complete)
    heap.update(cx, state, (NEVER, item_type([*state.args[1:], result])), detail if has_room else None)


def _is_particular(cx: Interpreter, value: Value) -> bool:
    """Whether it is one object, or equal to one constant, whenever the program gets here."""
    if not isinstance(value, Instance):
        return heap.is_key(value)
    if isinstance(value.detail, Items) and value.address is None:
        return all(_is_particular(cx, each) for each in value.detail.values)
    if value.address is None:
        return heap.is_key(value) and not is_presumed(value)
    has_equality = classes.users_member(cx, value.cls, "__eq__") or records.options_of(cx, value.cls)
    return value.cls.in_workspace and not has_equality and not heap.field(cx, value, cells.MANY)


def _may_equal(cx: Interpreter, one: Value, other: Value) -> bool:
    if one is other or not (isinstance(one, Instance) and isinstance(other, Instance)):
        return one is other or not (_is_particular(cx, one) and _is_particular(cx, other))
    if isinstance(one.detail, Items) and isinstance(other.detail, Items):
        mine, theirs = one.detail.values, other.detail.values
        is_alike = len(mine) == len(theirs) and all(
            _may_equal(cx, *pair) for pair in zip(mine, theirs, strict=True)
        )
        return is_alike or theirs == (UNKNOWN,)
    if _is_particular(cx, one) and _is_particular(cx, other):
        first, second = const_of(one), const_of(other)
        return bool(first and second and first.value == second.value)
    are_numbers = all(each.cls.is_builtin("int", "float", "bool") for each in (one, other))
    return (
        are_numbers
        or classes.is_subclass(cx, one.cls, other.cls)
        or classes.is_subclass(cx, other.cls, one.cls)
    )
