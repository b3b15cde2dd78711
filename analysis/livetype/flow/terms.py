"""Types spelt by name, as plain tuples. They go to disk, and mean the same in any process."""

from __future__ import annotations

from typing import TypeAlias

# The kind, the place, the name and the arguments. The place is a library's module, or a workspace file.
Term: TypeAlias = tuple[str, str, str, tuple["Type", ...]]
Type: TypeAlias = tuple[Term, ...]  # Any one of these. It is empty where nothing is known.

OBJECT, CLASS, FUNCTION, MODULE = "object", "class", "function", "module"
METHOD = "method"  # Its one argument is the receiver.
TUPLE = "tuple"  # Its arguments are its items.
ENTRIES = "entries"  # A dict. Its name lists keys, whose values follow its two type arguments.
OPAQUE = "opaque"  # Something from that package, which does not declare what.
OWN_OBJECT, OWN_CLASS, OWN_FUNCTION = "own object", "own class", "own function"
OWN_METHOD, OWN_MODULE = "own method", "own module"

# These three occur only in questions to libraries, and in the answers.
LITERAL = "literal"  # Its name is the `repr`.
HOLE = "hole"  # Stands in for the user's values. Its name is its number, and its arguments are its bases.
CALLBACK = "callback"  # A hole for functions. The next number stands in for their results.

KEY_SEPARATOR = "\0"
NONE: Term = (OBJECT, "types", "NoneType", ())
GAP: Term = (OPAQUE, "", "", ())  # A value of which nothing is known.


def built_in(name: str) -> Term:
    return NONE if name == "NoneType" else (OBJECT, "builtins", name, ())


def hole(number: int, *bases: Term) -> Term:
    return HOLE, "", str(number), (bases,) if bases else ()


def package_of(term: Term) -> str:
    return package_of(term[3][0][0]) if term[0] == METHOD else term[1].partition(".")[0]


def has_holes(term: Term) -> bool:
    return term[0] in (HOLE, CALLBACK) or any(has_holes(each) for argument in term[3] for each in argument)


def is_own(term: Term) -> bool:
    """Whether it names something of the project, at any depth."""
    return term[0].startswith("own") or any(is_own(each) for argument in term[3] for each in argument)


def says_nothing(found: Type) -> bool:
    return all(each == NONE or each[0] == OPAQUE for each in found)
