"""What `with`, `await`, `async for` and `yield from` give."""

from __future__ import annotations

from livetype.infer import calls, generics, heap, rehearsal
from livetype.infer.interpreter import Interpreter
from livetype.values import recipes
from livetype.values.joins import join
from livetype.values.kinds import NEVER, UNKNOWN, Instance, Value, fact_of, options


def enter(cx: Interpreter, manager: Value, *, is_async: bool = False) -> Value:
    def one(state: Value) -> Value:
        if is_async:
            return awaited(cx, calls.special(cx, state, "__aenter__") or UNKNOWN)

        def declared() -> Value:
            return calls.special(cx, state, "__enter__") or UNKNOWN

        return (
            (rehearsal.derive(cx, state, recipes.entered, declared) or UNKNOWN)
            if fact_of(state)
            else declared()
        )

    entered = join(one(each) for each in options(heap.current(cx, manager)))
    return UNKNOWN if entered is NEVER else entered


def _last_argument(cx: Interpreter, value: Value, base: str) -> Value | None:
    args = (
        generics.arguments_as(cx, value, cx.class_named("typing", base))
        if isinstance(value, Instance)
        else None
    )
    return args[-1] if args else None


def awaited(cx: Interpreter, awaitable: Value) -> Value:
    def one(value: Value) -> Value:
        return _last_argument(cx, value, "Awaitable") or generator_result(
            cx, calls.special(cx, value, "__await__") or UNKNOWN
        )

    return join(one(each) for each in options(awaitable))


def generator_result(cx: Interpreter, generator: Value) -> Value:
    return join(_last_argument(cx, each, "Generator") or UNKNOWN for each in options(generator))


def sent_type(cx: Interpreter, generator: Value) -> Value:
    if isinstance(generator, Instance) and generator.cls.name in ("Generator", "AsyncGenerator"):
        return (*generator.args, UNKNOWN, UNKNOWN)[1]
    return UNKNOWN


def async_element(cx: Interpreter, iterable: Value) -> Value:
    def one(value: Value) -> Value:
        iterator = calls.special(cx, value, "__aiter__") or UNKNOWN
        return _last_argument(cx, iterator, "AsyncIterator") or awaited(
            cx, calls.special(cx, iterator, "__anext__") or UNKNOWN
        )

    return join(one(each) for each in options(iterable))
