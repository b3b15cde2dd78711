"""TensorFlow: what `tf.function` passes to a function with an `input_signature`."""

from __future__ import annotations

from dataclasses import replace

from livetype.interp import heap
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.plugins import compilers, directives, keras
from livetype.plugins.registry import model
from livetype.types import arguments, declared
from livetype.types.arguments import Arguments, Formal
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import UNKNOWN, Function, Instance, Value, int_of, text_of


class TensorFlow(Plugin):
    computes = True
    networks = ("tensorflow:Module",)
    convolutions = ("Conv",)
    tensor_library = "tensorflow"
    transforms = ("custom_gradient",)
    dtype_switches = (
        "enable_numpy_behavior",
        "experimental_enable_numpy_behavior",
        *keras.Keras.dtype_switches,
    )

    def call(self, cx: Interpreter, callee: Instance | Function, passed: Arguments) -> Value | None:
        """With an input signature, the body sees the specs, and the caller gets the sizes that it passed."""
        if not isinstance(callee, Function) or not (specs := _input_signature(cx, callee)):
            return None
        receivers = passed.positional[: declared.has_receiver(callee)]
        traced = cx.call(callee, replace(passed, positional=(*receivers, *specs), keywords=()))
        result: Value | None = cx.recorder.run(None, None, lambda: cx.probe(callee, passed)).result
        return result or traced

    def parameter(self, cx: Interpreter, function: Function, formal: Formal) -> Value | None:
        formals = arguments.formals(function.node)[declared.has_receiver(function) :]
        return dict(zip(formals, _input_signature(cx, function), strict=False)).get(formal)


PLUGIN = TensorFlow()


model("tensorflow:function")(compilers.compiled)
model("tensorflow:set_element_type")(directives.set_element_type)


def _input_signature(cx: Interpreter, function: Function) -> list[Value]:
    """A tensor for each `TensorSpec` that the function's decorator lists."""
    for decorator in getattr(function.node, "decorator_list", ()):
        for keyword in getattr(decorator, "keywords", ()):
            if keyword.arg == "input_signature" and not function.frame.in_library:
                with cx.inside(function.frame):
                    specs = heap.items_of(cx, cx.evaluate(keyword.value)) or ()
                return [_from_spec(cx, each) for each in specs]
    return []


def _from_spec(cx: Interpreter, spec: Value) -> Value:
    sizes = heap.items_of(cx, cx.method(cx.member(spec, "shape"), "as_list"))
    dtype = text_of(cx.member(cx.member(spec, "dtype"), "name"))
    if not isinstance(spec, Instance) or spec.cls.name != "TensorSpec" or dtype is None:
        return UNKNOWN
    answer = observation.ask(
        cx, recipes.tensor("tensorflow", dtype, None if sizes is None else map(int_of, sizes))
    )
    return observation.value_of(cx, answer) if isinstance(answer, Fact) else UNKNOWN
