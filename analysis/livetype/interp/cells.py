"""What the store holds besides variables and fields."""

from __future__ import annotations

from typing import TypeGuard

import gast

from livetype.values.kinds import (
    ClassInfo,
    Modelled,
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
DATA_FILE = "the data file"
MAY_DEFINE = "may define"
# Paired with a word or a path. They are read by whatever looks into files, and an edit there changes them.
WORD_SOUGHT = "the word sought"
FILE_READ = "the file read"
IMPORTS_READ = "the file whose imports were read"
TEXT_MARKS = (WORD_SOUGHT, FILE_READ, IMPORTS_READ)
CLASS = "the class"
NODE = "the node"
RECORD = "the record options"
RECEIVER = "the receiver"
CONSTRUCTION = "the base's arguments"
ELEMENT = "the element type"  # Set once a container's type is declared, and no longer learnt.
MANY = "stands for several objects"  # A count, so that a loop's next round starts without it.
OF_ONE_LENGTH = "was made as a row"  # Of a list that a library gives where it could have given a tuple.
ITERATES = "the iterable"  # Whose items an object passes on unchanged, or a model that makes one.
DOUBTED = "may have changed unseen"  # Of a library's object. It is shown as it was, and proves no refusal.
AFTER_BLOCK = "what its generator goes on to do"  # Of a manager that `contextmanager` makes.
STARTS_A_MANAGER = "is starting a manager"
OWNER = "the owner"  # Of a `__dict__`.

CONTENTS = "the contents"  # Of an instance of a subclass of a container: the plain container.
IMPORTED = "only imported"  # Of a module that no question has been about, so that its main block is not run.
# These three spare readers the class's node, which is new after every edit to any of its methods.
CHANGING_METHODS = "the methods that change an instance"
SETS_BY_NAME = "sets attributes by name"
PLAINLY_DECORATED = "has no decorator that may rewrite it"
ORIGIN = "the origin"  # The top-level definition that is running, which counts what it makes by itself.
TABLES = "the tables"  # Set in a run of one body, which is told what the rest of the project gives it.
HEADER_ONLY = "the function whose parameters are all that is asked about"
KNOWN = "known"
GUESSER = "the guesser"  # Set in a run whose answers are shown as guesses.
BUDGET = "the budget"
SENT = "the type that is sent"
CHANGED = "the globals that functions change"


class _Set(Modelled):
    """What a cell holds if it is only a flag."""


class _Conditional(Modelled):
    """In `GUARDED`: only a condition guards it, which the checks weigh."""


SET = _Set()
CONDITIONAL = _Conditional()


def data_file(name: str, form: str) -> tuple[str, str, str]:
    """Holds a part of the file that the module would open by that name. It is read from the disk."""
    return (DATA_FILE, name, form)


def may_define(name: str) -> tuple[str, str]:
    """Set, for another module, if the index shows that it may have the name. Reading it runs nothing."""
    return (MAY_DEFINE, name)


def declared(name: str) -> tuple[str, str]:
    return ("declared", name)


def accepted(name: str) -> tuple[str, str]:
    """Holds a parameter's annotation, which does not bind what the body assigns to it."""
    return ("accepted", name)


def example(cls: ClassInfo) -> tuple[str, ClassInfo]:
    """Holds the last instance that the program made."""
    return ("example", cls)


def items_stored(path: tuple[str, str]) -> tuple[str, tuple[str, str]]:
    """Holds what the function has put into a container that is itself unknown."""
    return ("items stored", path)


def known(kind: str, *subject: object) -> tuple[object, ...]:
    """Holds a row of the flow graph's tables: a `parameter`, a `field`, a `result` or a `variable`."""
    return (KNOWN, kind, *subject)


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


def promised(node: gast.AST) -> tuple[str, gast.AST]:
    """In the frame that made a closure: its result, by the `Callable` that it was returned as."""
    return ("promised", node)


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
