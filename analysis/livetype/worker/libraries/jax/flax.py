"""Flax linen modules, which run only inside the `init` or `apply` of the outermost one."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

import jax

from livetype.worker.rehearsal.adapter import Proceed, Rule, Step, is_proxy
from livetype.worker.rehearsal.frameworks import argument, inputs, rule_table, skip
from livetype.worker.words import words

# The keywords of `init` and `apply` that do not go on to the module's method.
_OWN_KEYWORDS = ("rngs", "variables", "method", "mutable", "capture_intermediates")
_COUNTING = words("""
    keys values items leaves tree_leaves flatten tree_flatten reduce tree_reduce flatten_dict ravel_pytree
""")


def is_linen(cls: type) -> bool:
    linen = sys.modules.get("flax.linen")
    return linen is not None and issubclass(cls, linen.Module)


class Variables(dict):  # type: ignore[type-arg]
    """A shell's variables, which the worker never sees. It passes for a dict, but claims no keys."""

    __module__ = "flax"  # For the policy.


jax.tree_util.register_pytree_node(
    Variables, lambda tree: ((), tuple(tree)), lambda keys, _: _variables(keys)
)


def _variables(collections: Iterable[str]) -> Variables:
    return Variables({name: Variables() for name in collections})


def rule_for(step: Step) -> Rule | None:
    owner = getattr(step.function, "__self__", None)
    if is_linen(type(owner)):  # A train state holds `apply` under another name.
        step.receiver, step.name = owner, step.function.__name__
    if step.op == "call" and is_linen(type(step.receiver)):
        if is_proxy(step.receiver) and step.name in _SHELL_RULES:
            return _SHELL_RULES[step.name]
        return _call_alone if step.name in ("__call__", "attend", "initialize_carry") else None
    if step.op == "call" and any(type(each) is Variables for each in inputs(step)):
        return _uncounted if step.package == "builtins" or step.name in _COUNTING else None
    return None


def _uncounted(step: Step, proceed: Proceed) -> Any:
    step.data_dependent = True
    return proceed(step)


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
    variables = _variables(("params", "batch_stats"))
    return variables if step.name == "init" else (output, variables)


def _parameter(step: Step, proceed: Proceed) -> Any:
    kwargs = {name: value for name, value in step.kwargs.items() if name not in ("name", "init_fn", "unbox")}
    return argument(step, 1, "init_fn")(jax.random.key(0), *step.args[2:], **kwargs)


def _key(step: Step, proceed: Proceed) -> Any:
    return jax.random.key(0)


_SHELL_RULES = rule_table(
    [("init init_with_output apply", _run_shell), ("param", _parameter), ("make_rng", _key), ("sow", skip)]
)
