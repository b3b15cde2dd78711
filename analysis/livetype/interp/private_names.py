"""`self.__name` means the member of the class whose code says so, whatever its subclasses define."""

from __future__ import annotations

from livetype.interp import cells, heap, members
from livetype.interp.interpreter import Interpreter
from livetype.types import classes
from livetype.values.kinds import Class, ClassInfo, Frame, Instance, Value


def _writer(cx: Interpreter, owner: Value, name: str) -> ClassInfo | None:
    """The class whose code is running, if the name is private and the owner is of that class."""
    if not name.startswith("__") or name.endswith("__") or not isinstance(owner, Instance | Class):
        return None
    frame: Frame | None = cx.frame
    while frame is not None and frame.kind != "class":
        frame = frame.parent
    cls = cx.class_of_frame(frame) if frame else None
    return cls if cls and classes.is_subclass(cx, owner.cls, cls) else None


def _is_shared(cx: Interpreter, cls: ClassInfo, name: str) -> bool:
    """Whether several classes have a field that is spelt so. A lone one is kept under its plain name."""
    owners = (each for each in classes.layout(cx, cls).mro if each.in_workspace)
    return (
        sum(
            bool(cx.read((each.frame, cells.assigners(name))) or cx.own_member(each, name)) for each in owners
        )
        > 1
    )


def _from_outside(cx: Interpreter, owner: Value, name: str) -> str:
    """`_Class__name` is the class's own `__name`."""
    if "__" not in name[1:] or name.endswith("__") or not isinstance(owner, Instance | Class):
        return name
    for cls in classes.layout(cx, owner.cls).mro:
        plain = name.removeprefix(f"_{cls.name.lstrip('_')}")
        if cls.in_workspace and plain != name and plain.startswith("__"):
            return name if _is_shared(cx, owner.cls, plain) else plain
    return name


def stored_as(cx: Interpreter, owner: Value, name: str) -> str:
    if not name.startswith("_"):
        return name
    cls = _writer(cx, owner, name)
    if cls is None:
        return _from_outside(cx, owner, name)
    is_shared = isinstance(owner, Instance) and _is_shared(cx, owner.cls, name)
    return f"_{cls.name.lstrip('_')}{name}" if is_shared else name


def load(cx: Interpreter, owner: Value, name: str) -> Value | None:
    if not name.startswith("_") or not isinstance(owner, Instance | Class):
        return None
    cls = _writer(cx, owner, name)
    if cls is None:
        plain = _from_outside(cx, owner, name)
        return None if plain == name else cx.find_member(owner, plain)
    if isinstance(owner, Instance) and (held := heap.field(cx, owner, stored_as(cx, owner, name))):
        return held if _is_shared(cx, owner.cls, name) else None
    own, nearest = cx.own_member(cls, name), classes.lookup(cx, owner.cls, name)
    return members.bind(cx, own, owner) if own and nearest and nearest.owner is not cls else None
