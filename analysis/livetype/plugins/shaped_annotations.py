"""Shapes that the user declares: jaxtyping annotations, and `tf.function`'s `input_signature`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import gast

from livetype.interp import calls, expressions, heap, members, names
from livetype.interp.interpreter import Interpreter
from livetype.interp.rehearse import observation
from livetype.types import declared, type_expressions
from livetype.types.arguments import Arguments
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.kinds import UNKNOWN, Function, Imported, Instance, Made, Module, Value, int_of, text_of
from livetype.values.recipes import Dim

_LIBRARIES = {"torch": "torch", "numpy": "numpy", "jax": "jax", "jaxlib": "jax", "tensorflow": "tensorflow"}


def _jaxtyping_name(cx: Interpreter, node: gast.expr) -> str | None:
    root = node.value if isinstance(node, gast.Attribute) else node
    found = names.locate(cx, root.id) if isinstance(root, gast.Name) else None
    value = found[1] if found else None
    module = value.module if isinstance(value, Imported) else value
    if not isinstance(module, Module) or module.name != "jaxtyping":
        return None
    if isinstance(node, gast.Attribute):
        return node.attr
    return value.name if isinstance(value, Imported) else None


def read(cx: Interpreter, node: gast.Subscript, listed: Sequence[gast.expr]) -> Value | None:
    """`Float[Tensor, "batch 10"]`."""
    spelling = listed[-1].value if len(listed) == 2 and isinstance(listed[-1], gast.Constant) else None
    name = _jaxtyping_name(cx, node.value) if isinstance(spelling, str) else None
    if name is None or not isinstance(spelling, str):
        return None
    array = type_expressions.evaluate(cx, listed[0])
    if not isinstance(array, Instance) or array.cls.package not in _LIBRARIES:
        return array
    dtype = name.lower() if name[-1].isdigit() or name == "Bool" else None
    return Instance(
        array.cls, (), Made(recipes.tensor(_LIBRARIES[array.cls.package], dtype, _dims(spelling)))
    )


def _dims(spelling: str) -> list[Dim] | None:
    dims: list[Dim] = []
    for position, word in enumerate(each.rpartition("=")[2] for each in spelling.split()):
        if word.startswith(("...", "*", "#*")):
            if position:
                return None
            dims.append(recipes.ANY_LEADING_SIZES)
        elif word.isdecimal():
            dims.append(int(word))
        else:
            dims.append(word if word.isidentifier() and not word.startswith("_") else None)
    return dims


def input_signature(cx: Interpreter, function: Function) -> list[Value]:
    """A tensor for each `TensorSpec` that the function's decorator lists."""
    for decorator in getattr(function.node, "decorator_list", ()):
        for keyword in getattr(decorator, "keywords", ()):
            if keyword.arg == "input_signature" and not function.frame.in_library:
                with cx.inside(function.frame):
                    specs = heap.items_of(cx, expressions.evaluate(cx, keyword.value)) or ()
                return [_from_spec(cx, each) for each in specs]
    return []


def _from_spec(cx: Interpreter, spec: Value) -> Value:
    sizes = heap.items_of(cx, calls.method(cx, members.get(cx, spec, "shape"), "as_list"))
    dtype = text_of(members.get(cx, members.get(cx, spec, "dtype"), "name"))
    if not isinstance(spec, Instance) or spec.cls.name != "TensorSpec" or dtype is None:
        return UNKNOWN
    answer = observation.ask(
        cx, recipes.tensor("tensorflow", dtype, None if sizes is None else map(int_of, sizes))
    )
    return observation.value_of(cx, answer) if isinstance(answer, Fact) else UNKNOWN


def call_with_signature(cx: Interpreter, target: Value, passed: Arguments) -> Value:
    """With an input signature, the body sees the specs, while the caller gets the sizes that it passed."""
    specs = input_signature(cx, target) if isinstance(target, Function) else []
    if not specs or not isinstance(target, Function):
        return calls.call(cx, target, passed)
    skipped = int(declared.has_receiver(target))
    traced = calls.call(
        cx, target, replace(passed, positional=(*passed.positional[:skipped], *specs), keywords=())
    )
    result: Value = cx.recorder.run(None, None, lambda: calls.probe(cx, target, passed)).result
    return result or traced
