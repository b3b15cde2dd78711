"""Fill the gaps in an inferred value from a recording. What inference is sure of stays as it is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.program.recorded.recorded_values import ROUTINES, RecordedValues
from livetype.recordings.samples import Seen
from livetype.types import classes
from livetype.values.facts import Tensor
from livetype.values.joins import gather, item_type, union
from livetype.values.kinds import (
    NEVER,
    ClassInfo,
    Entries,
    Guessed,
    Instance,
    Items,
    TypeVar,
    Unknown,
    Value,
    Why,
    fact_of,
    is_none,
    is_uncertain,
    options,
    tensor_of,
    text_of,
)

_MAX_DEPTH = 3
_MAX_UNSEEN = 2


def has_gap(cx: Interpreter, value: Value, depth: int = 0) -> bool:
    """Whether a run could say more of it."""
    for each in options(heap.current(cx, value)):
        if _is_open(each) or is_uncertain(each):
            return True
        if not isinstance(each, Instance):
            continue
        if tensor := tensor_of(each):
            if not _is_exact(tensor):
                return True
        elif each.cls.module != "builtins" and each.address is None and each.detail is None:
            if not is_none(each):  # A subclass may stand in its place, or it has a shape.
                return True
        elif ((fact := fact_of(each)) and not fact.keys and cx.plugins.named(each.cls.package).computes) or (
            depth < _MAX_DEPTH and any(has_gap(cx, part, depth + 1) for part in _parts(cx, each))
        ):
            return True
    return False


def is_vague(cx: Interpreter, value: Value) -> bool:
    """A union may be all that a shared function was seen to return, of which one caller got only a part."""
    return len({getattr(each, "cls", each) for each in options(value) if not is_none(each)}) > 1 or has_gap(
        cx, value
    )


def filled(values: RecordedValues, value: Value, seen: Sequence[Seen]) -> Value:
    cx = values.cx
    if not seen or value is NEVER or not is_vague(cx, value):
        return value
    by_class = [(values.class_named(each.cls), each) for each in seen]
    found: list[Value] = []
    unseen: list[Value] = []
    used: set[Seen] = set()
    for option in options(value):
        if _is_open(option):
            continue
        fitting = [(cls, each) for cls, each in by_class if _fits(cx, option, cls, each)]
        used.update(each for _, each in fitting)
        if isinstance(option, Instance) and fitting:
            is_exact = all(cls is option.cls for cls, _ in fitting)
            found.append(_refined(values, option, [each for _, each in fitting], is_exact))
        elif fitting:
            found.append(option)
        elif not is_uncertain(heap.current(cx, option)):
            unseen.append(option)
    others = [each for each in seen if each not in used]
    if others and len(unseen) == len(options(value)):
        return value  # The code has changed since, or this is another caller.
    # An unseen option may be a branch that the run did not take, unless there is a crowd of them.
    kept = unseen if len(unseen) <= _MAX_UNSEEN else [each for each in unseen if is_none(each)]
    return gather([*([values.value_of(others)] if others else []), *found, *kept])


def contradicts(cx: Interpreter, known: Value, their_cx: Interpreter, other: Value) -> bool:
    """Whether the two differ in something that both are sure of."""
    ours, theirs = (options(heap.current(*each)) for each in ((cx, known), (their_cx, other)))
    if any(_is_open(each) or is_uncertain(each) or is_none(each) for each in ours):
        return False
    return not all(is_none(b) or any(_is_compatible(cx, a, their_cx, b) for a in ours) for b in theirs)


def _is_compatible(cx: Interpreter, one: Value, their_cx: Interpreter, other: Value, depth: int = 0) -> bool:
    one, other = heap.current(cx, one), heap.current(their_cx, other)
    if not isinstance(one, Instance) or not isinstance(other, Instance) or _is_open(one) or is_uncertain(one):
        return True
    if (a := tensor_of(one)) and (b := tensor_of(other)):
        sizes = None if b.dims is None else tuple(size if type(size) is int else None for size in b.dims)
        return (
            sizes is None
            or "…" in (b.dims or ())
            or _agrees(a, Seen("", dtype=b.dtype or a.dtype, shape=sizes))
        )
    if one.cls.module == "builtins" == other.cls.module and one.cls is not other.cls:
        return False
    pairs: Iterable[tuple[Value, Value]] = ()
    if isinstance(one.detail, Items) and isinstance(other.detail, Items):
        pairs = zip(one.detail.values, other.detail.values, strict=False)
    elif isinstance(one.detail, Entries) and isinstance(other.detail, Entries):
        held = dict(other.detail.pairs)
        if one.detail.complete and held.keys() - dict(one.detail.pairs).keys():
            return False
        pairs = ((value, held[key]) for key, value in one.detail.pairs if key in held)
    return depth >= _MAX_DEPTH or all(_is_compatible(cx, a, their_cx, b, depth + 1) for a, b in pairs)


def _fits(cx: Interpreter, option: Value, cls: ClassInfo, seen: Seen) -> bool:
    if isinstance(option, Instance):
        return _is_alike(cx, option, seen) or classes.is_subclass(cx, cls, option.cls)
    return bool(seen.identity) or seen.cls in ROUTINES


def _is_open(value: Value) -> bool:
    if isinstance(value, Instance):
        return isinstance(value.detail, Guessed) or (value.cls.is_builtin("object") and not value.address)
    return isinstance(value, Unknown | TypeVar)


def _is_exact(tensor: Tensor) -> bool:
    return bool(tensor.dtype) and tensor.dims is not None and all(type(size) is int for size in tensor.dims)


def _is_alike(cx: Interpreter, option: Instance, seen: Seen) -> bool:
    """A tracer, say, derives from no class that a user would name."""
    tensor = tensor_of(heap.current(cx, option))
    return bool(seen.array) and (tensor.library if tensor else option.cls.package) == seen.array


def _parts(cx: Interpreter, state: Instance) -> Sequence[Value]:
    if isinstance(state.detail, Items):
        return state.detail.values
    if isinstance(state.detail, Entries) and state.detail.complete:
        return [each for _, each in state.detail.pairs]
    if state.cls.is_builtin("list", "dict", "tuple", "set") and not state.args:
        return [cx.builtin("object")]
    return state.args


def _refined(values: RecordedValues, option: Instance, seen: Sequence[Seen], is_exact: bool) -> Value:
    cx = values.cx
    state = heap.current(cx, option)
    if not isinstance(state, Instance) or not has_gap(cx, state):
        return option
    if tensor := tensor_of(state):
        agreeing = [each for each in seen if each.array and (is_uncertain(state) or _agrees(tensor, each))]
        found = values.tensors(state.cls, agreeing) if agreeing else option
        return (
            union(_with_known_sizes(values, each, tensor) for each in options(found)) if agreeing else option
        )
    if isinstance(state.detail, Items):
        return _with_items(values, option, state, state.detail.values, seen)
    if isinstance(state.detail, Entries) and (state.detail.complete or state.address):
        return _with_entries(values, option, state, state.detail, seen)
    if fact_of(state) and not any(each.columns and not each.has_other_columns for each in seen):
        return option
    if is_exact and not any(each != Seen(each.cls) for each in seen):
        return option
    found = values.value_of(seen)
    after = heap.current(cx, found)
    if state.address and isinstance(after, Instance) and not state.cls.in_workspace:
        if after.args or after.detail:
            heap.become(cx, state, after)  # Its aliases learn too.
        return option
    return option if state.address else found


def _agrees(tensor: Tensor, seen: Seen) -> bool:
    if tensor.dtype not in (None, seen.dtype) or seen.shape is None:
        return False
    if tensor.dims is None or "…" in tensor.dims:
        return True
    pairs = zip(tensor.dims, seen.shape, strict=False)
    return len(tensor.dims) == len(seen.shape) and all(
        a == b for a, b in pairs if type(a) is int and b is not None
    )


def _with_known_sizes(values: RecordedValues, found: Value, inferred: Tensor) -> Value:
    """A size that varied keeps the name that inference has for it."""
    tensor = tensor_of(found)
    if not isinstance(found, Instance) or not tensor or not tensor.dims or None not in tensor.dims:
        return found
    if len(inferred.dims or ()) != len(tensor.dims) or "…" in (inferred.dims or ()):
        return found
    pairs = zip(tensor.dims, inferred.dims or (), strict=True)
    return values.tensor(found.cls, tensor.library, tensor.dtype, [b if a is None else a for a, b in pairs])


def _with_items(
    values: RecordedValues, option: Instance, state: Instance, items: Sequence[Value], seen: Sequence[Seen]
) -> Value:
    rows = [each.items for each in seen if each.items is not None and len(each.items) == len(items)]
    elements = [part for each in seen for part in each.elements or ()]
    parts = [
        filled(values, item, [*filter(None, (row[index] for row in rows)), *elements])
        for index, item in enumerate(items)
    ]
    args = (item_type(parts),) if state.cls.module == "builtins" else state.args
    heap.update(values.cx, state, args, Items(tuple(parts)))
    return option if state.address else Instance(state.cls, args, Items(tuple(parts)))


def _with_entries(
    values: RecordedValues, option: Instance, state: Instance, entries: Entries, seen: Sequence[Seen]
) -> Value:
    cx, known = values.cx, dict(entries.pairs)
    held = [(key, part) for each in seen for key, part in each.entries or () if part]
    for key, _ in () if entries.complete else held:
        known.setdefault(cx.constant(key), Unknown(Why.UNTYPED))
    pairs = tuple(
        (key, filled(values, value, [part for name, part in held if name == text_of(key)]))
        for key, value in known.items()
    )
    args = state.args
    if len(args) == 2:
        elements = [part for each in seen for part in each.elements or ()]
        rest = [] if entries.complete else [filled(values, args[1], [*elements, *(part for _, part in held)])]
        args = args[0], item_type([*(value for _, value in pairs), *rest])
    heap.update(cx, state, args, Entries(pairs, entries.complete))
    return option if state.address else Instance(state.cls, args, Entries(pairs, entries.complete))
