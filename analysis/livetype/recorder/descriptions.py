"""Describe a live value as plain data. Keeps none of its contents, and runs none of the program's code."""

from __future__ import annotations

from collections import Counter, UserDict, defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from ..worker.measures import EVIDENCE
from ..worker.readers import Reading
from .classes import ClassProfile, class_entry, module_names, qualified_name, stored_attributes
from .faults import Faults
from .journal import Journal, encode
from .layout import CLASSES
from .schemas import SCALAR_KINDS, Schemas, Sketch, SketchedField

Description = dict[str, Any]
Origin = Callable[[], "Reading | None"]

# These bound the time that one look takes, whatever the value.
_MAX_DEPTH = 4
_MAX_PARTS = 200
_SAMPLED_ITEMS = 4
_MAX_TUPLE = 16
_MAX_KEYS = 64
_MAX_SKETCH_DEPTH = 2
_MAX_ATTRIBUTES = 200
# A class's table of attributes is complete once this many instances in a row have added nothing.
_QUIET_INSTANCES = 12
_DESCRIPTIONS_PER_ATTRIBUTE = 4

_SCALARS = {
    id(cls): {"class": f"builtins:{cls.__name__}"} for cls in (type(None), bool, int, float, str, bytes)
}


class Describer:
    """Also keeps the recording's table of classes."""

    def __init__(
        self, journal: Journal, file_of: Callable[[str], str | None], faults: Faults, schemas: Schemas
    ) -> None:
        self.schemas = schemas
        self._journal, self._file_of, self._faults = journal, file_of, faults
        self._profiles: dict[int, ClassProfile] = {}
        self._clearings = 0

    def describe(self, value: object, origin: Origin) -> Description | None:
        """None for a mock, which says nothing of the real thing."""
        if self._clearings != self._journal.clearings:
            self._clearings = self._journal.clearings
            self._profiles.clear()
        return _SCALARS.get(id(type(value))) or _Look(self, origin).at(value, 0)

    def profile(self, cls: type) -> ClassProfile:
        profile = self._profiles.get(id(cls))
        if profile is None or profile.cls() is not cls:
            profile = ClassProfile(cls, self._file_of)
            profile.looks_left = _QUIET_INSTANCES
            if not profile.is_mock:
                entry = class_entry(cls, profile, self._file_of, self.schemas.is_name)
                self._journal.append(CLASSES, encode(entry))
            self._profiles[id(cls)] = profile
        return profile

    def measure(self, value: object, measure: Callable[[Any], Description]) -> Description:
        try:
            return measure(value)
        except Exception as error:  # Such as an array that is half built. Its class is still known.
            if self._faults.is_the_programs(error):
                raise
            return {}

    def sketch(self, value: Any, depth: int = 0) -> Sketch | None:
        """None unless it is a dict that could be a record."""
        cls = type(value)
        if not issubclass(cls, dict) or cls is Counter or cls is defaultdict or depth >= _MAX_SKETCH_DEPTH:
            return None
        pairs = list(islice(dict.items(value), _MAX_KEYS + 1))
        if len(pairs) > _MAX_KEYS or not all(type(key) is str for key, _ in pairs):
            return None
        return {key: self._field(held, depth) for key, held in pairs}

    def _field(self, value: Any, depth: int) -> SketchedField:
        if id(type(value)) in _SCALARS:
            return SketchedField(
                SCALAR_KINDS.get(id(type(value))), hash(value) if value == value else 0, None
            )
        profile = self.profile(type(value))
        if profile.measure:
            found = self.measure(value, profile.measure)
            return SketchedField((found.get("dtype"), len(found.get("shape", ()))), id(value), None)
        return SketchedField(profile.container or object, 0, self.sketch(value, depth + 1))

    def identity(self, value: Any, container: type) -> str:
        """The name of a class, function or module."""
        if container is type:
            return self.profile(value).name
        if container is ModuleType:
            return qualified_name(module_names(value).get("__name__"), "", self._file_of)
        return qualified_name(value.__module__, value.__qualname__, self._file_of)

    def note_attributes(self, profile: ClassProfile, attributes: dict[str, Description]) -> None:
        new = {}
        for name, description in attributes.items():
            known = profile.attributes.setdefault(name, set())
            if len(known) < _DESCRIPTIONS_PER_ATTRIBUTE and (text := repr(description)) not in known:
                known.add(text)
                new[name] = description
        if new and len(profile.attributes) <= _MAX_ATTRIBUTES:
            profile.looks_left = _QUIET_INSTANCES
            self._journal.append(CLASSES, encode({"class": profile.name, "attributes": new}))


