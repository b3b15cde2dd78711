"""What the store holds besides variables and fields, and how each kind of cell merges."""

from __future__ import annotations

from typing import Any, TypeGuard

import gast

from livetype.interp.rehearse import modes
from livetype.values.joins import join, union
from livetype.values.kinds import (
    ClassInfo,
    Detail,
    Entries,
    Instance,
    Items,
    Observed,
    Special,
    Unknown,
    Value,
    Why,
    is_none,
    observed,
    options,
)

# The names have spaces, so that no identifier can clash with them.
STATE = "the state"  # Of a container or an observed object: an Instance with its present detail.
NAMES = "the names"  # Of a class or an object, in order of binding.
ANNOTATED = "the annotated names"
HAS_OPTIONAL_FIELDS = "has an annotation under a guard"
GUARDED = "under a guard"  # The code now running may never run, so its mistakes are not certain.
CAPTURED = "captured by a closure"
YIELDS = "the yields"
STARS = "the star imports"
SPELLS = "spells"
CLASS = "the class"
NODE = "the node"
RECORD = "the record options"
RECEIVER = "the receiver"
CONSTRUCTION = "the base's arguments"
ELEMENT = "the element type"  # Set once a container's type is declared, and no longer learnt.
ITERATES = "the iterable"  # Whose items an object passes on unchanged.
OWNER = "the owner"  # Of a `__dict__`.

CONTENTS = "the contents"  # Of an instance of a subclass of a container: the plain container.
IMPORTED = "only imported"  # Of a module that no question has been about, so that its main block is not run.
# These three spare readers the class's node, which is new after every edit to any of its methods.
CHANGING_METHODS = "the methods that change an instance"
SETS_BY_NAME = "sets attributes by name"
PLAINLY_DECORATED = "has no decorator that may rewrite it"
ORIGIN = "the origin"  # The top-level definition that is running, which counts what it makes by itself.
REACH = "the reach"
SENT = "the type that is sent"
CHANGED = "the globals that functions change"

SET = Special("set")
_NOT_INSTALLED = Unknown(Why.IMPORT)


def spells(name: str) -> tuple[str, str]:
    """Set, for another module, if its text shows that it may have the name. Reading it runs nothing."""
    return (SPELLS, name)


def declared(name: str) -> tuple[str, str]:
    return ("declared", name)


def accepted(name: str) -> tuple[str, str]:
    """Holds a parameter's annotation, which does not bind what the body assigns to it."""
    return ("accepted", name)


def example(cls: ClassInfo) -> tuple[str, ClassInfo]:
    """Holds the last instance that the program made."""
    return ("example", cls)


def subclasses(cls: ClassInfo) -> tuple[str, ClassInfo]:
    return ("subclasses", cls)


def condition(name: str) -> tuple[str, str]:
    """Holds the test that the variable was given, and what the variables in that were at the time."""
    return ("condition", name)


def assigners(name: str) -> tuple[str, str]:
    """Holds the chunks of a class that assign the attribute."""
    return ("assigners", name)


def is_variable(name: object) -> TypeGuard[str]:
    return isinstance(name, str) and name.isidentifier()


def is_example(name: object) -> bool:
    return type(name) is tuple and name[0] == "example"


def registry(*subject: object) -> tuple[object, ...]:
    """Holds what decorators have registered, anywhere in a module."""
    return ("registry", *subject)


def is_registry(name: object) -> bool:
    return type(name) is tuple and name[0] == "registry"


def expected(node: gast.AST) -> tuple[str, gast.AST]:
    """Holds the `Callable` that a lambda was given as."""
    return ("expected", node)


def redirected(name: str) -> tuple[str, str]:
    """Holds the frame that `global` or `nonlocal` sends the name to."""
    return ("redirected", name)


def changers(name: str) -> tuple[str, str]:
    """Holds the functions that change a global."""
    return ("changers", name)


def paths(root: str) -> tuple[str, str]:
    """Holds what is known of `root.a.b` and `root[0]`, as a frozenset of (path, value) pairs."""
    return ("paths", root)


def merge(name: object, held: list[Any]) -> Any:
    """One cell, from what it held at the end of each branch. None means absent."""
    first = held[0]
    if all(each is first for each in held):
        return first
    present = [each for each in held if each is not None]
    sample = present[0]
    if isinstance(sample, frozenset):
        return _merge_paths(present) if len(present) == len(held) else None
    if type(name) is tuple and name[0] == "condition":
        return None
    if name is STATE:
        return _merge_states(present)
    if name in (NAMES, ANNOTATED, STARS, CHANGED):
        return tuple({item: None for each in present for item in each})
    if isinstance(sample, int):
        return max(present)
    if not isinstance(sample, Value) or not isinstance(name, str):
        return present[-1]
    # Of `try: import a / except ImportError: import b as a`, only what is installed can be meant.
    installed = [each for each in present if each is not _NOT_INSTALLED]
    return join(present if all(map(is_none, installed)) else installed)


def _merge_paths(held: list[frozenset[tuple[str, Value]]]) -> frozenset[tuple[str, Value]]:
    tables = [dict(each) for each in held]
    shared = set(tables[0]).intersection(*tables)
    return frozenset((path, join(table[path] for table in tables)) for path in shared)


def _merge_states(held: list[Value]) -> Value:
    states = [each for each in options(union(held)) if isinstance(each, Instance)]
    first = states[0]
    if len(states) == 1:
        return first
    details = [state.detail for state in states]
    if all(isinstance(each, Observed) for each in details):
        return _one_observed_state(states)
    args = tuple(join(column) for column in zip(*(state.args for state in states), strict=False))
    return Instance(first.cls, args, _merge_contents(details), first.address)


def _one_observed_state(states: list[Instance]) -> Instance:
    """The state with the longest history, as a guess. One that is a guess already stays, so loops settle."""
    seen = [(each, each.detail) for each in states if isinstance(each.detail, Observed)]
    if len({(modes.without_eval(detail.recipe), detail.guessed) for _, detail in seen}) == 1:
        return max(seen, key=lambda pair: pair[1].recipe.depth)[0]
    state, detail = seen[0] if seen[0][1].guessed else max(seen, key=lambda pair: pair[1].recipe.depth)
    return Instance(state.cls, state.args, observed(detail.fact, guessed=True), state.address)


def _merge_contents(details: list[Detail | None]) -> Detail | None:
    rows = [each.values for each in details if isinstance(each, Items)]
    if len(rows) == len(details) and len({len(row) for row in rows}) == 1:
        return Items(tuple(join(column) for column in zip(*rows, strict=True)))
    tables = [each for each in details if isinstance(each, Entries)]
    if len(tables) != len(details):
        return None
    by_key: dict[Value, list[Value]] = {}
    for table in tables:
        for key, value in table.pairs:
            by_key.setdefault(key, []).append(value)
    complete = all(table.complete and len(table.pairs) == len(by_key) for table in tables)
    return Entries(tuple((key, join(values)) for key, values in by_key.items()), complete)
