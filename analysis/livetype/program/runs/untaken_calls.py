"""The calls that a script's defaults leave out, as `evaluate(config)` is under `mode="train"`.

Making one anyway gives the code behind it the project's own sizes. Such a run proves no mistake.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

import gast

from livetype.engine.traces import Trace, descendants
from livetype.flow.tables import Place
from livetype.interp import statements, stepping
from livetype.interp.interpreter import Interpreter
from livetype.interp.stepping import Call
from livetype.program.states import State, noted
from livetype.program.tables.states import place_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import FunctionNode, ancestors, enclosing_function, top_chunk
from livetype.types.declarations import last_name


def forced(state: State, distances: Mapping[Place, int]) -> Iterator[State]:
    """A run for each such call that leads to one of these places."""
    names = {name.removesuffix(".__init__").rpartition(".")[2] for _, name in distances}
    for trace in state.roots if state.parent is None else ():
        for node in _left_out(trace, None, names):
            yield _at_top_level(state, node)
    for trace in descendants(state.roots):
        if isinstance(key := trace.key, Call) and place_of(key.function.node) in distances:
            for node in _left_out(trace, key.function.node, names):
                yield _in_function(state, node, key)


def _left_out(trace: Trace, function: FunctionNode | None, names: set[str]) -> Iterator[gast.Call]:
    for node in walk(trace.subject) if function or not trace.subject.defines else ():
        if isinstance(node, gast.Call) and last_name(node) in names:
            path = ancestors(node)
            is_a_choice = enclosing_function(path) is function and any(
                isinstance(each, gast.If | gast.Match) for each in path
            )
            if is_a_choice and noted(node, function, [trace]) is None:
                yield node


def _in_function(state: State, node: gast.Call, call: Call) -> State:
    def act(cx: Interpreter) -> None:
        cx.keeps_arguments = True
        stepping.enter(cx, call.function, call.values)

    return state.reaching(ancestors(node), state.interpreter, act, key=forced)


def _at_top_level(module: State, node: gast.Call) -> State:
    chunk = top_chunk(node)
    make = partial(module.interpreter_before, chunk)
    return module.reaching(ancestors(node), make, lambda cx: statements.run_chunk(cx, chunk))
