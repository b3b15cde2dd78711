"""The values that keep a call's arguments for later."""

from __future__ import annotations

from livetype.types.arguments import Arguments
from livetype.values.kinds import Modelled
from livetype.values.models import AroundFunction


class PartialFunction(AroundFunction):
    title = "partial"
    fixed: Arguments


class PartialMethod(AroundFunction):
    fixed: Arguments


class FieldSpecifier(Modelled):
    """`field(...)` in the body of a record."""

    title = "Field"
    given: Arguments


class BaseArguments(Modelled):
    """What an object passed to the `__init__` of a library's base."""

    given: Arguments
