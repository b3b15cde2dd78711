"""Looking names up through the scopes, and binding them."""

from __future__ import annotations

from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.types.frames import module_frame, source_of_frame
from livetype.values import paths
from livetype.values.kinds import Frame, Imported, Union, Unknown, Value, Why
from livetype.values.models import Native

UNDEFINED = Unknown(Why.UNDEFINED)
_REVEAL_TYPE = Native(lambda cx, passed: passed.get(0) or UNDEFINED)
_IMPLICIT_STRINGS = frozenset(
    {"__name__", "__file__", "__doc__", "__package__", "__qualname__", "__module__"}
)


def in_frame(cx: Interpreter, frame: Frame, name: str) -> Value | None:
    if frame.home is None:
        return cx.world.library.lookup(frame, name) if frame.kind in ("module", "class") else None
    is_elsewhere = frame.in_library and frame.home is not cx.home.tree
    if is_elsewhere and source_of_frame(module_frame(frame.home)).origin != "workspace":
        return None  # A closure that a library made for itself: its variables were not kept.
    value: Value | None = cx.read((frame, name))
    if value is None and frame.kind == "module":
        return cx.through_stars(frame, name)
    return value


def locate(cx: Interpreter, name: str) -> tuple[Frame, Value] | None:
    frame: Frame | None = cx.frame
    sees_class = True
    while frame is not None:
        if frame.kind != "class" or sees_class:
            value = in_frame(cx, frame, name)
            if value is not None:
                return frame, value
        for parameter in frame.type_parameters:
            if parameter.name == name:
                return frame, parameter
        sees_class = frame.kind == "types"
        frame = frame.parent
    return None


def load(cx: Interpreter, name: str) -> Value:
    found = locate(cx, name)
    if found is not None:
        value = found[1]
        return cx.force(value) if isinstance(value, Imported | Union) else value
    if name == "__file__" and not cx.frame.in_library:
        return paths.spelt(cx.builtin("str"), str(source_of_frame(cx.frame).path))
    if name in _IMPLICIT_STRINGS:
        return cx.builtin("str")
    if name == "reveal_type":  # Type checkers know it without an import.
        return _REVEAL_TYPE
    return cx.world.given(cx, name) or cx.world.library.builtin(name) or UNDEFINED


def key_for(cx: Interpreter, name: str) -> tuple[Frame, str]:
    """The cell that an assignment to the name writes."""
    frame = cx.frame
    if frame.kind == "function":
        frame = cx.read((frame, cells.redirected(name))) or frame
    return frame, name


def bind(cx: Interpreter, name: str, value: Value | None) -> None:
    key = key_for(cx, name)
    cx.write(key, value)
    if key[0].kind == "class":
        cx.add_name(key[0], name)
    elif cx.read(known := (cx.frame.scope, cells.paths(name))) is not None:
        cx.write(known, None)


def redirect(cx: Interpreter, name: str, *, to_module: bool) -> None:
    frame = cx.frame.parent
    nearest = None
    while frame is not None and frame.parent is not None:
        if not to_module and frame.kind == "function":
            nearest = nearest or frame
            if cx.read((frame, name)) is not None:
                break
        frame = frame.parent
    if frame is not None and frame.parent is None and not to_module:
        frame = nearest
    if frame is not None and frame.home is not None:
        cx.write((cx.frame, cells.redirected(name)), frame)
