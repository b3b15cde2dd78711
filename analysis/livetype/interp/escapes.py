"""What code may change without being followed. It is judged by the index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import gast

from livetype.engine.store import Key
from livetype.index.reading import uses_of
from livetype.interp import cells, heap, hooks, tensor_writes
from livetype.interp.interpreter import Interpreter
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.syntax.nodes import walk
from livetype.syntax.paths import FunctionNode
from livetype.syntax.scopes import scope_of
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, widen, without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    ClassInfo,
    Frame,
    Function,
    Instance,
    Value,
    is_none,
    tensor_of,
)

MAX_CHANGERS = 4  # Of one global. Further ones seldom give it another class.


def note_changing_methods(cx: Interpreter, frame: Frame, chunks: Sequence[Chunk]) -> None:
    found = [
        (chunk.defines, fields)
        for chunk in chunks
        if chunk.defines is not None and not chunk.defines.endswith(("init__", "__new__"))
        if (fields := _changed_fields(chunk)) or "setattr" in uses_of(chunk).calls
    ]
    cx.write((frame, cells.CHANGING_METHODS), tuple(found))


@per_chunk
def _changed_fields(method: Chunk) -> tuple[str, ...]:
    return tuple(uses_of(method).changed_on("self"))


def changing_methods(cx: Interpreter, cls: ClassInfo) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each method that changes an object once it is made, with the fields that it names."""
    set_up = hooks.set_up_methods(cx, cls)
    for owner in classes.layout(cx, cls).mro:
        if owner.in_workspace:
            listed = cx.read((owner.frame, cells.CHANGING_METHODS)) or ()
            yield from (each for each in listed if each[0] not in set_up)


def loosen(cx: Interpreter, key: Key, *, may_be_filled: bool) -> None:
    """The cell may have been assigned to, and its container changed."""
    if (value := cx.read(key)) is not None:
        heap.forget_contents(cx, value)
        loose = join((value, UNKNOWN)) if may_be_filled and is_none(value) else without_constants(value)
        if loose is not value:
            cx.write(key, loose)


def unfollowed_call(cx: Interpreter, passed: Arguments, *, is_recursive: bool = False) -> None:
    """A recursive call stores no kind of value that the calls around it do not."""
    for value in passed.values():
        heap.forget_contents(cx, value)
    receiver = passed.get(0)
    if isinstance(receiver, Instance) and receiver.address and receiver.cls.in_workspace:
        for name in {name: None for _, fields in changing_methods(cx, receiver.cls) for name in fields}:
            loosen(cx, (receiver.address, name), may_be_filled=not is_recursive)


def handed_over(cx: Interpreter, callee: Value) -> None:
    """The function may be called at any time from now on, unseen. What it assigns is only of some class."""
    function = callee.function if isinstance(callee, Bound) else callee
    if not isinstance(function, Function) or function.frame.in_library:
        return
    assigned, changed = _written_outside(function.node)
    for name in sorted(assigned | changed):
        frame: Frame | None = function.frame
        while frame is not None and (frame.kind == "class" or cx.read((frame, name)) is None):
            frame = frame.parent
        if frame is not None and name in assigned:
            _unsettle(cx, (frame, name))
        elif frame is not None:
            heap.forget_contents(cx, cx.read((frame, name)))
    if isinstance(callee, Bound) and isinstance(callee.receiver, Instance) and callee.receiver.address:
        for name in _changed_fields(function.node.chunk):
            _unsettle(cx, (callee.receiver.address, name))


def _written_outside(node: FunctionNode) -> tuple[set[str], set[str]]:
    """The variables of outer scopes that it assigns, and those whose objects it changes."""
    memo = node.chunk.memo
    if (_written_outside, node) not in memo:
        scope = scope_of(node)
        mentioned = {each.id for each in walk(node) if isinstance(each, gast.Name)}
        changed = (uses_of(node.chunk).changed_variables & mentioned) - scope.bound.keys()
        memo[_written_outside, node] = scope.globals | scope.nonlocals, changed
    found: tuple[set[str], set[str]] = memo[_written_outside, node]
    return found


def _unsettle(cx: Interpreter, key: Key) -> None:
    if isinstance(value := cx.read(key), Value):
        heap.forget_contents(cx, value)
        cx.write(key, join((value, UNKNOWN)) if is_none(value) else widen(value))


def skipped_call(cx: Interpreter, function: Function, passed: Arguments) -> None:
    """One of the user's own functions, for which there was no time."""
    unfollowed_call(cx, passed)
    if function.frame.in_library:
        return
    uses = uses_of(function.node.chunk)
    if uses.globals:
        handed_over(cx, function)
    for value in passed.values():
        if (
            isinstance(value, Instance)
            and tensor_of(value)
            and uses.mentions({*cx.plugins.named(value.cls.package).reshapers})
        ):
            tensor_writes.lose_shape(cx, value)


def note_changed_globals(cx: Interpreter, function: Function) -> None:
    chunk = function.node.chunk
    if chunk.defines != function.name or cx.frame.scope.kind == "function":
        return
    uses = uses_of(chunk)
    for name in sorted(uses.globals | uses.changed_variables - {"self", ""}):
        if name in uses.globals or isinstance(cx.read((cx.home, name)), Instance):
            cx.add_name(cx.home, name, cells.CHANGED)
            key = (cx.home, cells.changers(name))
            cx.write(key, (*(cx.read(key) or ()), function)[:MAX_CHANGERS])


def changed_globals(cx: Interpreter, function: Function) -> dict[str, tuple[Function, ...]]:
    """The globals that the function mentions, each with the functions that change it."""
    uses = uses_of(function.node.chunk)
    listed = cx.read((cx.home, cells.CHANGED)) or ()
    return {name: cx.read((cx.home, cells.changers(name))) or () for name in listed if uses.mentions({name})}
