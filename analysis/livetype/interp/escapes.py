"""What code may change without being followed. It is judged from the text, since parsing would be slow."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from livetype.engine.store import Key
from livetype.interp import cells, heap, names
from livetype.interp.interpreter import Interpreter
from livetype.syntax.chunks import Chunk
from livetype.text.buffer import with_line_feeds
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, without_constants
from livetype.values.kinds import UNKNOWN, Class, ClassInfo, Frame, Function, Instance, Value, is_none

_MUTATION = r"(?:\[.*\])?\.(?:append|appendleft|add|update|extend|setdefault|insert|pop|remove|clear|put)\("
_CHANGES_SELF = re.compile(
    rf"\bself\.(\w+)(?:\s*(?:\[.*\])?\s*(?::[^=\n]+)?[-+*/|&]?=(?!=)|\s*,.*=(?!=)|{_MUTATION})|setattr\(self"
)
_CHANGES_GLOBAL = re.compile(
    rf"^[ \t]+(?:global ([\w, ]+)|(?!self\b)(\w+)(?:\[.*\] *[-+*/|&]?=(?!=)|{_MUTATION}))", re.MULTILINE
)
_SET_UP = ("__init__", "__post_init__", "__attrs_post_init__", "__new__", "build", "setup")
MAX_CHANGERS = 4  # Of one global. Further ones seldom give it another class.


def may_change(text: str, name: str) -> bool:
    """Whether the code stores into the variable's object."""
    store = r"(?:\[.*\]|\.\w+)+ *[-+*/|&]?=(?!=)"
    return (
        re.search(rf"\b{re.escape(name)}(?:{store}|(?:\.\w+)*{_MUTATION})", with_line_feeds(text)) is not None
    )


def note_changing_methods(cx: Interpreter, frame: Frame, chunks: Sequence[Chunk]) -> None:
    found = []
    for chunk in chunks:
        if chunk.defines is not None and chunk.defines not in _SET_UP:
            if _CHANGES_SELF not in chunk.memo:
                chunk.memo[_CHANGES_SELF] = tuple(
                    dict.fromkeys(_CHANGES_SELF.findall(with_line_feeds(chunk.text)))
                )
            if fields := chunk.memo[_CHANGES_SELF]:
                found.append((chunk.defines, fields))
    cx.write((frame, cells.CHANGING_METHODS), tuple(found))


def changing_methods(cx: Interpreter, cls: ClassInfo) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each method that changes an object once it is made, with the fields that it names."""
    for owner in classes.layout(cx, cls).mro:
        if owner.in_workspace:
            yield from cx.read((owner.frame, cells.CHANGING_METHODS)) or ()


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


def store_under_unknown_name(cx: Interpreter, owner: Value, value: Value) -> None:
    """As when a configuration is overridden from a file: any plain attribute may be the one."""
    if not isinstance(owner, Instance | Class):
        return
    holder = owner.address if isinstance(owner, Instance) else owner.cls.frame
    if holder is None or holder.home is None:
        return
    held: dict[str, Value | None] = {}
    for cls in reversed(classes.layout(cx, owner.cls).mro):
        if cls.in_workspace:
            held |= {name: cx.read((cls.frame, name)) for name in cx.read((cls.frame, cells.NAMES)) or ()}
    held |= {name: cx.read((holder, name)) for name in cx.read((holder, cells.NAMES)) or ()}
    for name, old in held.items():
        if isinstance(old, Instance) and (not isinstance(value, Instance) or value.cls is old.cls):
            cx.write((holder, name), join((without_constants(old), UNKNOWN)))


def note_changed_globals(cx: Interpreter, function: Function) -> None:
    chunk = function.node.chunk
    if chunk.defines != function.name or cx.frame.scope.kind == "function":
        return
    if _CHANGES_GLOBAL not in chunk.memo:
        chunk.memo[_CHANGES_GLOBAL] = dict.fromkeys(_CHANGES_GLOBAL.findall(with_line_feeds(chunk.text)))
    for rebound, mutated in chunk.memo[_CHANGES_GLOBAL]:
        if rebound or isinstance(cx.read((cx.home, mutated)), Instance):
            for name in (rebound or mutated).replace(",", " ").split():
                names.add_name(cx, cx.home, name, cells.CHANGED)
                key = (cx.home, cells.changers(name))
                cx.write(key, (*(cx.read(key) or ()), function)[:MAX_CHANGERS])


def changed_globals(cx: Interpreter, function: Function) -> dict[str, tuple[Function, ...]]:
    """The globals that the function mentions, each with the functions that change it."""
    text = function.node.chunk.text
    listed = cx.read((cx.home, cells.CHANGED)) or ()
    return {name: cx.read((cx.home, cells.changers(name))) or () for name in listed if name in text}
