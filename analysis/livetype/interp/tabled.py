"""What the flow graph's tables tell a run of one body. Any other run hears only of `shared_field`."""

from __future__ import annotations

import enum
from typing import NamedTuple

from livetype.interp import cells, heap
from livetype.interp.interpreter import Interpreter
from livetype.types.frames import module_frame
from livetype.values.joins import join
from livetype.values.kinds import NEVER, Function, Instance, Unknown, Value, is_none, options

# With a library's class and an attribute, it names a cell of the whole project. With None, that lists them.
SHARED = "stored on any"


class Depth(enum.Enum):
    """What is run besides the one body."""

    BODY = "nothing, and no library is asked"
    CALLS = "the calls whose result depends on more than the tables know"
    GAPS = "the same, and a row that may lack a class says so"
    METHODS = "also the functions that set up `self` and the globals, since the tables know no sizes"


class Result(NamedTuple):
    value: Value
    is_whole: bool  # Running the function would tell no more.


def depth(cx: Interpreter) -> Depth | None:
    return None if cx.frame.in_library else cx.read((cx.home, cells.TABLES))


def are_read(cx: Interpreter) -> bool:
    return depth(cx) is not None


def parameter(cx: Interpreter, function: Function, name: str) -> Value | None:
    is_read = not function.frame.in_library and are_read(cx)
    return cx.read((cx.home, cells.known("parameter", function.node, name))) if is_read else None


def result(cx: Interpreter, function: Function) -> Result | None:
    is_read = not function.frame.in_library and are_read(cx)
    return cx.read((cx.home, cells.known("result", function.node))) if is_read else None


def field(cx: Interpreter, owner: Value, name: str) -> Value | None:
    instances = [
        each for each in options(owner) if isinstance(each, Instance) and each.cls.module != "builtins"
    ]
    if not instances or not are_read(cx):
        return None
    found = [
        value for each in instances if (value := cx.read((cx.home, cells.known("field", each.cls, name))))
    ]
    return join(found) if found else None


def shared_field(cx: Interpreter, label: str, name: str) -> Value | None:
    """What the project stores on any object of a library's class. None if no store is known."""
    return None if cx.home.in_library else cx.read((module_frame(cx.world.nowhere), (SHARED, label, name)))


def shared_names(cx: Interpreter, label: str) -> tuple[str, ...]:
    return (
        () if cx.home.in_library else cx.read((module_frame(cx.world.nowhere), (SHARED, label, None))) or ()
    )


def says_little(cx: Interpreter, value: Value) -> bool:
    """It is unknown, None, or a container of nothing that is known."""

    def is_blank(option: Value) -> bool:
        if (
            isinstance(option, Instance)
            and option.cls.module == "typing"
            and option.cls.name.startswith("Iter")
        ):
            return all(isinstance(each, Unknown) for each in option.args)
        if isinstance(option, Instance) and option.args and option.cls.module in ("builtins", "collections"):
            return all(isinstance(each, Unknown) for each in options(option.args[-1]))
        return isinstance(option, Unknown) or is_none(option)

    return value is not NEVER and all(map(is_blank, options(heap.current(cx, value))))