class _Look:
    """One value's description, within one allowance."""

    def __init__(self, describer: Describer, origin: Origin) -> None:
        self._describer, self._origin, self._schemas = describer, origin, describer.schemas
        self._parts_left = _MAX_PARTS
        self._entered: set[int] = set()

    def at(self, value: Any, depth: int) -> Description | None:
        if scalar := _SCALARS.get(id(type(value))):
            return scalar
        profile = self._describer.profile(type(value))
        if profile.is_mock:
            return None
        found: Description = {"class": profile.name}
        container: Any = profile.container
        if profile.measure:
            return found | self._with_named_columns(self._describer.measure(value, profile.measure), depth)
        if container in (type, ModuleType, FunctionType):
            return found | {"is": self._describer.identity(value, container)}
        self._parts_left -= 1
        if depth >= _MAX_DEPTH or self._parts_left < 0:
            return found
        if container is dict:
            found |= self._mapping(value, depth + 1)
        elif container is UserDict:
            data = stored_attributes(value, profile).get("data")
            found |= self._mapping(data, depth + 1) if issubclass(type(data), dict) else {}
        elif container is tuple and tuple.__len__(value) <= (len(profile.fields) or _MAX_TUPLE):
            found["items"] = [self.at(each, depth + 1) for each in tuple.__iter__(value)]
            if profile.fields and all(self._is_attribute(profile, name) for name in profile.fields):
                found["fields"] = list(profile.fields)
        elif container:
            items = _first(container.__iter__(value))
            self._note_siblings(items, are_listed=True)
            found["elements"] = self._distinct(items, depth + 1)
        if (profile.has_dict or profile.slots) and id(value) not in self._entered:
            if profile.is_record and depth < 2:
                found["attributes"] = self._attributes(value, profile, depth + 1)
            if profile.looks_left > 0 and depth < 3 and (profile.is_own or not profile.is_record):
                profile.looks_left -= 1
                self._describer.note_attributes(profile, self._attributes(value, profile, max(depth + 1, 2)))
        return found

    def _attributes(self, value: object, profile: ClassProfile, depth: int) -> dict[str, Description]:
        self._entered.add(id(value))
        found = {}
        for name, held in islice(stored_attributes(value, profile).items(), _MAX_ATTRIBUTES):
            is_wanted = type(name) is str and name.isidentifier() and (profile.is_own or name[0] != "_")
            is_wanted = is_wanted and (not profile.is_open or self._is_attribute(profile, name))
            if is_wanted and (description := self.at(held, depth)):
                found[name] = description
        self._entered.discard(id(value))
        return found

    def _is_attribute(self, profile: ClassProfile, name: str) -> bool:
        return self._schemas.is_name(name) or name in profile.library_names

    def _with_named_columns(self, found: Description, depth: int) -> Description:
        evidence, columns, schemas = found.pop(EVIDENCE, ""), found.get("columns"), self._schemas
        if not columns or all(map(schemas.is_name, columns)):
            return found
        reading = evidence if evidence in ("query", "pivot") or depth > 1 else self._origin()
        if reading in ("header", "query"):
            schemas.note_header(columns)
        elif reading == "dump" and evidence != "keyed":
            schemas.note_dump(columns)
        schemas.note_cells(columns)
        named = {name: dtype for name, dtype in found.pop("columns").items() if schemas.is_name(name)}
        return (
            found | {"columns" if len(named) == len(columns) else "some_columns": named} if named else found
        )

    def _mapping(self, mapping: Any, depth: int) -> Description:
        pairs = list(islice(dict.items(mapping), _MAX_KEYS + 1))
        is_small = len(pairs) <= _MAX_KEYS and all(type(key) is str for key, _ in pairs)
        is_name = self._schemas.is_name
        if is_small and depth <= 2 and not all(is_name(key) for key, _ in pairs):
            self._note_read(mapping)
        named = {key: held for key, held in pairs if is_small and is_name(key)}
        rest = [pair for pair in pairs if not (is_small and pair[0] in named)][:_SAMPLED_ITEMS]
        self._note_siblings([held for _, held in rest], are_listed=False)
        found: Description = {"entries": {key: self.at(held, depth) for key, held in named.items()}}
        if rest or not named:
            found["keys"] = self._distinct([key for key, _ in rest], _MAX_DEPTH)
            found["elements"] = self._distinct([held for _, held in rest], depth)
        return found

    def _note_read(self, mapping: Any) -> None:
        """A dumped dict may be keyed by anything. One that holds arrays and other things is a batch."""
        reading = self._origin()
        if reading and (record := self._describer.sketch(mapping)):
            kinds = {each.kind for each in record.values()} - {None}
            if reading != "dump":
                self._schemas.note_header(record)
            elif len(kinds) > 1 and any(type(each) is tuple for each in kinds):
                self._schemas.note_dump(record)

    def _note_siblings(self, values: list[Any], *, are_listed: bool) -> None:
        records = [record for each in values if (record := self._describer.sketch(each))]
        self._schemas.note_siblings(records, are_listed=are_listed)

    def _distinct(self, values: list[Any], depth: int) -> list[Description]:
        found: list[Description] = []
        for value in values:
            if (description := self.at(value, depth)) and description not in found:
                found.append(description)
        return found


def _first(items: Iterable[Any]) -> list[Any]:
    return list(islice(items, _SAMPLED_ITEMS))
