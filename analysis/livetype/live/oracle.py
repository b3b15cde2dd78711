"""All that the interpreter sees of live libraries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from livetype.engine.deadlines import Deadline
from livetype.values.facts import (
    CallbackNeeded,
    Documentation,
    Fact,
    Failed,
    IndexEntry,
    MemberKind,
    Pending,
)
from livetype.values.recipes import Recipe

_UNAVAILABLE = Failed("unavailable")


class Oracle(Protocol):
    """Each question waits only as `deadline` allows, and raises `Interrupted` when it says stop.

    Asked again, a question that has been answered gives the same object, at the cost of a dict look-up.
    """

    @property
    def arrivals(self) -> int:
        """Grows whenever a `Pending` answer may have arrived."""

    def value(self, recipe: Recipe, deadline: Deadline) -> Fact | CallbackNeeded | Failed | Pending: ...

    def members(self, recipe: Recipe, deadline: Deadline) -> Mapping[str, MemberKind] | Failed | Pending: ...

    def documentation(self, recipe: Recipe, deadline: Deadline) -> Documentation | Failed | Pending: ...

    def index(self, package: str, deadline: Deadline) -> Sequence[IndexEntry] | Failed | Pending: ...

    def version(self, package: str) -> str | None:
        """The installed version of a top-level package, found without importing it."""


class NoOracle:
    """Stands in when live inspection is off, or there is no interpreter."""

    arrivals = 0

    def value(self, recipe: Recipe, deadline: Deadline) -> Failed:
        return _UNAVAILABLE

    def members(self, recipe: Recipe, deadline: Deadline) -> Failed:
        return _UNAVAILABLE

    def documentation(self, recipe: Recipe, deadline: Deadline) -> Failed:
        return _UNAVAILABLE

    def index(self, package: str, deadline: Deadline) -> Failed:
        return _UNAVAILABLE

    def version(self, package: str) -> None:
        return None
