"""The names that need no import, in the user's version of Python rather than the server's."""

from __future__ import annotations

import builtins
import re
from collections.abc import Mapping
from functools import cache

from livetype.index.files import Check, Index
from livetype.values.facts import MemberKind

_ADDED_IN: dict[tuple[int, int], tuple[str, ...]] = {
    (3, 10): ("aiter", "anext", "EncodingWarning"),
    (3, 11): ("BaseExceptionGroup", "ExceptionGroup"),
    (3, 13): ("PythonFinalizationError",),
    (3, 15): ("ImportCycleError", "frozendict", "sentinel"),
}
_FROM_SITE = ("copyright", "credits", "exit", "help", "license", "quit")
_OF_A_MODULE = (
    *("__annotations__", "__builtins__", "__cached__", "__doc__", "__file__", "__loader__"),
    *("__name__", "__package__", "__path__", "__spec__"),
)
NOTEBOOK_NAMES: Mapping[str, MemberKind] = {
    "display": "function",
    "get_ipython": "function",
    "In": "variable",
    "Out": "variable",
}
NOTEBOOK_HISTORY = re.compile(r"_+|_(?:\d+|i{1,3}|i\d+|[iod]h|exit_code)")


@cache
def builtin_names(version: tuple[int, int]) -> Mapping[str, MemberKind]:
    names: dict[str, MemberKind] = dict.fromkeys(_OF_A_MODULE, "variable")
    names |= dict.fromkeys(_FROM_SITE, "function")
    for name, value in vars(builtins).items():
        kind: MemberKind = "class" if isinstance(value, type) else "function"
        names.setdefault(name, kind if callable(value) else "constant")
    for since, added in _ADDED_IN.items():
        for name in added:
            if version >= since:
                names.setdefault(name, "class")
            else:
                names.pop(name, None)
    return names


def is_made_built_in(index: Index, name: str, check: Check) -> bool:
    """By some file of the project, which stores it on the `builtins` module."""
    for facts in map(index.facts, index.candidates(["builtins"], check)):
        owners = {each.alias or each.module for each in facts.imports if each.module == "builtins"}
        uses = facts.uses
        if name in uses.stored_on(*owners) or (owners and name in uses.strings and "setattr" in uses.calls):
            return True
    return False
