"""Flax linen modules, which run only inside the `init` or `apply` of the outermost one."""

from __future__ import annotations

import sys
from typing import Any

import jax

from livetype.worker.tensors.adapter import Step, is_proxy
from livetype.worker.tensors.frameworks import Proceed, Rule, argument, rule_table, skip

# The keywords of `init` and `apply` that do not go on to the module's method.
_OWN_KEYWORDS = ("rngs", "variables", "method", "mutable", "capture_intermediates")


def is_linen(cls: type) -> bool:
    linen = sys.modules.get("flax.linen")
    return linen is not None and issubclass(cls, linen.Module)


def rule_for(step: Step) -> Rule | None:
    if step.op != "call" or not is_linen(type(step.receiver)):
        return None
    if is_proxy(step.receiver) and step.name in _SHELL_RULES:
        return _SHELL_RULES[step.name]
    if step.name == "__call__" or step.name in ("attend", "initialize_carry"):
        return _call_alone
    return None


def _call_alone(step: Step, proceed: Proceed) -> Any:
    """In the user's run this is inside a parent, which supplies the variables and the random streams."""
    step.changes_receiver = False
    key = jax.random.key(0)
    streams = {"params": key, getattr(step.receiver, "rng_collection", "dropout"): key}
    return step.receiver.init_with_output(streams, *step.args, method=step.name, **step.kwargs)[0]


def _run_shell(step: Step, proceed: Proceed) -> Any:
    """The user's method makes the variables, and the worker sees only what that method returns."""
    method = step.kwargs.get("method") or "__call__"
    kwargs = {name: value for name, value in step.kwargs.items() if name not in _OWN_KEYWORDS}
    if isinstance(method, str):
        output = getattr(step.receiver, method)(*step.args[1:], **kwargs)
    else:
        bound = getattr(method, "__self__", None) is not None or is_proxy(method)
        output = method(*([] if bound else [step.receiver]), *step.args[1:], **kwargs)
    step.changes_receiver = False
    if step.name == "apply" and not step.kwargs.get("mutable"):
        return output
    variables = Variables(params=Variables())
    return variables if step.name == "init" else (output, variables)


class Variables(dict):  # type: ignore[type-arg]
    """A shell's variables. It passes for a dict, but claims no keys."""


def _parameter(step: Step, proceed: Proceed) -> Any:
    kwargs = {name: value for name, value in step.kwargs.items() if name not in ("name", "init_fn", "unbox")}
    return argument(step, 1, "init_fn")(jax.random.key(0), *step.args[2:], **kwargs)


def _key(step: Step, proceed: Proceed) -> Any:
    return jax.random.key(0)


_SHELL_RULES = rule_table(
    [("init init_with_output apply", _run_shell), ("param", _parameter), ("make_rng", _key), ("sow", skip)]
)
