"""Look inside the caller's objects without running any of their code.

`isinstance`, `getattr` and `vars` can all reach a property or a metaclass, so they are used only on
objects whose exact class is one of Python's own.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import types
from collections.abc import Mapping
from typing import Any, TypeGuard, TypeVar

from livetype.worker.public_names import static_attribute

Kind = TypeVar("Kind")
ABSENT: Any = object()
MAX_WRAPPERS = 32  # `__wrapped__` can form a cycle.
_SLOTS = (types.GetSetDescriptorType, types.MemberDescriptorType)


def is_a(value: object, kind: type[Kind]) -> TypeGuard[Kind]:
    """`isinstance`, by the real class alone."""
    return any(each is kind for each in of_class(type(value), "__mro__"))


def is_exactly(value: object, *kinds: type) -> bool:
    """Unlike `type(value) in kinds`, this does not ask a metaclass to compare."""
    return any(type(value) is each for each in kinds)


def of_class(cls: type, name: str) -> Any:
    """What `type` itself keeps on a class: `__name__`, `__mro__`, `__dict__` and their like."""
    return vars(type)[name].__get__(cls)


def module_of(cls: type) -> str:
    try:
        name = of_class(cls, "__module__")
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def own_dictionary(value: object) -> Mapping[str, Any]:
    for cls in of_class(type(value), "__mro__"):
        slot = of_class(cls, "__dict__").get("__dict__")
        if is_exactly(slot, *_SLOTS):
            found = slot.__get__(value)
            return found if is_exactly(found, dict, types.MappingProxyType) else dict(dict.items(found))
    return {}


def field(value: object, name: str) -> Any:
    """What an object holds in a slot or in its own dictionary, or else `ABSENT`."""
    member = static_attribute(type(value), name)
    if type(member) is types.MemberDescriptorType:
        with contextlib.suppress(AttributeError):
            return member.__get__(value)
    if static_attribute(type(member), "__set__") is not None:
        return ABSENT  # A property comes before the dictionary.
    return own_dictionary(value).get(name, ABSENT)


def annotations_of(owner: type | types.FunctionType) -> Mapping[str, Any]:
    if sys.version_info >= (3, 14):  # From here on, reading them as values would evaluate them.
        import annotationlib

        written = annotationlib.get_annotations(owner, format=annotationlib.Format.STRING)
        return dict(written)
    if type(owner) is types.FunctionType:
        return owner.__annotations__
    found = own_dictionary(owner).get("__annotations__")
    return found if type(found) is dict else {}


def closure_of(function: types.FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The variable is not yet assigned.
            found[name] = cell.cell_contents
    return found


def wrapped_by(value: object) -> Any:
    """The callable that a decorator's result or a method descriptor stands for, or else `ABSENT`."""
    if is_a(value, property):
        return ABSENT if (getter := vars(property)["fget"].__get__(value)) is None else getter
    if is_a(value, functools.cached_property):
        return field(value, "func")
    return ABSENT if is_a(value, type) else field(value, "__wrapped__")


def innermost_function(value: object) -> types.FunctionType | None:
    """The function that was written under any decorators."""
    found = None
    for _ in range(MAX_WRAPPERS):
        found = value if type(value) is types.FunctionType else found
        if (value := wrapped_by(value)) is ABSENT:
            break
    return found
