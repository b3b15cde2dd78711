"""What some code defines, imports, calls, reads and stores. Plain data, with no positions in it."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

AT_IMPORT = ""  # The scope of all that runs when the module is imported.


class Import(NamedTuple):
    level: int
    module: str
    name: str  # Empty for `import module`.
    alias: str


class Uses(NamedTuple):
    """What one scope does with names. A name is a variable's, or an attribute's on any object."""

    calls: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()  # Used as values, and not called.
    strings: frozenset[str] = frozenset()  # The parts of those that are names, dotted or not.
    stores: frozenset[str] = frozenset()  # `owner.name` for each store. The owner is a variable, or empty.
    changes: frozenset[str] = frozenset()  # `variable` or `variable.name`, if changed in place.
    globals: frozenset[str] = frozenset()

    @classmethod
    def of_all(cls, parts: Iterable[Uses]) -> Uses:
        listed = list(parts)
        if len(listed) == 1:
            return listed[0]
        return cls(*(frozenset().union(*column) for column in zip(*listed, strict=True)))

    def mentions(self, names: frozenset[str] | set[str]) -> bool:
        return not (self.calls.isdisjoint(names) and self.reads.isdisjoint(names))

    def stored_on(self, *owners: str) -> list[str]:
        return _attributes(self.stores, owners)

    def changed_on(self, *owners: str) -> list[str]:
        """The attributes that are assigned to, or changed in place."""
        return _attributes(self.stores | self.changes, owners)

    @property
    def changed_variables(self) -> set[str]:
        return {each.partition(".")[0] for each in self.stores | self.changes}


def _attributes(paths: frozenset[str], owners: tuple[str, ...]) -> list[str]:
    parts = (each.partition(".") for each in paths)
    return sorted({name for owner, _, name in parts if name and owner in owners})


@dataclass
class Facts:
    # For `AT_IMPORT`, and for each outermost function under its qualified name.
    scopes: dict[str, Uses] = field(default_factory=dict)
    bases: dict[str, list[str]] = field(default_factory=dict)  # Their last names, for each class.
    # For each class, variable and decorated function made at import, the names that its making mentions.
    made_from: dict[str, list[str]] = field(default_factory=dict)
    imports: list[Import] = field(default_factory=list)

    @cached_property
    def uses(self) -> Uses:
        return Uses.of_all(self.scopes.values())

    @property
    def at_import(self) -> Uses:
        return self.scopes.get(AT_IMPORT) or Uses()

    @cached_property
    def attributes(self) -> set[str]:
        """What the bodies of its classes bind, and what its functions store on any variable."""
        bound = (each.rpartition(".") for each in self.made_from)
        stored = (each.partition(".") for each in self.uses.stores)
        return {name for owner, _, name in (*bound, *stored) if owner}

    def names(self, name: str) -> bool:
        """Whether the code defines, imports or uses the name in any way."""
        if any(each.rpartition(".")[2] == name for each in (*self.scopes, *self.made_from)):
            return True
        if any(name in (each.name, each.alias, *each.module.split(".")) for each in self.imports):
            return True
        uses = self.uses
        stored = (each.rpartition(".")[2] for each in uses.stores)
        return uses.mentions({name}) or name in uses.strings or name in stored

    def to_json(self) -> str:
        scopes = {name: [sorted(each) for each in uses] for name, uses in self.scopes.items()}
        return json.dumps([scopes, self.bases, self.made_from, self.imports])

    @classmethod
    def from_json(cls, text: str) -> Facts:
        scopes, bases, made_from, imports = json.loads(text)
        scopes = {name: Uses(*map(frozenset, columns)) for name, columns in scopes.items()}
        return cls(scopes, bases, made_from, [Import(*each) for each in imports])
