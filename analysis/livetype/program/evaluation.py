"""Evaluate one function under one context, for the sake of one node in it: the focus.

A focus is given as its path: the node, then its ancestors.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import gast

from livetype.engine.traces import Trace
from livetype.flow.tables import FlowTables
from livetype.interp import budgets, cells, heap, statements, stepping
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.interp.tabled import Depth
from livetype.program import slices
from livetype.program.runs.entry_points import resume
from livetype.program.runs.module_runs import ModuleRun
from livetype.program.stated import declared_contexts
from livetype.program.states import LeftState, State, noted
from livetype.program.tables.states import TabledState
from livetype.syntax.chunks import Chunk
from livetype.syntax.paths import FunctionNode, NamedFunction, top_chunk
from livetype.types import arguments, classes, generics
from livetype.types.arguments import Formal
from livetype.values.joins import join
from livetype.values.kinds import (
    UNKNOWN,
    Class,
    Frame,
    Function,
    Instance,
    TypeVar,
    Unknown,
    Value,
    is_none,
    is_uncertain,
    options,
)

STEPS_FOR_A_SLICE = 1_000  # For the calls on the way to its focus. It is some milliseconds' worth.


class Context(NamedTuple):
    """The calls of one function in one run. Each call's key holds `self` and the arguments."""

    state: State  # As that run left it.
    calls: list[Trace]
    site: gast.AST | None = None  # The call in the entry point's file that led there.
    is_declared: bool = False  # No caller gave the arguments.
    is_guessed: bool = False  # Its gaps were filled by guesses.


class Evaluated(NamedTuple):
    value: Value
    state: State  # It holds the value's mutable parts.
    context: Context | None = None


def telling(found: Iterable[Evaluated]) -> list[Evaluated]:
    return [each for each in found if not says_nothing(each.value)]


def is_definite(found: Evaluated) -> bool:
    """Whether following calls could hardly add to it. A library may know more of its own objects."""
    skipped = (passed for trace in found.state.cut_short for _, passed in trace.skipped)
    if any(getattr(each, "address", None) for passed in skipped for each in passed.values()):
        return False  # The callee may have added to it.
    cx = found.state.interpreter()
    value = heap.detach(cx, found.value)
    parts = [each for each in generics.parts_of(value) if not is_none(each)]
    is_open = any(
        isinstance(each, Unknown | TypeVar) or (isinstance(each, Instance) and _says_too_little(cx, each))
        for each in parts
    )
    return not is_open and not says_nothing(value)


def _says_too_little(cx: Interpreter, value: Instance) -> bool:
    is_for_worker = classes.is_third_party(value.cls) and not cx.plugins.named(value.cls.package).computes
    return is_for_worker or is_uncertain(value) or value.cls.is_builtin("object")


def says_nothing(value: Value) -> bool:
    return all(
        isinstance(each, Unknown) or (isinstance(each, Instance) and each.cls.name in ("object", "NoneType"))
        for each in options(value)
    )


def evaluate(
    function: FunctionNode, context: Context, focus: Sequence[gast.AST], *, must_reach: bool = False
) -> Evaluated | None:
    """With `must_reach`, it goes into the branch that holds the focus, even if this context never would."""
    state, node = context.state, focus[0]
    value = noted(node, function, context.calls)
    key = context.calls[0].key if context.calls else None
    if not isinstance(key, Call):
        return None
    if value is not None and stepping.OUT_OF_BUDGET in options(value):  # Its caller left it too few steps.
        again = resume(state, key.function, key.values)
        if better := noted(node, function, again.calls(function)):
            value, state = better, again
    if value is None and must_reach:
        state = state.reaching(focus, state.interpreter, lambda cx: stepping.enter(cx, *key[:2]))
        value = noted(node, function, state.roots)
    return None if value is None else Evaluated(value, state, context)


