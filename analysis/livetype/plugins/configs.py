"""A configuration file as a value: its keys, its types and its numbers. Its strings never get here."""

from __future__ import annotations

import functools
import json
from typing import Any

from livetype.interp import heap
from livetype.interp.interpreter import Interpreter
from livetype.plugins import data_files
from livetype.values import recipes
from livetype.values.facts import Fact
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, Configured, Instance, SpeltPath, Value
from livetype.values.recipes import Recipe

_MAX_EXACT_ITEMS = 16


def load(
    cx: Interpreter, reader: str, path: SpeltPath | None, *given: Recipe, form: str = "config"
) -> Value | None:
    """As plain dicts and lists. `reader` is the dotted name of the function that parses it."""
    file = data_files.find(cx, path, form)
    if file is None:
        return None
    package, *names = reader.split(".")
    function = functools.reduce(recipes.attribute, names, recipes.module(package))
    answer = data_files.parse(cx, recipes.call(function, given), file)
    text = answer.literal[0] if isinstance(answer, Fact) and answer.literal else None
    return _value(cx, json.loads(text)) if isinstance(text, str) else None


def _value(cx: Interpreter, outline: list[Any]) -> Value:
    """Another run may be given another file, so no dict is complete and no constant is certain."""
    match outline:
        case ["dict", entries]:
            pairs = [(cx.constant(key), _value(cx, each)) for key, each in entries[: heap.MAX_ITEMS]]
            return heap.new_mapping(cx, pairs, exact=False)
        case ["list", items]:
            is_exact = 0 < len(items) <= _MAX_EXACT_ITEMS and all(
                each[0] in ("int", "float") for each in items
            )
            return heap.new_list(
                cx, [_value(cx, each) for each in items[:_MAX_EXACT_ITEMS]] or [UNKNOWN], exact=is_exact
            )
        case [kind, number]:
            return Instance(cx.builtin(kind).cls, (), Configured(number, type(number)))
        case ["NoneType"]:
            return join((cx.none, UNKNOWN))
        case ["date" | "datetime" as kind]:
            return cx.standard("datetime", kind)
    return UNKNOWN if outline[0] == "unknown" else cx.builtin(outline[0])
