"""jaxtyping: shapes that the user declares in annotations."""

from __future__ import annotations

from collections.abc import Sequence

import gast

from livetype.interp import names
from livetype.interp.hooks import Plugin
from livetype.interp.interpreter import Interpreter
from livetype.types import type_expressions
from livetype.values import recipes
from livetype.values.kinds import Imported, Instance, Made, Module, Value
from livetype.values.recipes import Dim

_LIBRARIES = {"torch": "torch", "numpy": "numpy", "jax": "jax", "jaxlib": "jax", "tensorflow": "tensorflow"}


class JaxTyping(Plugin):
    def annotation(self, cx: Interpreter, node: gast.Subscript, listed: Sequence[gast.expr]) -> Value | None:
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


PLUGIN = JaxTyping()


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
