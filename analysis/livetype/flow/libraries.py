"""What the solver asks about libraries. Questions and answers are plain data, so both can be kept."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, cast

from livetype.flow.terms import Term, Type, is_own

Callbacks = tuple[tuple[int, tuple[Type, ...]], ...]  # For each hole that is called, what it is passed.
# Its ancestors as `module:name`, itself first; how many type parameters it has; and the method of a subclass
# that calling an instance comes down to.
Traits = tuple[tuple[str, ...], int, str]
# A class: an instance of it, then one of each base that unrelated classes do not share; and its members.
Described = tuple[tuple[Term, ...], frozenset[str]]


class Declarations(Protocol):
    def member(self, owner: Term, name: str, /) -> Type | None:
        """None if it has no such member."""

    def signature(self, callee: Term, count: int, keywords: tuple[str, ...], /) -> tuple[bool, Type | None]:
        """Whether it takes so many arguments, and its result unless that depends on them."""

    def call(
        self, callee: Term, given: tuple[Type, ...], keywords: tuple[str, ...], star: Type | None, /
    ) -> tuple[Type, Callbacks]: ...

    def operate(self, name: str, left: Term, right: Type | None, /) -> Type: ...

    def element(self, iterable: Term, /) -> Type: ...

    def traits(self, module: str, name: str, /) -> Traits: ...

    def relay(self, module: str, name: str, method: str, /) -> str:
        """The subclass's method that this one of the class calls, after a context; or ""."""

    def computes(self, package: str, /) -> bool:
        """Whether its values have shapes or columns."""

    def described(self, module: str, name: str, /) -> Described: ...

    def everyday(self, package: str, /) -> tuple[Described, ...]:
        """The classes that code which imports it is likely to handle. For "", those of any code."""

    def having(self, module: str, member: str, /) -> tuple[Described, ...]:
        """The classes of a standard module that have the member."""

    def named(self, module: str, plain_name: str, /) -> tuple[Described, ...]:
        """Those whose name is that, in any case and with any underscores."""

    def passes_arguments(self, package: str, /) -> bool:
        """Whether it is a framework, which calls the user's functions. A test runner does not count."""

    def adds_members(self, package: str, /) -> bool:
        """Whether it gives the user's subclasses members that no declaration shows."""

    def parameters(self, path: str, function: str, /) -> dict[str, Type]:
        """What a framework or a library's base class passes."""

    def runner_decorators(self, /) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Those that offer a function's result to parameters of its name, and those that list arguments."""


_ABOUT_A_TERM = ("member", "signature", "call", "element")


class _Remembering:
    def __init__(self, declarations: Declarations, answers: dict[object, Any]) -> None:
        self._declarations, self._answers = declarations, answers
        self._of_the_project: dict[object, Any] = {}  # An edit may change these.

    def __getattr__(self, name: str) -> Callable[..., Any]:
        ask, answers, passing = getattr(self._declarations, name), self._answers, self._of_the_project

        def remembered(*question: Any) -> Any:
            key = name, question
            found = answers.get(key, answers)
            if found is answers:
                parts = [question[0]] if name in _ABOUT_A_TERM else []
                parts += [each for given in question[1] for each in given] if name == "call" else []
                parts += [question[1], *(question[2] or ())] if name == "operate" else []
                kept = passing if name == "parameters" or any(map(is_own, parts)) else answers
                found = kept[key] = kept[key] if key in kept else ask(*question)
            return found

        setattr(self, name, remembered)
        return remembered


def remembering(declarations: Declarations, answers: dict[object, Any]) -> Declarations:
    """Asks only what `answers` lacks, and adds it there."""
    return cast(Declarations, _Remembering(declarations, answers))
