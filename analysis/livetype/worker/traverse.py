"""Walk the modules and classes of a live API. A member that misbehaves costs only that member."""

from __future__ import annotations

import contextlib
import enum
import sys
from collections import deque
from collections.abc import Callable
from types import ModuleType
from typing import Any

Visitor = Callable[[str, Any, "list[tuple[str, Any]]"], object]

# Far more than real stacks of decorators; an object that invents attributes would unwrap for ever.
MAX_DECORATORS = 32


def traverse(root: object, visit: Visitor, *, once: bool = False) -> None:
    """Call `visit(path, parent, children)` for `root` and each module and class under it.

    `path` is dotted, and empty for the root. `children` is a sorted list of `(name, object)`; the
    visitor may prune it in place to stop the descent. The walk is depth-first, and skips an object
    that is already on the current path. With `once` it is breadth-first, and visits each object once,
    under its shortest path.
    """
    start = _container(root)
    if start is None:
        return
    seen = {id(start): start}  # Holds the objects too, so that no id is used again.
    waiting: deque[tuple[str, object, tuple[object, ...]]] = deque([("", start, ())])
    while waiting:
        path, parent, above = waiting.popleft()
        children = _children(parent)
        visit(path, parent, children)
        above = () if once else (*above, parent)
        below = []
        for name, member in children:
            child = _container(member)
            if child is None or _is_built_in(child) or any(child is each for each in above):
                continue
            if once:
                if id(child) in seen:
                    continue
                seen[id(child)] = child
            below.append((f"{path}.{name}" if path else name, child, above))
        if once:
            waiting.extend(below)
        else:
            waiting.extendleft(reversed(below))


def _container(value: object) -> object | None:
    """The module or class that `value` is, or decorates."""
    for _ in range(MAX_DECORATORS):
        if issubclass(type(value), (type, ModuleType)):
            return value
        if not callable(value):
            break
        try:
            decorator = getattr(value, "_tf_decorator", None)
            value = getattr(value, "__wrapped__", None) if decorator is None else decorator.decorated_target
        except Exception:
            break
    return None


def _is_built_in(value: object) -> bool:
    # A lazy module may raise when asked for its `__name__`, so read its dictionary.
    if not isinstance(value, ModuleType):
        return False
    return object.__getattribute__(value, "__dict__").get("__name__") in sys.builtin_module_names


def _children(parent: object) -> list[tuple[str, Any]]:
    try:
        names = set(dir(parent))
    except (Exception, SystemExit):
        return []
    if isinstance(parent, enum.EnumMeta):
        names.update(parent.__members__)  # `dir` leaves out the aliases.
    children = []
    for name in sorted(name for name in names if isinstance(name, str)):
        with contextlib.suppress(Exception, SystemExit):
            children.append((name, getattr(parent, name)))
    return children
