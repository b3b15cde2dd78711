"""What a solve leaves: plain tables, by file and by qualified name. They hold no syntax."""

from __future__ import annotations

import marshal
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from livetype.flow import terms
from livetype.flow.terms import Type

Place = tuple[str, str]  # A file, and a qualified name in it. The name of the module's own code is empty.
Entry = tuple[Type, bool]  # With whether it rests on a guess.
NOTHING: Entry = (), False
Edge = tuple[str, str, int]  # The caller's place, and the line. That is 0 if the call only may happen.
# After a name in `library_fields`, it marks that there is a store, even if nothing is known of the value.
STORE_MARK = "="
# The project's classes that an attribute is used on, whether it has libraries' too, and whether that is all.
Receiver = tuple[tuple[Place, ...], bool, bool]


class ClassTable(NamedTuple):
    mro: tuple[Place, ...]
    library_bases: Type
    names: tuple[str, ...]  # Those that it defines or stores itself.
    fields: dict[str, Entry]
    escapes: bool  # Some code gives its instances attributes under computed names.


class FileTable(NamedTuple):
    digest: str  # Of the text that was solved.
    module: str
    imported: tuple[str, ...]  # The workspace's files.
    packages: tuple[str, ...]
    standard_modules: tuple[str, ...]
    classes: dict[str, ClassTable]
    parameters: dict[str, dict[str, Entry]]
    results: dict[str, Entry]
    generic: frozenset[str]  # The functions whose result depends on what they are given.
    variables: dict[str, Entry]
    callers: dict[str, tuple[Edge, ...]]
    computing: frozenset[str]  # The functions that tensors or frames flow through.
    clear: frozenset[str]  # Those in which every operation suits its operands.
    receivers: bytes = marshal.dumps({})  # Packed, since only a search reads them.


class FlowTables:
    def __init__(self, files: dict[str, FileTable], library_fields: dict[Place, dict[str, Entry]]) -> None:
        self.files = files
        self.library_fields = library_fields  # What the project stores on the objects of libraries.
        self.memo: dict[object, Any] = {}  # For what other layers derive from them.
        self._kin: dict[Place, list[Place]] = {}

    def to_bytes(self) -> bytes:
        files = {
            path: tuple(each._replace(classes={name: tuple(cls) for name, cls in each.classes.items()}))  # type: ignore[misc]
            for path, each in self.files.items()
        }
        return marshal.dumps((files, self.library_fields))

    @classmethod
    def from_bytes(cls, data: bytes) -> FlowTables:
        plain, library_fields = marshal.loads(data)
        files = {path: FileTable._make(each) for path, each in plain.items()}
        for file in files.values():
            file.classes.update({name: ClassTable._make(each) for name, each in file.classes.items()})
        return cls(files, library_fields)

    def says_the_same_as(self, other: FlowTables) -> bool:
        mine, theirs = ({path: file[1:-1] for path, file in each.files.items()} for each in (self, other))
        return mine == theirs and self.library_fields == other.library_fields

    def parameter(self, function: Place, name: str) -> Entry:
        file = self.files.get(function[0])
        return file.parameters.get(function[1], {}).get(name, NOTHING) if file else NOTHING

    def cls(self, place: Place) -> ClassTable | None:
        file = self.files.get(place[0])
        return file.classes.get(place[1]) if file else None

    def classes(self) -> Iterator[tuple[Place, ClassTable]]:
        return (
            ((path, name), each) for path, file in self.files.items() for name, each in file.classes.items()
        )

    @cached_property
    def _descendants(self) -> dict[Place, list[ClassTable]]:
        found = defaultdict(list)
        for _, each in self.classes():
            for ancestor in each.mro:
                found[ancestor].append(each)
        return found

    def field(self, cls: Place, name: str) -> Entry:
        """Of an instance of the class, or of any subclass."""
        if cls not in self._kin:
            self._kin[cls] = list(
                {place: None for each in self._descendants.get(cls, ()) for place in each.mro}
            )
        return joined(table.fields.get(name, NOTHING) for each in self._kin[cls] if (table := self.cls(each)))

    @cached_property
    def stored_on_libraries(self) -> dict[str, tuple[tuple[Place, Entry], ...]]:
        """For each attribute, the libraries' classes that it is stored on, or on a subclass of."""
        found = defaultdict(list)
        for place, held in self.library_fields.items():
            for name in (each.removesuffix(STORE_MARK) for each in held if each.endswith(STORE_MARK)):
                found[name].append((place, held.get(name, NOTHING)))
        for _, cls in self.classes():
            for base in cls.library_bases:
                for name, entry in cls.fields.items():
                    found[name].append((base[1:3], entry))
        return {name: tuple(rows) for name, rows in found.items()}

    def callers(self, function: Place) -> tuple[Edge, ...]:
        file = self.files.get(function[0])
        return file.callers.get(function[1], ()) if file else ()

    def receivers(self, path: str, name: str) -> dict[tuple[int, int], Receiver]:
        """For a member of the project's classes, by the line and the UTF-8 column at which each use ends."""
        file = self.files.get(path)
        return marshal.loads(file.receivers).get(name, {}) if file else {}

    def distances(self, function: Place) -> dict[Place, int]:
        """All the code that leads to the function, the nearest first, with the number of calls between."""
        found = {function: 0}
        for place in (queue := [function]):
            for path, name, _ in self.callers(place):
                if (path, name) not in found:
                    found[path, name] = found[place] + 1
                    queue.append((path, name))
        return found

    def may_meet(self, one: str, other: str) -> bool:
        """A repository may hold many programs, each in a top-level folder that no other imports from."""
        for importer, imported in ((one, other), (other, one)):
            if importer not in self.files or imported not in self.files:
                return True
            folder, dot, _ = self.files[imported].module.partition(".")
            known = (
                self.files[each] for each in (importer, *self.files[importer].imported) if each in self.files
            )
            if not dot or any(each.module.partition(".")[0] == folder for each in known):
                return True
        return False


def joined(entries: Iterable[Entry]) -> Entry:
    """A guess counts only where nothing else is known."""
    listed = list(entries)
    certain = tuple({each: None for found, is_guess in listed if not is_guess for each in found})
    if not terms.says_nothing(certain):
        return certain, False
    every = tuple({each: None for found, _ in listed for each in found})
    return every, every != certain
