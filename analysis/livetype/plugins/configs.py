"""A configuration file as a value. Its strings steer the program's own code, and are never shown."""

from __future__ import annotations

import functools
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from livetype.interp import heap, settings
from livetype.interp.interpreter import Interpreter
from livetype.plugins import data_files
from livetype.project.data_files import DataFile
from livetype.types.arguments import Arguments
from livetype.values import paths, recipes
from livetype.values.bases import Basis
from livetype.values.facts import Fact, Failed
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, SpeltPath, Unknown, Value, Why
from livetype.values.recipes import Recipe

_MAX_EXACT_ITEMS = 31  # The worker lists one more than this of a longer list.
_MAX_TRIED_FILES = 6
_SUFFIXES = {"json": ".json", "tomllib": ".toml"}
_LEAST_SHARE_OF_KEYS = 0.6  # That the code spells, for a file to be taken as its configuration.

Outline = list[Any]


def load(
    cx: Interpreter,
    reader: str,
    path: SpeltPath | None,
    *given: Recipe,
    form: str = "config",
    hook: Value | None = None,
) -> Value | None:
    """As lists and dicts, or what `hook` makes of each dict. `reader` is the dotted name of its parser."""
    package, *names = reader.split(".")
    call = recipes.call(functools.reduce(recipes.attribute, names, recipes.module(package)), given)
    is_chosen = path is not None and paths.ANY_TEXT in path.text
    for file in _files(cx, path, form, _SUFFIXES.get(package, ".yaml .yml")):
        answer = data_files.parse(cx, call, file)
        if isinstance(answer, Failed) and answer.reason == "raised" and not is_chosen:
            return Unknown(Why.UNPARSED if file.content else Why.UNREAD)
        text = answer.literal[0] if isinstance(answer, Fact) and answer.literal else None
        outline = json.loads(text) if isinstance(text, str) else None
        if outline and (not is_chosen or _is_used(cx, outline)):
            label = "/".join([file.label, *(f"{each.parts[0]}" for each in given)])
            settings.rely_on(cx, basis := Basis("config", label))
            return _Reading(cx, outline, basis, hook).value(outline, "", "")
    return None


def _files(cx: Interpreter, path: SpeltPath | None, form: str, suffixes: str) -> Iterator[DataFile]:
    """The one that is named, or those that an option could name."""
    places = [path]
    if path is not None and paths.ANY_TEXT in path.text:
        listing = data_files.find(cx, path, f"matches:{suffixes}")
        places = [SpeltPath(each, False) for each in listing.names[:_MAX_TRIED_FILES]] if listing else []
    return filter(None, (data_files.find(cx, each, form) for each in places))


def _keys(outline: Outline) -> Iterator[str]:
    for key, value in outline[1] if outline[0] == "dict" else ():
        yield str(key)
        yield from _keys(value)


def _is_used(cx: Interpreter, outline: Outline) -> bool:
    keys = set(_keys(outline))
    spelt = [each for each in keys if cx.world.index.holders([each], cx.world.deadline.check)]
    return bool(keys) and len(spelt) >= _LEAST_SHARE_OF_KEYS * len(keys)


class _Reading:
    def __init__(self, cx: Interpreter, whole: Outline, basis: Basis, hook: Value | None) -> None:
        self._cx, self._basis, self._hook = cx, basis, hook
        self._counts = Counter(_keys(whole))

    def value(self, outline: Outline, name: str, key: str) -> Value:
        """`name` is what a size goes by: its key, with its parent's if the file has that key twice."""
        cx = self._cx
        match outline:
            case ["dict", entries]:
                pairs = [
                    (cx.constant(own), self.value(each, self._name(key, str(own)), str(own)))
                    for own, each in entries[: heap.MAX_ITEMS]
                ]
                # Where options are open, another file may be given.
                is_whole = cx.world.takes_defaults and len(entries) <= heap.MAX_ITEMS
                made = heap.new_mapping(cx, pairs, exact=is_whole)
                return cx.call(self._hook, Arguments((made,))) if self._hook else made
            case ["list", items]:
                is_exact = 0 < len(items) <= _MAX_EXACT_ITEMS and cx.world.takes_defaults
                values = [self.value(each, f"{name}.{place}", "") for place, each in enumerate(items)]
                return heap.new_list(cx, values or [UNKNOWN], exact=is_exact)
            case [_, held]:
                return settings.take(cx, held, name, self._basis)
            case ["NoneType"]:
                return join((cx.none, UNKNOWN))
            case ["date" | "datetime" as kind]:
                return cx.standard("datetime", kind)
        return UNKNOWN if outline[0] == "unknown" else cx.builtin(outline[0])

    def _name(self, parent: str, key: str) -> str:
        return f"{parent}.{key}" if parent and self._counts[key] > 1 else key
