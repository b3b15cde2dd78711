"""A state in which a run can read the tables. Each row is a cell, so traces outlive a solve."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import gast

from livetype.engine.store import Key
from livetype.flow import terms
from livetype.flow.guessing import MAX_LISTED, Catalogue, families
from livetype.flow.tables import NOTHING, Entry, FlowTables, Place
from livetype.flow.terms import Type
from livetype.index import usage
from livetype.interp import cells, tabled
from livetype.interp.interpreter import Interpreter
from livetype.interp.tabled import Depth
from livetype.program.states import State
from livetype.program.tables import spelling
from livetype.program.tables.guesser import UsageGuesser
from livetype.project.sources import source_of
from livetype.syntax.nodes import walk
from livetype.syntax.paths import FunctionNode, qualified_name
from livetype.syntax.scopes import scope_of
from livetype.types.frames import source_of_frame
from livetype.values.joins import join
from livetype.values.kinds import UNKNOWN, ClassInfo, Value


def place_of(function: FunctionNode) -> Place:
    return str(source_of(function).path), qualified_name(function)


def informed(state: State, tables: FlowTables, depth: Depth, *, guesses: bool) -> State:
    key = state, tables, depth, guesses
    if key not in state.run.states:
        state.run.states[key] = TabledState(state, tables, depth, guesses)
    return state.run.states[key]


class TabledState(State):
    def __init__(self, parent: State, tables: FlowTables, depth: Depth, guesses: bool) -> None:
        super().__init__(parent.run, parent)
        self._tables, self._depth, self._guesses = tables, depth, guesses
        self._path = str(source_of_frame(parent.run.frame).path)
        if Catalogue not in tables.memo:
            tables.memo[Catalogue] = Catalogue(tables, parent.run.program.flow.libraries)
        self._catalogue: Catalogue = tables.memo[Catalogue]
        self._rows: dict[object, object] = {}

    @cached_property
    def _cx(self) -> Interpreter:
        cx = State(self.run).interpreter()
        cx.static = True
        return cx

    @cached_property
    def _guesser(self) -> UsageGuesser:
        return UsageGuesser(self._cx, self._catalogue)

    def read(self, key: Key) -> Any:
        name = key[1]
        if name is cells.TABLES:
            return self._depth
        if name is cells.GUESSER:
            return self._guesser if self._guesses else None
        if type(name) is tuple and name[0] is cells.KNOWN:
            if name not in self._rows:
                self._rows[name] = getattr(self, f"_{name[1]}")(*name[2:])
            return self._rows[name]
        return super().read(key)

    def _value(self, entry: Entry, used: frozenset[str] | set[str] = frozenset()) -> Value | None:
        found, is_guess = entry
        if terms.says_nothing(found) or (is_guess and not self._guesses):
            return None
        found = spelling.without_stand_ins(found, self._path)
        found = (
            tuple([each for each in found if each[1] != "typing" or each[2].endswith("Iterator")])
            if any(each[1] == "builtins" for each in found)
            else found
        )
        having = [each for each in found if not used or used <= self._members(each)]
        if not terms.says_nothing(tuple(having)):
            found = (*having, *(each for each in found if each == terms.NONE))
        value = spelling.value_of(self._cx, self._fewer(found))
        has_gap = self._depth is Depth.GAPS and any(each[0] == terms.OPAQUE for each in entry[0])
        return None if value is UNKNOWN else join((value, UNKNOWN)) if has_gap else value

    def _members(self, term: terms.Term) -> frozenset[str]:
        if term[0] in (terms.TUPLE, terms.ENTRIES):
            term = terms.built_in("tuple" if term[0] == terms.TUPLE else "dict")
        return self._catalogue.described(term)[1]

    def _fewer(self, found: Type) -> Type:
        """Several subclasses become their base. That also spares reading the others' definitions."""
        own = [each for each in found if each[0] == terms.OWN_OBJECT]
        if len({each[:3] for each in found}) <= MAX_LISTED or len(own) < 2:
            return found
        related = families(map(self._catalogue.described, own)).values()
        bases = [base for each in related for base in self._catalogue.one_of(each, set())]
        return (*bases, *(each for each in found if each not in own))

    def _parameter(self, function: FunctionNode, name: str) -> Value | None:
        """Of the classes that reach it, those that have the members which the function reads."""
        uses = usage.inside(function, name)
        is_plain = not uses.is_tested and len(scope_of(function).bound.get(name, ())) == 1
        return self._value(
            self._tables.parameter(place_of(function), name), uses.members if is_plain else set()
        )

    def _field(self, cls: ClassInfo, name: str) -> Value | None:
        place = spelling.place_of(cls)
        if cls.in_workspace:
            return self._value(self._tables.field(place, name))
        return self._value(self._tables.library_fields.get(place, {}).get(name, NOTHING))

    def _variable(self, name: str) -> Value | None:
        file = self._tables.files.get(self._path)
        return self._value(file.variables.get(name, NOTHING)) if file else None

    def _result(self, function: FunctionNode) -> tabled.Result | None:
        path, name = place_of(function)
        file = self._tables.files.get(path)
        if file is None or name not in file.results or isinstance(function, gast.Lambda):
            return None
        found, is_guess = entry = file.results[name]
        is_guess |= self.run.program.flow.has_changed(source_of(function))  # Running it is safer.
        is_own_kind = isinstance(function, gast.AsyncFunctionDef) or scope_of(function).is_generator
        is_whole = (
            _is_definite(found)
            and not (is_guess or is_own_kind)
            and name not in file.generic | file.computing
        )
        if is_whole and found[0] == terms.NONE:
            return tabled.Result(self._cx.none, not _may_return(function))
        value = self._value(entry)
        return tabled.Result(value, is_whole) if value else None


def _may_return(function: FunctionNode) -> bool:
    return any(isinstance(each, gast.Return) and each.value for each in walk(function))


def _is_definite(found: Type) -> bool:
    """One class, and the same for what it holds. A run may well rule out a None beside it."""
    others = [each for each in found if each != terms.GAP]
    if len(others) != 1:
        return False
    kind, _, _, arguments = others[0]
    return kind in (terms.OBJECT, terms.TUPLE, terms.OWN_OBJECT) and all(map(_is_definite, arguments))
