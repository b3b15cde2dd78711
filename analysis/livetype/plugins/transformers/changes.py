"""Whether the code that reads a member of a model or a config may go on to change it."""

from __future__ import annotations

import itertools

import gast

from livetype.interp.interpreter import Interpreter
from livetype.syntax.paths import ancestors
from livetype.values.kinds import Instance, options

# Methods that replace parts, hand them out, or alter what they give.
_REWIRING = (
    "set_", "add_", "register_", "resize_", "prune_", "load_adapter", "get_submodule", "get_encoder",
    "get_decoder", "get_input_", "get_output_", "apply", "modules", "named_modules", "children",
    "named_children", "append", "extend", "insert", "pop", "update", "clear", "setdefault", "__",
)  # fmt: skip
_HARMLESS_STORES = ("requires_grad", "grad", "training", "p")
_PLAIN_VALUES = ("in_features", "out_features", "shape", "device", "dtype", "training", "name_or_path")


def may_follow(cx: Interpreter, owner: Instance, name: str, *, holds_layers: bool = True) -> bool:
    """`owner.name` is being read. Without `holds_layers` it is a container of plain values."""
    if name in _PLAIN_VALUES:
        return False
    places = (
        ancestors(node)
        for node, value in cx.recorder.trace.facts.items()
        if isinstance(node, gast.expr)
        and any(getattr(each, "address", None) is owner.address for each in options(value))
    )
    reads = [path[1:] for path in places if getattr(path[1], "attr", None) == name]
    if not reads:  # By `getattr`.
        return isinstance(cx.node, gast.Call) and getattr(cx.node.func, "id", None) == "getattr"
    return any(_may_change(each, holds_layers) for each in reads)


def _may_change(path: list[gast.AST], holds_layers: bool) -> bool:
    for node, parent in itertools.pairwise(path):
        name = getattr(node, "attr", "")
        if not isinstance(getattr(node, "ctx", None), gast.Load):
            return name not in _HARMLESS_STORES
        if isinstance(parent, gast.Call) and parent.func is node:
            return name.startswith(_REWIRING)
        if name in _PLAIN_VALUES or (isinstance(node, gast.Subscript) and not holds_layers):
            return False
        if not isinstance(parent, gast.Attribute | gast.Subscript) or parent.value is not node:
            break
    return True  # It is kept or passed on.
