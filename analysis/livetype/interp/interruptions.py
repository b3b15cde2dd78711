"""The states that code passes through. An error or a `yield` can leave any of them for others to see."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from livetype.engine.store import Cells, Key, Write
from livetype.interp import cells, merging
from livetype.interp.interpreter import Interpreter
from livetype.values.kinds import Address, Value


def at_any_point(cx: Interpreter, writes: Iterable[Write]) -> Cells:
    """Each variable, field and container as it may be among the writes. The store is as before them."""
    written: dict[Key, dict[Value, None]] = {}
    for key, value in writes:
        if isinstance(value, Value) and (key[1] is cells.STATE or cells.is_variable(key[1])):
            written.setdefault(key, {})[value] = None
    found: Cells = {}
    for key, values in written.items():
        owner, name = key
        before = cx.read(key)
        if before is None and isinstance(owner, Address) and isinstance(name, str):
            if name is cells.STATE or cx.read((owner, cells.CLASS)) is None:
                continue  # The object is new, and nobody gets it half made.
            before = merging.class_default(cx, owner, name, {})
        found[key] = merging.merge(cx, name, [before, *values])
    return found


def in_part(cx: Interpreter, act: Callable[[], Value]) -> tuple[Value, Cells, Cells]:
    """Do something of which the program has so far done all, some or none.

    Also returns the cells that this leaves in doubt: as they are now, and as they are once it is all done.
    """
    with cx.store.journal() as writes:
        cx.store.push()
        result = act()
        done = cx.store.pop()
    ends = {key: done[key] for key, _ in writes if key in done}
    doubtful = at_any_point(cx, [*writes, *ends.items()])
    cx.store.apply(done | doubtful)
    return result, doubtful, {key: ends[key] for key in doubtful if key in ends}
