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
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.values.joins import join, presumed, widen, without_constants
from livetype.values.kinds import (
    UNKNOWN,
    Bound,
    ClassInfo,
    Entries,
    Frame,
    Function,
    Instance,
    Items,
    Value,
    is_none,
    options,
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


def unknown_call(cx: Interpreter, values: Sequence[Value]) -> None:
    """Nothing is known of the callee, so it may change whatever it can reach."""
    for value in values:
        heap.forget_contents(cx, value)
    if not cx.frame.in_library:
        doubt_all(cx, values)


def doubt_all(cx: Interpreter, values: Sequence[Value]) -> None:
    for state in heap.reachable(cx, values):
        _doubt(cx, state)


def _doubt(cx: Interpreter, state: Instance) -> None:
    """A change is unlikely, so the shapes that rest on the object stay."""
    detail = state.detail
    if state.cls.in_workspace:
        for name in heap.field_names(cx, state):
            if (held := heap.field(cx, state, name)) and (loose := presumed(held)) is not held:
                cx.write((state.address, name), loose)
    elif not isinstance(detail, Items | Entries):
        return
    elif not heap.may_give_shapes(cx):
        heap.forget_contents(cx, state)
    elif isinstance(detail, Items):
        heap.update(cx, state, state.args, Items(tuple(map(presumed, detail.values))))
    else:
        pairs = tuple((key, presumed(each)) for key, each in detail.pairs)
        heap.update(cx, state, state.args, Entries(pairs, detail.complete))


def _through_parameters(cx: Interpreter, function: Function, passed: Arguments) -> None:
    """What the function's own text stores into its arguments, or into their parts."""
    uses = uses_of(function.node.chunk)
    changed = uses.changed_variables - {"self"}
    given = arguments.assign(arguments.formals(function.node), passed).given if changed else {}
    for parameter in sorted(changed & given.keys()):
        value = given[parameter]
        if parameter in uses.changes:
            unknown_call(cx, [value])
        for owner in options(value):
            if isinstance(owner, Instance) and owner.address and owner.cls.in_workspace:
                for name in uses.changed_on(parameter):
                    held = heap.field(cx, owner, name) or cx.default_member(owner, name)
                    if held is not None and name in uses.stored_on(parameter):
                        heap.set_field(cx, owner, name, join((without_constants(held), UNKNOWN)))
                    elif held is not None:
                        unknown_call(cx, [held])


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
    _through_parameters(cx, function, passed)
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
