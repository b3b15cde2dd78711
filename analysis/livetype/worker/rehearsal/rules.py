"""Call rules for libraries that have no adapter: they keep calls quick, and independent of each other."""

from __future__ import annotations

import argparse
import io
import itertools
import sys
import weakref
from typing import Any

from livetype.worker.rehearsal.frames import MARK, has_made_up_columns, is_relabelled, table_kind
from livetype.worker.rehearsal.identity import module_of
from livetype.worker.tensors.adapter import Declined, Proceed, Rule, Step, as_written
from livetype.worker.words import words

# Compiled loops cannot be interrupted, so no built-in may make more items or bits than this.
_MAX_BUILT_IN_SIZE = 1_000_000
_CONSUMERS = words("""
    list tuple set frozenset dict sorted sum min max any all join Counter deque
""")
_SIZED_BY_NUMBER = words("""
    bytes bytearray factorial comb perm zfill ljust rjust center choices
""")
# Enough rounds to set every fitted attribute, and few enough to take milliseconds.
_FEW_ROUNDS = 3
_ROUND_OPTIONS = ("n_estimators", "max_iter", "n_init", "n_iter", "thresholds")
_COSTLY_ESTIMATORS = ("sklearn.ensemble", "sklearn.neural_network", "sklearn.model_selection")

# By the identity of each parsed namespace, the options whose values the real command line may change.
_made_up_options: dict[int, set[str]] = {}


def perform(step: Step, proceed: Proceed) -> Any:
    if step.op == "call" and step.package != "argparse":
        _doubt_options(step)
    return _RULES.get(step.package, as_written)(step, proceed)


def _built_in(step: Step, proceed: Proceed) -> Any:
    numbers = [abs(each) for each in step.args if type(each) is int]
    size = 0
    if step.name in _CONSUMERS:
        size = max(map(_count, step.args), default=0)
    elif step.name in _SIZED_BY_NUMBER:
        size = max(numbers, default=0) * 100
    elif step.name in ("pow", "ipow", "lshift", "ilshift") and len(numbers) == 2:
        size = numbers[0].bit_length() * numbers[1]
    elif step.name in ("mul", "imul") and len(numbers) == 1:
        size = numbers[0] * sum(len(each) for each in step.args if type(each) in (str, bytes, list, tuple))
    if size > _MAX_BUILT_IN_SIZE:
        raise Declined("the result is too large")
    return proceed(step)


def _count(iterable: Any) -> int:
    if isinstance(iterable, range):
        return abs(iterable.stop - iterable.start) // abs(iterable.step)
    return sys.maxsize if isinstance(iterable, (itertools.count, itertools.cycle, itertools.repeat)) else 0


def _sklearn(step: Step, proceed: Proceed) -> Any:
    """Fit an ensemble or a network for a few rounds, and then restore its options."""
    fits = step.op == "call" and step.name.startswith(("fit", "cross_val", "learning_curve"))
    estimator: Any = step.receiver if step.receiver is not None else next(iter(step.args), None)
    if not fits or not hasattr(estimator, "get_params") or isinstance(estimator, type):
        return proceed(step)
    parts = (estimator, *estimator.get_params(deep=True).values())
    costly = [part for part in parts if module_of(type(part)).startswith(_COSTLY_ESTIMATORS)]
    has_rounds = any(not module_of(type(part)).endswith("_search") for part in costly)
    lowered = [
        (part, option, getattr(part, option), lower)
        for part in costly
        for option in vars(part)
        if has_rounds and (lower := _lowered(option, getattr(part, option), step.seed)) is not None
    ]
    try:
        for part, option, _, lower in lowered:
            step.invented = True
            setattr(part, option, lower)
        return proceed(step)
    finally:
        for part, option, original, _ in lowered:
            setattr(part, option, original)


def _lowered(option: str, value: Any, seed: int) -> Any:
    """A cheaper value for an option, if it has one. It differs by seed, so that no size rests on it."""
    if option.rpartition("__")[2] in _ROUND_OPTIONS and type(value) is int and value > _FEW_ROUNDS + 1:
        return _FEW_ROUNDS + seed
    if option == "cv" and (value is None or (type(value) is int and value > 2)):
        return 2 + seed
    if option in ("param_grid", "param_distributions") and type(value) is dict:
        first = {name: each[:1] if type(each) is list else each for name, each in value.items()}
        grid = {
            name: [_lowered(name, each[0], seed) or each[0]] if type(each) is list else each
            for name, each in first.items()
        }
        return [grid] * (1 + seed)
    return None


def _pandas(step: Step, proceed: Proceed) -> Any:
    """The columns of an open frame are known once they are listed, but not when they are computed."""
    frame = step.receiver
    if table_kind(frame) != "frame" or not has_made_up_columns(frame):
        return proceed(step)
    if step.name == "setattr" and step.args[1] == "columns" and type(step.args[2]) is list:
        type(frame).__init__(frame, frame.iloc[:, [0] * len(step.args[2])])
        step.unlabelled = MARK in str(step.args[2]).lower()  # The list was made from the old names.
        return proceed(step)
    columns, index = frame.columns, frame.index
    result = proceed(step)
    step.unlabelled = is_relabelled(columns, index, frame if result is None else result)
    return result


def enter_and_leave(manager: Any, _adapters: object) -> Any:
    """A manager that sets global state is left at once; one that would close its value stays open."""
    value = type(manager).__enter__(manager)
    if not hasattr(value, "close"):
        type(manager).__exit__(manager, None, None, None)
    return value


def close_figures() -> None:
    """Leave pyplot with no current figure, so that no answer depends on an earlier question."""
    helpers = sys.modules.get("matplotlib._pylab_helpers")
    if helpers is not None and helpers.Gcf.figs:
        helpers.Gcf.figs.clear()


def _argparse(step: Step, proceed: Proceed) -> Any:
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


def _doubt_options(step: Step) -> None:
    """`vars`, `getattr` and the like read the options of a parsed namespace too."""
    for each in step.args:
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


def _h5py(step: Step, proceed: Proceed) -> Any:
    """A file holds what the program, or someone else, put there by ways that a recipe does not record."""
    h5py = sys.modules["h5py"]
    is_look_up = step.name == "getitem" and isinstance(step.receiver, h5py.Group)
    if not is_look_up or type(step.args[1]) is not str or step.args[1] in step.receiver:
        return proceed(step)
    step.guessed = True
    scratch = h5py.File(io.BytesIO(), "w")
    group = scratch.create_group(MARK)
    step.others = (group,)
    return scratch.create_dataset(MARK + "_data", (4, 4), "float64")


_RULES: dict[str, Rule] = {
    **dict.fromkeys(("builtins", "math", "collections", "random"), _built_in),
    "pandas": _pandas,
    "sklearn": _sklearn,
    "argparse": _argparse,
    "h5py": _h5py,
}
