"""What `with`, `await`, `async for` and `yield from` give."""

from __future__ import annotations

from livetype.interp import cells, heap, laziness
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rehearsal
from livetype.types import classes, generics
from livetype.values import recipes
from livetype.values.joins import join
from livetype.values.kinds import NEVER, UNKNOWN, Class, Instance, Value, fact_of, options


def enter(cx: Interpreter, manager: Value, *, is_async: bool = False) -> Value:
    entered = join(_enter(cx, each, is_async) for each in options(heap.current(cx, manager)))
    return UNKNOWN if entered is NEVER else entered


def _enter(cx: Interpreter, manager: Value, is_async: bool) -> Value:
    def by_method() -> Value:
        return cx.special(manager, "__aenter__" if is_async else "__enter__") or UNKNOWN

    if is_async:
        return awaited(cx, by_method())
    if fact_of(manager):
        return rehearsal.derive(cx, manager, recipes.entered, by_method) or UNKNOWN
    return by_method()


def acts_on_leaving(cx: Interpreter, manager: Value, *, is_async: bool) -> bool:
    if not isinstance(manager, Instance) or manager.address is None:
        return False
    if not manager.cls.in_workspace:
        return heap.field(cx, manager, cells.AFTER_BLOCK) is not None
    return classes.users_member(cx, manager.cls, "__aexit__" if is_async else "__exit__") is not None


def leave(cx: Interpreter, manager: Value, *, is_async: bool = False) -> None:
    """For what a user's manager does to itself when its block ends."""
    name = "__aexit__" if is_async else "__exit__"
    if not isinstance(manager, Instance) or not acts_on_leaving(cx, manager, is_async=is_async):
        return
    if isinstance(rest := heap.field(cx, manager, cells.AFTER_BLOCK), laziness.Remainder):
        laziness.finish(cx, rest)
    else:
        cx.special(manager, name, *exit_arguments(cx))


def exit_arguments(cx: Interpreter) -> list[Value]:
    error = cx.builtin("BaseException")
    passed = (Class(error.cls), error, cx.standard("types", "TracebackType"))
    return [join((each, cx.none)) for each in passed]


def _last_argument(cx: Interpreter, value: Value, base: str) -> Value | None:
    if not isinstance(value, Instance):
        return None
    args = generics.arguments_as(cx, value, cx.class_named("typing", base))
    return args[-1] if args else None


def awaited(cx: Interpreter, awaitable: Value) -> Value:
    def one(value: Value) -> Value:
        stated = _last_argument(cx, value, "Awaitable")
        return stated or generator_result(cx, cx.special(value, "__await__") or UNKNOWN)

    return join(one(each) for each in options(awaitable))


def generator_result(cx: Interpreter, generator: Value) -> Value:
    return join(_last_argument(cx, each, "Generator") or UNKNOWN for each in options(generator))


def sent_type(cx: Interpreter, generator: Value) -> Value:
    if isinstance(generator, Instance) and generator.cls.name in ("Generator", "AsyncGenerator"):
        return (*generator.args, UNKNOWN, UNKNOWN)[1]
    return UNKNOWN


def async_element(cx: Interpreter, iterable: Value) -> Value:
    def one(value: Value) -> Value:
        iterator = cx.special(value, "__aiter__") or UNKNOWN
        stated = _last_argument(cx, iterator, "AsyncIterator")
        return stated or awaited(cx, cx.special(iterator, "__anext__") or UNKNOWN)

    return join(one(each) for each in options(iterable))
