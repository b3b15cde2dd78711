"""The values that only type expressions and class headers spell."""

from __future__ import annotations

from livetype.values.kinds import Instance, Modelled, Value


class TypingForm(Modelled):
    """A name in `typing` whose stub does not say what it means, such as `Optional`."""

    name: str


class Alias(Modelled):
    meant: Value  # An `Annotation`, if it may look ahead.


class NewType(Modelled):
    instance: Instance


class ClassOf(Modelled):
    """`type[X]`, where X is not a known class."""

    instance: Value


class Guard(Modelled):
    """`TypeGuard[X]`, or if it is strict, `TypeIs[X]`."""

    promised: Value
    is_strict: bool


class Unpack(Modelled):
    """`*Ts`."""

    packed: Value


class Pack(Modelled):
    """What solves a `TypeVarTuple`."""

    items: tuple[Value, ...]


class ParametersOf(Modelled):
    """What solves a `ParamSpec`: a callable's parameters, after the first few."""

    function: Value
    skipped: int


class GenericBase(Modelled):
    parameters: tuple[Value, ...] = ()


class ProtocolBase(GenericBase):
    pass


class TupleBase(Modelled):
    """In a header, after the base `tuple[X, Y]`."""

    items: tuple[Value, ...]


class MetaclassKeyword(Modelled):
    metaclass: Value
