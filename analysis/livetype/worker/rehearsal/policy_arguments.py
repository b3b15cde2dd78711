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
from livetype.worker.words import matcher

_CACHED_SIGNATURES = 4096
_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_LOOKS_LIKE_A_PATH = re.compile(r"[/\\]|\.[A-Za-z]\w{1,9}$")
_STRING_OR_ATTRIBUTE = re.compile(r"""['"\\]|\.\s*[^\W\d]""")
_NAMES_A_FILE = (str, bytes, int, os.PathLike)  # An int is a descriptor.

is_file_function = matcher(data.FILE_FUNCTIONS)


class Refused(Exception):
    """The policy does not allow this."""


def defuse(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Replace the arguments that would reach outside the process. Changes `kwargs`, and returns `args`."""
    if who.package not in data.ONLY and not covers(data.PACKAGES, who.module):
        return args
    kwargs.update({name: data.SERIAL[name] for name in kwargs.keys() & data.SERIAL.keys()})
    if covers(data.PRETRAINED, who.module) and who.name != "preprocess_input":
        kwargs["weights"] = None
    elif who.package == "sqlalchemy" and who.name == "create_engine":
        kwargs.clear()
        return (data.DATABASE_IN_MEMORY,)
    elif who.package in ("boto3", "botocore") and who.name in data.TAKE_AN_ACCOUNT:
        service = () if who.name == "Session" else args[:1] or (kwargs.get("service_name"),)
        region = kwargs.get("region_name")
        kwargs.clear()
        if who.dotted != "botocore.session.Session":
            kwargs.update(data.DUMMY_ACCOUNT, **({"region_name": region} if type(region) is str else {}))
        return service
    return args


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
    is_library = covers(data.PACKAGES, who.module) and who.package not in ("pydantic", "attr")
    if is_library and any(isinstance(each, os.PathLike) for each in (*args, *kwargs.values())):
        raise Refused(f"{who.dotted} was given a path")


def may_take_a_path(function: Any, who: Identity) -> bool:
    return not isinstance(function, type) and any(
        _is_outside(name, who) for name in _parameter_names(function)
    )


def _is_outside(parameter: str, who: Identity) -> bool:
    if parameter == "weights":
        return who.package == "keras"
    if parameter == "path":
        return who.package not in data.PATH_IS_NOT_A_FILE
    return parameter in data.OUTSIDE_PARAMETERS


def _parameter_names(function: Any) -> list[str]:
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
    evaluating = data.EVALUATE_STRINGS.get(who.package)
    if evaluating is not None and (not evaluating or who.name in evaluating):
        _check_code(unicodedata.normalize("NFKC", text), who)  # Python folds lookalike letters in names.
    elif who.package == "cv2" and _LOOKS_LIKE_A_PATH.search(text) and who.name != "imencode":
        raise Refused("this text may name a file")
    if who.package == "sqlalchemy" and data.OUTSIDE_SQL & {*_IDENTIFIER.findall(text.lower())}:
        raise Refused("this SQL may open a file")
    if who.package == "lxml" and "<!ENTITY" in text:
        raise Refused("this markup may open a file")


def _check_code(text: str, who: Identity) -> None:
    is_call = "(" in text
    # SymPy runs any string inside the text in turn, and an attribute could lead to a module.
    if "__" in text or (is_call and who.package in ("sympy", "mpmath") and _STRING_OR_ATTRIBUTE.search(text)):
        raise Refused("this text may be run as code")
    for word in _IDENTIFIER.findall(text):
        is_writer = word.startswith("to_") and word not in data.HARMLESS  # pandas calls a method by its name.
        is_outside = (
            is_file_function(word) or word in data.OUTSIDE_WORDS or f"builtins.{word}" in data.REFUSED
        )
        if (is_writer and (is_call or word == text)) or (is_call and is_outside):
            raise Refused("this text may be run as code")
