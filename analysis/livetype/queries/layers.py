"""What hover says of a model: its layers as a short table, and what they need of its input."""

from __future__ import annotations

import gast

from livetype.algebra import configured, fresh
from livetype.engine.traces import Trace, descendants
from livetype.interp import heap, members
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import clashes, equations
from livetype.interp.stepping import Call
from livetype.plugins import networks
from livetype.program.contexts import Contexts
from livetype.syntax.paths import FunctionNode
from livetype.values import shapes
from livetype.values.kinds import Bound, Class, Function, Instance, Value, options, tensor_of

MOST_ROWS = 12  # More would push the docstring out of sight.


def table(contexts: Contexts, cx: Interpreter, model: Value) -> tuple[str, ...]:
    """For a user's model, or its class: its layers, as it calls them. For an input: their needs."""
    if tensor := tensor_of(model):
        return equations.conditions_on(cx, tensor)
    instance = Instance(model.cls) if isinstance(model, Class) else model
    if (
        not isinstance(instance, Instance)
        or not instance.cls.in_workspace
        or not clashes.is_layer(cx, instance)
    ):
        return ()
    method = members.call_method(cx, instance)
    if not isinstance(method, Bound) or not isinstance(method.function, Function):
        return ()
    node = method.function.node
    calls = [(context, call) for context in contexts.of(node) for call in context.calls]
    own = [each for each in calls if _receiver(each[1]) is instance.address]
    # The calls of another model that the program builds say nothing of this one.
    usable = own or [each for each in calls if each[0].is_declared or instance.address is None]
    if not usable:
        return ()
    context, call = usable[0]
    return _aligned(_rows(context.state.interpreter(), node, call))


def _receiver(call: Trace) -> object:
    values = call.key.values if isinstance(call.key, Call) else ()
    return getattr(values[0], "address", None) or call if values else call


def _rows(cx: Interpreter, function: FunctionNode, call: Trace) -> list[tuple[str, ...]]:
    rows = {}
    for trace in descendants([call]):
        for node, result in trace.facts.items() if trace.subject is function else ():
            layer = trace.facts.get(node.func) if isinstance(node, gast.Call) else None
            if isinstance(node, gast.Call) and isinstance(layer, Instance) and clashes.is_layer(cx, layer):
                first = (heap.items_of(cx, result) or options(result) or [result])[0]
                state = heap.current(cx, layer)
                count = networks.parameter_formula(cx, state) if isinstance(state, Instance) else None
                count = configured.evaluated(count)
                size = "" if not count else f"{count:,}" if isinstance(count, int) else fresh.spelt(count)
                name = clashes.name_of(node, layer)
                rows[name] = (
                    name,
                    layer.cls.name,
                    shapes.spelt(made) if (made := tensor_of(first)) else "",
                    size,
                )
    return list(rows.values())


def _aligned(rows: list[tuple[str, ...]]) -> tuple[str, ...]:
    if not rows:
        return ()
    shown = [("layer", "class", "output", "parameters"), *rows[:MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
    return (*lines, *([f"and {len(rows) - MOST_ROWS} more"] if len(rows) > MOST_ROWS else []))
