"""Objects that are equal only when identical, so that comparing and hashing them costs nothing."""

from __future__ import annotations

import dataclasses
import weakref
from typing import Any, dataclass_transform

_table: dict[tuple[object, ...], weakref.KeyedRef[Any, Any]] = {}


def _forget(reference: weakref.KeyedRef[Any, Any], table: dict[Any, Any] = _table) -> None:
    if table.get(reference.key) is reference:
        del table[reference.key]


@dataclass_transform(eq_default=False, field_specifiers=(dataclasses.field,))
class _Interning(type):
    _defaults: tuple[object, ...]

    def __init__(cls, *args: Any) -> None:
        super().__init__(*args)
        record: Any = cls
        dataclasses.dataclass(eq=False)(record)
        cls._defaults = tuple(each.default for each in dataclasses.fields(record) if each.init)

    def __call__(cls, *fields: object) -> Any:
        key = (cls, *fields, *cls._defaults[len(fields) :])
        reference = _table.get(key)
        found = None if reference is None else reference()
        if found is None:
            found = super().__call__(*fields)
            _table[key] = weakref.KeyedRef(found, _forget, key)
        return found


class Interned(metaclass=_Interning):
    """Subclasses are dataclasses, built by position. Fields with `init=False` are derived caches."""
