"""Import lsprotocol without building the message classes that are never used.

attrs compiles methods for each of its 550 classes, which takes 0.3 s and 19 MB. A session uses a few
dozen, so here each is built when it is first needed. This relies on how the pinned version of
lsprotocol declares them; a test compares the result with an ordinary import.
"""

from __future__ import annotations

import threading
from typing import Any

import attrs

_TRIGGERS = ("__attrs_attrs__", "__init__")  # Converting a class reads one, and calling it the other.
_PER_CLASS = ("__dict__", "__weakref__")
_define = attrs.define
_building = threading.RLock()


class _Trigger:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        with _building:
            if vars(owner).get(self._name) is self:
                _build(owner)
        return getattr(owner if instance is None else instance, self._name)


def import_lsprotocol() -> None:
    """Call this before anything else imports it."""
    attrs.define = _defer  # type: ignore[assignment]
    try:
        import lsprotocol.types
    finally:
        attrs.define = _define
    import lsprotocol._hooks

    # It would otherwise resolve every class's annotations, and so build them all.
    lsprotocol._hooks._resolved_forward_references = True


def _defer(cls: type) -> type:
    for name in _TRIGGERS:
        setattr(cls, name, _Trigger(name))
    return cls


def _build(cls: type) -> None:
    from lsprotocol.types import ALL_TYPES_MAP

    # A twin is built and copied over, the triggers last, so that no other thread meets half a class.
    declared = {name: value for name, value in vars(cls).items() if name not in (*_TRIGGERS, *_PER_CLASS)}
    twin = attrs.resolve_types(_define(type(cls.__name__, (), declared), slots=False), ALL_TYPES_MAP, {})
    for name in declared.keys() - vars(twin).keys():
        delattr(cls, name)
    for name in (*(vars(twin).keys() - {*_TRIGGERS, *_PER_CLASS}), *_TRIGGERS):
        setattr(cls, name, vars(twin)[name])
