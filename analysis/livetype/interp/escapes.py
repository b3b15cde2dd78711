"""What code may change without being followed. It is judged by the index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from livetype.engine.store import Key
from livetype.index.reading import uses_of
from livetype.interp import cells, heap, hooks
from livetype.interp.interpreter import Interpreter
from livetype.syntax.chunks import Chunk
from livetype.syntax.memos import per_chunk
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, without_constants
from livetype.values.kinds import UNKNOWN, ClassInfo, Frame, Function, Instance, is_none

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
