"""What a class says of its instances, found without running any code of theirs or of its own."""

from __future__ import annotations

import sys
import weakref
from collections import UserDict, deque
from collections.abc import Callable, Iterator
from functools import cached_property
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from ..worker import nest_predicates as predicates
from ..worker.measures import attribute_tables, measure_for
from ..worker.nest import classify

# A metaclass may redefine any attribute of its classes.
_mro, _namespace, qualname_of, _module = (
    vars(type)[name].__get__ for name in ("__mro__", "__dict__", "__qualname__", "__module__")
)
_CONTAINERS = (dict, tuple, list, set, frozenset, deque, UserDict, type, ModuleType, FunctionType)


class ClassProfile:
    def __init__(self, cls: type, file_of: Callable[[str], str | None]) -> None:
        bases = _mro(cls)
        self.cls, self._file_of = weakref.ref(cls), file_of
        self.name = qualified_name(module_of(cls), qualname_of(cls), file_of)
        self.is_own = self.name.partition(":")[0].endswith((".py", "__main__"))
        self.is_mock = any(qualname_of(each) == "NonCallableMock" for each in bases)
        self.container = next((kind for kind in _CONTAINERS if any(each is kind for each in bases)), None)
        self.measure = measure_for([(module_of(each), qualname_of(each), _namespace(each)) for each in bases])
        self.tables = attribute_tables([(module_of(each), qualname_of(each)) for each in bases])
        self.has_dict = type(find(cls, "__dict__")) in (GetSetDescriptorType, MemberDescriptorType)
        self.slots = [name for each in bases if "__slots__" in _namespace(each) for name in _slots(each)]
        fields = find(cls, "_fields")
        stand_in = _StandIn(cls, fields if type(fields) is tuple else None)
        self.fields: tuple[str, ...] = fields if predicates.is_namedtuple(stand_in) else ()
        self.nest = "namedtuple" if self.fields else _nest_label(stand_in)
        # Two instances of such a class may have nothing in common, so each is described by itself.
        self.is_record = any(find(cls, mark) for mark in ("__attrs_attrs__", "__dataclass_fields__")) or (
            self.has_dict and not any(name[:1] != "_" for each in bases for name in _names(each))
        )
        # Any other class is a library's, whose own code names its attributes.
        self.is_open = self.is_own or self.is_record or self.container is dict or bool(self.tables)
        self.looks_left = 0
        self.attributes: dict[str, set[str]] = {}  # The descriptions that have been written.

    @cached_property
    def library_names(self) -> set[str]:
        """What the libraries among its bases spell, in their bodies and methods."""
        found: set[str] = set()
        for base in _mro(self.cls()):
            name = qualified_name(module_of(base), "", self._file_of)
            if _is_reachable(base) and not name.endswith((".py:", "__main__:")):
                found.update(_names(base), find(base, "__dataclass_fields__") or ())
                methods = [each for each in list(_namespace(base).values()) if type(each) is FunctionType]
                found.update(name for each in methods for name in each.__code__.co_names)
        return found


class _StandIn:
    """Passes for an instance in `isinstance`. A real one could be a proxy, which that would wake."""

    def __init__(self, cls: type, fields: object) -> None:
        self._cls, self._fields = cls, fields

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._cls


def _nest_label(stand_in: _StandIn) -> str:
    cls = stand_in.__class__
    if find(type(cls), "__hash__") is not find(type, "__hash__") or find(type(cls), "__getattr__"):
        return ""  # The predicates would run its metaclass.
    try:
        return classify(stand_in)
    except AttributeError:  # A library's own check wanted more than the class.
        return ""


def find(cls: type, name: str) -> Any:
    """A class's attribute as it is stored, or None."""
    for base in _mro(cls):
        if name in _namespace(base):
            return _namespace(base)[name]
    return None


def stored_attributes(value: object, profile: ClassProfile) -> dict[Any, Any]:
    """A new dict of what the instance itself holds."""
    cls = type(value)
    held = find(cls, "__dict__").__get__(value) if profile.has_dict else None
    found = dict.copy(held) if type(held) is dict else {}
    for table in profile.tables:
        if issubclass(type(found.get(table)), dict):
            found.update(dict.items(found.pop(table)))
    for name in profile.slots:
        if type(slot := find(cls, name)) is MemberDescriptorType:
            try:
                found[name] = slot.__get__(value)
            except AttributeError:  # It is not set.
                continue
    return found


def class_entry(
    cls: type, profile: ClassProfile, file_of: Callable[[str], str | None], is_name: Callable[[str], bool]
) -> dict[str, Any]:
    """Its line in the table of classes. Members are listed only where no name leads to their class."""
    bases = _mro(cls)[:-1]
    entry: dict[str, Any] = {"class": profile.name}
    entry["bases"] = [qualified_name(module_of(each), qualname_of(each), file_of) for each in bases[1:]]
    members = {name for each in bases if not _is_reachable(each) for name in _names(each) if name[:1] != "_"}
    members = {name for name in members if is_name(name) or type(find(cls, name)) in (FunctionType, property)}
    if members:
        entry["members"] = sorted(members)
    if profile.nest:
        entry["nest"] = profile.nest
    return entry


def qualified_name(module: object, qualname: str, file_of: Callable[[str], str | None]) -> str:
    """A file of the project is named by its path, since its module's name depends on how it was started."""
    name = module if type(module) is str else ""
    filename = module_names(sys.modules.get(name)).get("__file__")
    return f"{(type(filename) is str and file_of(filename)) or name}:{qualname}"


def module_names(module: object) -> dict[str, Any]:
    """A lazy module would load at the touch of any attribute."""
    return vars(ModuleType)["__dict__"].__get__(module) if issubclass(type(module), ModuleType) else {}


def module_of(cls: type) -> str:
    try:
        name = _module(cls)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def _is_reachable(cls: type) -> bool:
    return module_names(sys.modules.get(module_of(cls))).get(qualname_of(cls)) is cls


def _names(cls: type) -> list[str]:
    return [name for name in list(_namespace(cls)) if type(name) is str]


def _slots(cls: type) -> Iterator[str]:
    return (name for name, each in list(_namespace(cls).items()) if type(each) is MemberDescriptorType)
