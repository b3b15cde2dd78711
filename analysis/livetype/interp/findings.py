"""What a run notes for the checks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import gast

from livetype.project.sources import Definition
from livetype.types.arguments import Arguments, Formal
from livetype.values.bases import Basis as Basis
from livetype.values.facts import AbsentColumn
from livetype.values.kinds import Function, Instance, Module, Value
from livetype.values.recipes import Recipe

Severity: TypeAlias = Literal["error", "warning"]
Action: TypeAlias = Literal[
    "await", "call", "enter", "index", "iterate over", "read an attribute of", "unpack with **"
]


@dataclass(frozen=True, slots=True)
class Replacement:
    """Text that would mend a mistake, in place of a node."""

    node: gast.AST
    text: str
    is_name_only: bool = False  # Of an attribute, a keyword or an import.
    subject: str = ""  # What the node is an argument of, if that lies apart from the mistake.
    otherwise: tuple[gast.AST, ...] = ()  # Nodes that the text may have to replace instead.


@dataclass(frozen=True, slots=True)
class Finding:
    """A mistake, in words. `calls` led to it, innermost first."""

    code: str
    message: str
    node: gast.AST
    calls: tuple[Definition, ...] = ()
    related: tuple[tuple[Definition, str], ...] = ()  # Other places that take part, each with a few words.
    replacement: Replacement | None = None
    is_conditional: bool = False  # Some condition on the way to it could have gone either way.
    severity: Severity = "error"
    basis: Basis | None = None
    has_conditional_call: bool = False  # Such a condition is in one of its callers.

    def resting_on(self, basis: Basis | None) -> Finding:
        return self if basis is None or self.basis else replace(self, severity="warning", basis=basis)

    @property
    def text(self) -> str:
        """The message, with its basis ahead of any suggestion."""
        said, mark, suggestion = self.message.partition("; did you mean")
        return (
            f"{said.rstrip('.')}, with {self.basis.words}{mark}{suggestion}" if self.basis else self.message
        )


@dataclass(frozen=True, slots=True)
class AbsentModule:
    name: str


@dataclass(frozen=True, slots=True)
class AbsentFromModule:
    module: Module
    name: str
    complaint: str = ""  # The library's own words, which may say what replaced the name.


@dataclass(frozen=True, slots=True)
class AbsentMember:
    owner: Value
    name: str


@dataclass(frozen=True, slots=True)
class AbsentFromTable:
    absent: AbsentColumn


@dataclass(frozen=True, slots=True)
class Misused:
    """A value whose class does not allow what is done with it."""

    value: Value
    action: Action
    operand: gast.expr


@dataclass(frozen=True, slots=True)
class FailedTrial:
    """Python raised in the same way on every stand-in for the operands."""

    error: str
    words: str
    operands: tuple[tuple[gast.expr, Value], ...]
    keys: tuple[str, ...] = ()  # Those that a dict has, if it lacks the one asked for.


@dataclass(frozen=True, slots=True)
class Contradicted:
    """A value is not of the class that an annotation asks for."""

    title: str
    function: Function | None  # None for the fields of a record.
    parameter: str  # Empty for its result.
    expected: Value
    given: Value
    operand: gast.expr | None


@dataclass(frozen=True, slots=True)
class FrozenStore:
    owner: Instance
    name: str


@dataclass(frozen=True, slots=True)
class Misfit:
    """None of the signatures takes the arguments."""

    title: str
    signatures: tuple[tuple[Formal, ...], ...]
    passed: Arguments


@dataclass(frozen=True, slots=True)
class LibraryCall:
    """Its arguments have not been compared with a signature, which only the worker has."""

    callee: Value
    passed: Arguments
    was_refused: bool = False  # The real function raised over them.


@dataclass(frozen=True, slots=True)
class Refusal:
    """A library's operation that may fail on the program's own values. The library has yet to judge it."""

    recipe: Recipe
    title: str
    objects: tuple[object, ...]  # The addresses of the operands that have a state.
    trusts_tables: bool  # Nothing unseen has changed their cells or their rows' labels.
    rests_on: str = ""  # A tensor's `gradient` or `device`, if on either.


@dataclass(frozen=True, slots=True)
class Unpacked:
    length: int | None  # None for text that could have any.
    targets: int
    has_star: bool
    is_text: bool = False


Event: TypeAlias = (
    AbsentModule
    | AbsentFromModule
    | AbsentMember
    | AbsentFromTable
    | Misused
    | FailedTrial
    | Contradicted
    | FrozenStore
    | Misfit
    | LibraryCall
    | Refusal
    | Unpacked
)
# These seldom rest on how their function came to be run, so they are noted under any guard.
WRONG_ANYWHERE = (AbsentMember, Misused, FailedTrial)


@dataclass(frozen=True, slots=True)
class Candidate:
    """Something that a run met. One of the checks decides whether it is a mistake, and words it."""

    event: Event
    node: gast.AST
    calls: tuple[Definition, ...] = ()
    is_conditional: bool = False
    is_guarded: bool = False  # The run could not tell whether it happens, or whether its error is caught.
    basis: Basis | None = None

    @property
    def is_local(self) -> bool:
        """These are many, and mostly harmless, so callers are not told. The checks look in each trace."""
        return self.is_guarded or (isinstance(self.event, LibraryCall) and not self.event.was_refused)
