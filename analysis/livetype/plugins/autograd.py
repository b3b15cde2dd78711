"""The parts of PyTorch that call back into the user's code: custom functions, and checkpoints."""

from __future__ import annotations

from livetype.interp import construction, heap, hooks, iteration
from livetype.interp.interpreter import Interpreter
from livetype.plugins.registry import model
from livetype.types import classes
from livetype.types.arguments import Arguments
from livetype.values.kinds import UNKNOWN, Class, Instance, Value

_FUNCTION = "torch:Function"
_OWN_KEYWORDS = (
    "use_reentrant", "context_fn", "determinism_check", "debug", "early_stop", "preserve_rng_state",
)  # fmt: skip


def attribute(cx: Interpreter, owner: Instance | Class, name: str) -> Value | None:
    """Of a subclass of `autograd.Function`. An instance of it stands for the context."""
    if name not in ("apply", "save_for_backward") or not owner.cls.in_workspace:
        return None
    if not classes.derives_from(cx, owner.cls, _FUNCTION):
        return None
    if name == "apply":
        return hooks.native(_apply, Class(owner.cls))
    return hooks.native(_save, owner) if isinstance(owner, Instance) else None


def _apply(cx: Interpreter, function: Class, passed: Arguments) -> Value:
    """`forward` gets a context first, unless it leaves that to `setup_context`."""
    if classes.users_member(cx, function.cls, "setup_context") is None:
        passed = passed.with_first(construction.allocate(cx, function))
    return cx.call(cx.member(function, "forward"), passed)


def _save(cx: Interpreter, context: Instance, passed: Arguments) -> Value:
    if passed.is_exact:
        heap.set_field(cx, context, "saved_tensors", heap.new_tuple(cx, passed.positional))
    return cx.none


@model("torch:checkpoint")
def _checkpoint(cx: Interpreter, callee: Value, passed: Arguments) -> Value | None:
    if not passed.positional:
        return None
    keywords = tuple(pair for pair in passed.keywords if pair[0] not in _OWN_KEYWORDS)
    return cx.call(passed.positional[0], Arguments(passed.positional[1:], keywords, passed.star))


@model("torch:checkpoint_sequential")
def _checkpoint_sequential(cx: Interpreter, callee: Value, passed: Arguments) -> Value:
    layers, value = passed.get(0, "functions") or UNKNOWN, passed.get(2, "input") or UNKNOWN
    items, node = iteration.exact_items(cx, layers), cx.node
    for layer in [layers] if items is None else items:
        cx.node = node
        value = cx.call(layer, Arguments((value,)))
    return value
