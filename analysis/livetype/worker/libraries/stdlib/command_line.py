"""argparse, with a command line that is not known."""

from __future__ import annotations

import argparse
import weakref
from typing import Any

from livetype.worker.rehearsal.adapter import Proceed, Step

# By the identity of each parsed namespace, the options whose values the real command line may change.
_made_up_options: dict[int, set[str]] = {}


def perform(step: Step, proceed: Proceed) -> Any:
    """The command line is unknown: each option gets its default, or a made-up value of its type."""
    if step.op == "attr" and isinstance(step.receiver, argparse.Namespace):
        step.invented = step.data_dependent = step.name in _made_up_options.get(id(step.receiver), ())
    is_given = step.exact and any(each is not None for each in (*step.args, *step.kwargs.values()))
    if step.op != "call" or step.name not in ("parse_args", "parse_known_args") or is_given:
        return proceed(step)
    options = argparse.Namespace(**step.receiver._defaults)
    made_up = set()
    for action in step.receiver._actions:
        if argparse.SUPPRESS not in (action.dest, action.default):
            setattr(options, action.dest, _option_value(action))
            if type(action.default) not in (int, float):  # Default sizes are taken at their word.
                made_up.add(action.dest)
    _made_up_options[id(options)] = made_up
    weakref.finalize(options, _made_up_options.pop, id(options))
    step.changes_receiver = False
    return options if step.name == "parse_args" else (options, [])


def note_options_read(step: Step) -> None:
    """`vars`, `getattr` and the like read the options of a parsed namespace too."""
    for each in step.args if step.op == "call" and step.package != "argparse" else ():
        values = [getattr(each, name, None) for name in _made_up_options.get(id(each), ())]
        step.invented |= bool(values)
        step.data_dependent |= any(type(value) is list for value in values)


def _option_value(action: argparse.Action) -> Any:
    convert = action.type if callable(action.type) else str
    if action.default is not None:
        return convert(action.default) if isinstance(action.default, str) else action.default
    if action.nargs == 0:
        return 1 if action.const is None else action.const
    value = next(iter(action.choices)) if action.choices else convert("1")
    is_list = action.nargs not in (None, "?") or "Append" in type(action).__name__
    return [value] if is_list else value
