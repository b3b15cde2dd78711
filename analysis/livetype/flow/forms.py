"""The lowered form of a file: constraints between numbered registers. It holds only plain data."""

from __future__ import annotations

import marshal
from typing import Any, NamedTuple

from livetype.values.facts import ParameterKind

Register = int  # Holds the values of one expression, or of one assignment to a variable.
NOWHERE: Register = 0  # Stands for a value that is not known, and for a result that nothing uses.
Key = str | int
# `__getitem__` and `__setitem__` are lowered once more for each, since each kind of key finds other values.
KEY_CLASSES = ("str", "int", "slice")

# A constraint is a tuple: its kind, the register of its result, and then what the comment lists.
Constraint = tuple[Any, ...]
(
    COPY,  # source
    CONSTANT,  # the name of a built-in class
    FREE_NAME,  # name
    IMPORT,  # level, module, and the name taken from it or ""
    FUNCTION,  # its index
    CLASS,  # its index
    INSTANCE,  # class, type arguments, whether those are a tuple's items
    SUBCLASS,  # instance
    ATTRIBUTE,  # owner, name
    # All that follow need the classes' bases, and wait until those are known.
    NAMED_ATTRIBUTE,  # owner, how the name starts, how it ends
    STORE,  # owner, name, source
    CALL,  # callee or receiver, the method's name or "", `CallShape`, line
    SUPER,  # the index of the class
    CONTAINER,  # the name of a built-in class, `(key, its register, the value's)` for each item
    ITEM,  # container, index, the key if it is a constant
    SLICE,  # container
    PUT,  # container, index, the key if it is a constant, source
    ELEMENT,  # iterable
    UNPACK,  # source, targets, the position of the starred one or None
    OPERATE,  # left, the operator's name, right or None, whether it is in place
    NARROW,  # source, the classes tested for or NOWHERE for None, whether it passed
    AWAIT,  # source
) = range(22)
FIRST_LATE = NAMED_ATTRIBUTE

# The arguments, the keywords of the last ones, `*`, `**`, and `(position, value)` for those that are literal.
CallShape = tuple[tuple[Register, ...], tuple[str, ...], Register, Register, tuple[tuple[int, Any], ...]]
Signature = tuple[tuple[str, ParameterKind, bool], ...]  # Each parameter, and whether it has a default.
Decorator = tuple[str, tuple[str, ...], tuple[Register, ...]]  # Its name, the names it lists, its arguments.
Template = tuple[str, str, str]  # What precedes a class's name, what follows, and `lower` or `upper`.


class Unit(NamedTuple):
    """A function, or all that runs when the module is imported."""

    name: str  # Qualified. Empty for the module.
    owner: int | None  # The class in whose body it stands.
    outer: int | None  # The unit that defines it.
    kind: str  # The built-in decorator that it has, or "manager" for a context manager.
    signature: Signature
    parameters: tuple[Register, ...]
    annotations: tuple[Register, ...]
    promised: Register
    result: Register
    passes: tuple[int, ...]  # The parameters that it returns. Each call gets its own argument back.
    decorators: tuple[Decorator, ...]
    constraints: list[Constraint]


class ClassForm(NamedTuple):
    name: str  # Qualified.
    bases: tuple[Register, ...]
    namespace: dict[str, Register]
    fields: tuple[str, ...]  # What its methods store on `self`.
    record: tuple[str, ...]  # The fields that its generated `__init__` takes.


class FileForm(NamedTuple):
    registers: int
    units: list[Unit]  # The module comes first.
    classes: list[ClassForm]
    variables: dict[str, Register]
    star_imports: list[tuple[int, str]]  # The level and the module.
    templates: list[Template]  # By which it looks up a method for an object's class.
    # For each attribute's name: the line and the UTF-8 column at which a use ends, and its receiver.
    receivers: dict[str, list[tuple[int, int, Register]]]

    def to_bytes(self) -> bytes:
        units, classes = [*map(tuple, self.units)], [*map(tuple, self.classes)]
        return marshal.dumps((self.registers, units, classes, *self[3:]))

    @classmethod
    def from_bytes(cls, data: bytes) -> FileForm:
        registers, units, classes, *rest = marshal.loads(data)
        return cls(registers, [*map(Unit._make, units)], [*map(ClassForm._make, classes)], *rest)
