"""`copy.copy` and `copy.deepcopy`: a change to the copy must not show in the original."""

from __future__ import annotations

from collections.abc import Callable

from livetype.interp import cells, heap, members
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.joins import union
from livetype.values.kinds import UNKNOWN, Entries, Instance, Items, Value, options

MAX_COPIED_OBJECTS = 200  # Enough for a block of layers. A further object stands for its copy too.
MAX_COPIED_DEPTH = 16


@model("copy:copy")
def _copy(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    states = options(heap.current(cx, passed.get(0, "x") or UNKNOWN))
    return union(
        _by_its_own_rule(cx, each, "__copy__") or shallow(cx, each) if isinstance(each, Instance) else each
        for each in states
    )


@model("copy:deepcopy")
def _deep_copy(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    return deep(cx, passed.get(0, "x") or UNKNOWN)


def _by_its_own_rule(cx: Interpreter, state: Instance, hook: str, *passed: Value) -> Value | None:
    """The copy of an object whose class has a say in how it is copied."""
    if not state.cls.in_workspace:
        return None
    if method := members.own_method(cx, state, hook):
        return cx.probe(method, Arguments(passed)) or UNKNOWN
    if any(classes.users_member(cx, state.cls, each) for each in ("__reduce__", "__reduce_ex__")):
        return Instance(state.cls, state.args)
    return None


def _restore(cx: Interpreter, made: Instance, state: Instance, convert: Callable[[Value], Value]) -> None:
    """Through `__getstate__` and `__setstate__`, if its class has either."""
    getter, setter = (
        members.own_method(cx, state, "__getstate__"),
        members.own_method(cx, made, "__setstate__"),
    )
    if not (getter or setter):
        return
    saved = convert(
        (cx.probe(getter, Arguments()) or UNKNOWN) if getter else members.own_dictionary(cx, state)
    )
    if setter:
        cx.probe(setter, Arguments((saved,)))
    else:
        cx.method(members.own_dictionary(cx, made), "update", saved)


def shallow(cx: Interpreter, state: Instance) -> Instance:
    if state.address is None:
        return state
    made = _blank(cx, state)
    _fill(cx, made, state, lambda part: part)
    _restore(cx, made, state, lambda part: part)
    return made


def deep(cx: Interpreter, value: Value) -> Value:
    return _DeepCopy(cx).of(value)


class _DeepCopy:
    def __init__(self, cx: Interpreter) -> None:
        self._cx = cx
        self._made: dict[object, Value] = {}  # By the original's address, so that sharing is kept.
        self._depth = 0

    def of(self, value: Value) -> Value:
        if self._depth >= MAX_COPIED_DEPTH:
            return value
        self._depth += 1
        copied = union(map(self._of_one, options(heap.current(self._cx, value))))
        self._depth -= 1
        return copied

    def _of_one(self, state: Value) -> Value:
        if not isinstance(state, Instance):
            return state
        if state.address is None:
            return _with_parts(state, self.of) if isinstance(state.detail, Items) else state
        if state.address not in self._made and len(self._made) < MAX_COPIED_OBJECTS:
            self._cx.recorder.steps += 1
            self._copy(state)
        if state.address not in self._made:
            for each in heap.reachable(self._cx, [state]):
                self._cx.write((each.address, cells.MANY), 1)
        return self._made.get(state.address) or heap.handle(state)

    def _copy(self, state: Instance) -> None:
        cx = self._cx
        if own := _by_its_own_rule(cx, state, "__deepcopy__", cx.builtin("dict", UNKNOWN, UNKNOWN)):
            self._made[state.address] = own
            return
        made = self._made[state.address] = _blank(cx, state)
        _fill(cx, made, state, self.of)
        _restore(cx, made, state, self.of)


def _blank(cx: Interpreter, state: Instance) -> Instance:
    return Instance(state.cls, state.args if state.cls.in_workspace else (), None, cx.allocate(state.cls))


def _with_parts(state: Instance, convert: Callable[[Value], Value]) -> Instance:
    detail = state.detail
    if isinstance(detail, Items):
        detail = Items(tuple(map(convert, detail.values)))
    elif isinstance(detail, Entries):
        detail = Entries(tuple((key, convert(value)) for key, value in detail.pairs), detail.complete)
    return Instance(state.cls, tuple(map(convert, state.args)), detail)


def _fill(cx: Interpreter, made: Instance, state: Instance, convert: Callable[[Value], Value]) -> None:
    if not state.cls.in_workspace and (state.args or state.detail):
        heap.become(cx, made, _with_parts(state, convert))
    for name in heap.field_names(cx, state):
        if (value := heap.field(cx, state, name)) is not None:
            heap.set_field(cx, made, name, convert(value))
    for cell in (cells.CLASS, cells.CONSTRUCTION):
        if (held := heap.field(cx, state, cell)) is not None:
            cx.write((made.address, cell), held)
    contents = heap.current(cx, heap.contents(cx, state))
    if isinstance(contents, Instance) and contents.address is not state.address:
        inner = _blank(cx, contents)
        _fill(cx, inner, contents, convert)
        cx.write((made.address, cells.CONTENTS), inner)
