"""All that the rules of declarations ask of the program around them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import gast

from livetype.types.arguments import Arguments
from livetype.values.facts import LiveClass, MemberKind
from livetype.values.kinds import ClassInfo, Const, Frame, Instance, Value


@dataclass(frozen=True, slots=True)
class Member:
    owner: ClassInfo
    name: str
    value: Value | None
    declared: Value | None  # An unresolved annotation.


class Resolver(Protocol):
    """What names mean. By convention called `cx`."""

    frame: Frame  # Where the names are read.

    @property
    def generation(self) -> object:
        """Differs once the libraries' declarations have been read afresh."""

    def class_named(self, module: str, name: str) -> ClassInfo: ...

    def reference(self, node: gast.expr, /) -> Value:
        """What a name, dotted or not, stands for in a type expression."""

    def resolve(self, value: Value, /) -> Value:
        """The meaning of an `Annotation`. Any other value is itself."""

    def library_type(self, node: gast.Subscript, listed: Sequence[gast.expr], /) -> Value | None:
        """The meaning of a subscript that only some library gives it."""

    def bases(self, cls: ClassInfo, /) -> Sequence[Value]: ...

    def own_member(self, cls: ClassInfo, name: str, /) -> Member | None: ...

    def own_kinds(self, cls: ClassInfo, /) -> Mapping[str, MemberKind]: ...

    def class_of_frame(self, frame: Frame, /) -> ClassInfo | None: ...

    def class_of_live(self, live: LiveClass, /) -> ClassInfo: ...

    def builtin(self, name: str, *args: Value) -> Instance:
        return Instance(self.class_named("builtins", name), args)

    def standard(self, module: str, name: str, *args: Value) -> Instance:
        return Instance(self.class_named(module, name), args)

    @property
    def none(self) -> Instance:
        return Instance(self.class_named("types", "NoneType"))

    def constant(self, value: object) -> Instance:
        if value is None:
            return self.none
        kind = type(value)
        if value is ...:
            return Instance(self.class_named("types", "EllipsisType"), (), Const(value, kind))
        return Instance(self.class_named("builtins", kind.__name__), (), Const(value, kind))


class Behaviour(Resolver, Protocol):
    """What values do, which matching one against a protocol or a callable has to know."""

    def current(self, value: Value, /) -> Value:
        """The value with its present contents."""

    def holder_of_items(self, value: Instance, ancestor: ClassInfo, /) -> Instance:
        """The present state whose type arguments count for that ancestor."""

    def arguments_by_methods(self, value: Instance, ancestor: ClassInfo, /) -> tuple[Value, ...] | None:
        """What a user's bare `Mapping` or `Sequence` holds, by what its own methods give."""

    def find_member(self, owner: Value, name: str, /) -> Value | None: ...

    def special_method(self, receiver: Value, name: str, /) -> Value | None: ...

    def undeclared_item(self, iterable: Value, /) -> Value | None:
        """Any one item, where no declaration says as much."""

    def callback_result(self, callback: Value, passed: Arguments | None, /) -> Value:
        """With None, for any arguments."""

    def if_accepted(self, callee: Value, passed: Arguments, /) -> Value | None:
        """The call's result. None if the callee's annotations reject the arguments."""

    def declared_guard(self, callee: Value, passed: Arguments, /) -> Value | None:
        """The `TypeGuard` or `TypeIs` that it returns, if any."""

    def escape(self, value: Value, /) -> None:
        """Code that is not followed may change it."""

    def spend(self, steps: int, /) -> None: ...
