"""Step into a library function that declares no result. Where it can be, the answer is kept for good."""

from __future__ import annotations

from dataclasses import replace

from livetype.interp import budgets, heap, stepping
from livetype.interp.interpreter import Interpreter
from livetype.types import classes, generics
from livetype.types.arguments import Arguments
from livetype.values.joins import widen
from livetype.values.kinds import (
    NEVER,
    UNKNOWN,
    Bound,
    Class,
    Function,
    Instance,
    Modelled,
    TypeVar,
    Unknown,
    Value,
    Why,
    const_of,
)

# Library source is read only for a class that it plainly returns; beyond this, docstrings guide better.
MAX_STEPS = 500
MAX_DEPTH = 4
STEPS_WHEN_KEPT = 10


def call(cx: Interpreter, function: Function, passed: Arguments) -> Value:
    recorder = cx.recorder
    is_unwanted = cx.world.deadline.only_mistakes or budgets.is_dropped(cx, function)
    if is_unwanted and not any(isinstance(each, Function | Bound) for each in passed.values()):
        for value in passed.values():
            heap.forget_contents(cx, value)
        return UNKNOWN
    if cx.frame.in_library and (cx.frame.kind != "module" or not cx.home.in_library):
        return stepping.call(cx, function, passed) if recorder.has_room() else stepping.OUT_OF_BUDGET
    if recorder.trace.pending:
        return Unknown(Why.PENDING)
    kept = _kept(cx, function, passed)
    return _step(cx, function, passed) if kept is None else kept


def _step(cx: Interpreter, function: Function, passed: Arguments) -> Value:
    recorder = cx.recorder
    if not recorder.has_room():
        return stepping.OUT_OF_BUDGET
    saved = recorder.max_steps, recorder.max_depth, recorder.trace.reusable
    recorder.max_steps = min(saved[0], recorder.steps + MAX_STEPS)
    recorder.max_depth = min(saved[1], recorder.depth + MAX_DEPTH)
    try:
        result = stepping.call(cx, function, passed)
    finally:
        # These limits are the same on every run, so the caller's trace stays fit for reuse.
        recorder.max_steps, recorder.max_depth, recorder.trace.reusable = saved
    return UNKNOWN if result is NEVER else result


def _kept(cx: Interpreter, function: Function, passed: Arguments) -> Value | None:
    """None if the call concerns something that only the user's run has, such as a callback."""
    originals: generics.Solution = {}
    stand_ins = [_stand_in(cx, each, originals) for each in passed.values()]
    plain = replace(passed.with_values(stand_ins), star=passed.star and UNKNOWN)
    plain = replace(plain, double_star=passed.double_star and UNKNOWN)
    if any(map(_belongs_to_a_run, (function, *stand_ins))):
        return None

    def compute() -> Value | None:
        scratch = cx.world.scratch(function.frame)
        result = heap.detach(scratch, _step(scratch, function, plain))
        return None if _belongs_to_a_run(result) else result

    cx.recorder.steps += STEPS_WHEN_KEPT
    cyclic: Value | None = UNKNOWN
    result = cx.world.library.cached(("call", function, plain), compute, cyclic)
    if result is None:
        return None
    for value in passed.values():
        heap.forget_contents(cx, value)
    return generics.substitute(result, originals)


def _stand_in(cx: Interpreter, value: Value, originals: generics.Solution) -> Value:
    """Little more than its class, so that many calls share an answer."""
    if isinstance(value, Instance) and value.cls.in_workspace:
        base = next(each for each in classes.layout(cx, value.cls).mro if not each.in_workspace)
        variable = TypeVar(f"argument {len(originals)}", None, "TypeVar", Instance(base))
        originals[variable] = value
        return variable
    is_switch = (constant := const_of(value)) and constant.kind in (bool, str)
    return value if is_switch else widen(heap.detach(cx, value))


def _belongs_to_a_run(value: Value) -> bool:
    for each in generics.parts_of(value):
        frame = each.cls.frame if isinstance(each, Instance | Class) else getattr(each, "frame", None)
        if isinstance(each, Bound | Modelled) or (frame is not None and frame.home is not None):
            return True
    return False
