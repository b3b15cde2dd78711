"""Looking names up through the scopes, and binding them."""

from __future__ import annotations

from livetype.interp import calls, cells, imports, wrappers
from livetype.interp.interpreter import Interpreter, module_frame, source_of_frame
from livetype.types.arguments import Arguments
from livetype.values.kinds import Address, Frame, Imported, Union, Unknown, Value, Why

UNDEFINED = Unknown(Why.UNDEFINED)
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
        return imports.through_stars(cx, frame, name)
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
        return imports.force(cx, value) if isinstance(value, Imported | Union) else value
    if name in _IMPLICIT_STRINGS:
        return cx.builtin("str")
    if name == "reveal_type":  # Type checkers know it without an import.
        return wrappers.native(_first_argument)
    return cx.world.given(cx, name) or cx.world.library.builtin(name) or UNDEFINED


def _first_argument(cx: Interpreter, passed: Arguments) -> Value:
    return passed.get(0) or UNDEFINED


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
        add_name(cx, key[0], name)
    elif cx.read(known := (cx.frame.scope, cells.paths(name))) is not None:
        cx.write(known, None)


def add_name(cx: Interpreter, owner: Frame | Address, name: str, cell: str = cells.NAMES) -> None:
    listed = cx.read((owner, cell)) or ()
    if name not in listed:
        cx.write((owner, cell), (*listed, name))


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


def call_hook(cx: Interpreter, hook: Value, name: str) -> Value | None:
    """The answer of a `__getattr__`, or None if it raises."""
    return calls.probe(cx, hook, Arguments((cx.constant(name),)))
