"""The policy on arguments: those that name a file, hold code, or must be replaced."""

from __future__ import annotations

import functools
import inspect
import os
import re
import types
import unicodedata
from typing import Any

from livetype.worker.rehearsal import policy_data as data
from livetype.worker.rehearsal.identity import Identity, covers
from livetype.worker.rehearsal.support import combined, support_for
from livetype.worker.words import matcher

_CACHED_SIGNATURES = 4096
IDENTIFIER = re.compile(r"[^\W\d]\w*")
_NAMES_A_FILE = (str, bytes, int, os.PathLike)  # An int is a descriptor.

is_file_function = matcher(data.FILE_FUNCTIONS)


class Refused(Exception):
    """The policy does not allow this."""


def defuse(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Replace the arguments that would reach outside the process. Changes `kwargs`, and returns `args`."""
    if who.package not in combined().only and not covers(combined().packages, who.module):
        return args
    kwargs.update({name: data.SERIAL[name] for name in kwargs.keys() & data.SERIAL.keys()})
    replace = support_for(who.package).defuse
    return args if replace is None else replace(who, args, kwargs)


def check_paths(function: Any, who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    if who.package in ("builtins", "pathlib", "urllib"):
        return
    named = list(kwargs.items())
    if any(isinstance(each, _NAMES_A_FILE) for each in args):
        named += zip(_parameter_names(function), args)
    for name, value in named:
        is_given = isinstance(value, _NAMES_A_FILE) and value and value != data.DATABASE_IN_MEMORY
        if _is_outside(name, who) and (is_given or name == "external"):
            raise Refused(f"{who.dotted} was given a {name}")
    is_library = covers(combined().packages, who.module) and not support_for(who.package).keeps_paths
    if is_library and any(isinstance(each, os.PathLike) for each in (*args, *kwargs.values())):
        raise Refused(f"{who.dotted} was given a path")


def may_take_a_path(function: Any, who: Identity) -> bool:
    return not isinstance(function, type) and any(
        _is_outside(name, who) for name in _parameter_names(function)
    )


def _is_outside(parameter: str, who: Identity) -> bool:
    if parameter == "path" and who.package in combined().path_is_not_a_file:
        return False
    return parameter in data.OUTSIDE_PARAMETERS or parameter in support_for(who.package).outside_parameters


def _parameter_names(function: Any) -> list[str]:
    if not callable(function):  # `inspect` would print all of it in its complaint.
        return []
    try:
        if isinstance(function, types.MethodType):
            return _positional_names(function.__func__)[1:]
        return _positional_names(function)
    except TypeError:  # Unhashable.
        return []


@functools.lru_cache(_CACHED_SIGNATURES)
def _positional_names(function: Any) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # Compiled, with no signature.
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def check_text(text: str, who: Identity) -> None:
    """Refuse a string that this function would take as a path, or run as more than a formula."""
    evaluating = combined().evaluate_strings.get(who.package)
    if evaluating is not None and (not evaluating or who.name in evaluating):
        _check_code(unicodedata.normalize("NFKC", text), who)  # Python folds lookalike letters in names.
    if (check := support_for(who.package).check_text) is not None:
        check(text, who)


def _check_code(text: str, who: Identity) -> None:
    is_call = "(" in text
    if "__" in text:
        raise Refused("this text may be run as code")
    for word in IDENTIFIER.findall(text):
        is_writer = (
            word.startswith("to_") and word not in combined().harmless
        )  # A text may name a method to call.
        is_outside = (
            is_file_function(word) or word in data.OUTSIDE_WORDS or f"builtins.{word}" in combined().refused
        )
        if (is_writer and (is_call or word == text)) or (is_call and is_outside):
            raise Refused("this text may be run as code")
