"""Keras: calling a layer builds it, and then reaches `call`."""

from __future__ import annotations

from dataclasses import replace

from livetype.interp import heap, hooks, members
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import rehearsal, sizes
from livetype.plugins import networks
from livetype.types import arguments, classes
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.kinds import UNKNOWN, Bound, Class, Function, Instance, Value, tensor_of


class Keras(Plugin):
    computes = True
    networks = ("keras:Layer", "keras:Operation")
    convolutions = ("Conv",)
    tensor_library = "tensorflow"
    call_method = "call"
    set_up_methods = ("build",)
    dtype_switches = ("set_floatx", "mixed_precision", "set_global_policy", "set_dtype_policy")

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        if not isinstance(callee, Instance) or not callee.cls.in_workspace:
            return None
        is_layer = networks.framework(cx, callee) == "keras" and not classes.users_member(
            cx, callee.cls, "__call__"
        )
        return _call_layer(cx, callee, passed) if is_layer else None

    def is_distinct(self, callee: Value) -> bool:
        """Each input and each layer is a node of a graph."""
        return isinstance(callee, Class) or hooks.model_name(callee) == "keras:Input"


PLUGIN = Keras()


def _shape(cx: Interpreter, value: Value) -> Value:
    if (items := heap.items_of(cx, value)) is not None:
        return heap.new_list(cx, [_shape(cx, each) for each in items])
    tensor = tensor_of(value)
    if tensor is None or tensor.dims is None or recipes.ANY_LEADING_SIZES in tensor.dims:
        return cx.builtin("tuple", cx.builtin("int"))
    return heap.new_tuple(cx, [sizes.size_value(cx, each) for each in tensor.dims])


def _call_layer(cx: Interpreter, layer: Instance, passed: Arguments) -> Value:
    inputs, method = passed.get(0) or UNKNOWN, members.own_method(cx, layer, "call")
    networks.prepare(cx, layer, "build", Arguments((_shape(cx, inputs),)))

    def directly() -> Value:
        function = method.function if isinstance(method, Bound) else None
        taken = (
            {each.name for each in arguments.formals(function.node)}
            if isinstance(function, Function)
            else set()
        )
        keywords = tuple(pair for pair in passed.keywords if pair[0] != "training" or "training" in taken)
        return cx.call(method or UNKNOWN, replace(passed, keywords=keywords))

    # A symbolic input must come back symbolic, and joined to its graph, which only Keras can do.
    is_symbolic = any(
        isinstance(each, Instance) and each.cls.name == "KerasTensor"
        for each in heap.items_of(cx, inputs) or [inputs]
    )
    return rehearsal.call(cx, layer, passed, directly) if is_symbolic or method is None else directly()