def at_top_level(module: State, focus: Sequence[gast.AST]) -> list[Evaluated]:
    run, node, state = module.run, focus[0], module
    chunk = top_chunk(node)
    value = noted(node, None, [run.timeline.traces[chunk]])
    if value is None:
        make = partial(module.interpreter_before, chunk)
        state = module.reaching(focus, make, lambda cx: statements.run_chunk(cx, chunk))
        value = noted(node, None, state.roots)
    return [] if value is None else [Evaluated(value, state)]


def evaluate_slice(
    run: ModuleRun,
    context: Context | None,
    focus: Sequence[gast.AST],
    tables: FlowTables | None = None,
    *,
    guesses: bool = False,
    steps: int = STEPS_FOR_A_SLICE,
) -> Evaluated | None:
    """Only what leads to the focus runs. For a keystroke, the context is one from before the edit.

    With no context, the function is taken as it is declared. None unless the focus lies in a function's body.
    """
    path = [each for each in focus if not isinstance(each, Chunk)]
    functions = [each for each in path if isinstance(each, NamedFunction)]
    if not functions:
        return None
    end = path.index(functions[0 if context else -1]) + 1
    if not slices.is_plainly_inside(path[:end]):
        return None
    call = context.calls[0] if context else None
    state: State = LeftState(context.state if context else State(run), call)
    state = TabledState(state, tables, Depth.CALLS, guesses) if tables else state
    cx = state.interpreter()
    cut = slices.cut(path[:end])
    cx.target = dict.fromkeys(reversed(cut))
    cx.recorder.max_steps = steps
    cx.write((cx.home, cells.BUDGET), budgets.Budget.SLICED)
    cx.write((cx.home, cells.ORIGIN), "a slice")  # Counting on from the module's end would run it.
    outermost, *inner = [each for each in reversed(cut) if isinstance(each, NamedFunction)]
    earlier = call.key if call and isinstance(call.key, Call) else None
    frame = earlier.function.frame if earlier else frame_of(cx, path[end:])
    if frame is None:
        return None
    facts = _run(cx, Function(outermost, frame), earlier)
    for node in inner:
        function = facts.get(node.args)
        facts = _run(cx, function, None) if isinstance(function, Function) else {}
    value = facts.get(path[0])
    context = (context or Context(state, []))._replace(is_guessed=True) if guesses else context
    return None if value is None else Evaluated(value, state.extended(cx.store.since(0)), context)


def _run(cx: Interpreter, function: Function, earlier: Call | None) -> Mapping[gast.AST, Value]:
    """A parameter keeps its earlier value, unless it is new or its annotation has changed."""
    formals = arguments.formals(function.node)
    pairs = zip(arguments.formals(earlier.function.node), earlier.values, strict=True) if earlier else ()
    given = {_spelling(formal): value for formal, value in pairs}
    values = [given.get(_spelling(each)) for each in formals]
    if None in values:
        stated = declared_contexts.parameter_values(
            cx, function, declared_contexts.any_receiver(cx, function)
        )
        for index, (formal, value) in enumerate(zip(formals, stated, strict=True)):
            # A default is all that is known of such a parameter, and callers may pass something else.
            is_open = formal.default and not formal.annotation
            values[index] = values[index] or (join((value, UNKNOWN)) if is_open else value)
    stepping.enter(cx, function, tuple(each or UNKNOWN for each in values))
    runs = [each for each in cx.recorder.trace.children if each.subject is function.node]
    return runs[-1].facts if runs else {}


def _spelling(formal: Formal) -> str:
    node = formal.annotation
    return formal.name + (node.chunk.text[node.start : node.end] if node else "")


def frame_of(cx: Interpreter, holders: Sequence[gast.AST]) -> Frame | None:
    frame = cx.home
    for holder in reversed(holders):
        if isinstance(holder, gast.ClassDef):
            made = cx.read((frame, holder.name))
            made = made and cx.force(made)
            if not isinstance(made, Class) or made.cls.frame is None or made.cls.frame.parent is not frame:
                return None
            frame = made.cls.frame
    return frame
