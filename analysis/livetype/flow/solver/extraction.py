"""Run a solve from start to end, and copy what it found into tables."""

from __future__ import annotations

import marshal
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from livetype.engine import faults
from livetype.flow import forms, terms
from livetype.flow.guessing import Catalogue
from livetype.flow.solver import calls, gaps, sources
from livetype.flow.solver.atoms import (
    Box,
    ClassObject,
    File,
    LibraryValue,
    Method,
    ModuleObject,
    Object,
    OwnClass,
    Routine,
    Super,
)
from livetype.flow.solver.screening import Screen
from livetype.flow.solver.sets import MAX_FAMILIES, Atom, AtomSet
from livetype.flow.solver.solving import Solver
from livetype.flow.tables import ClassTable, Edge, Entry, FileTable, FlowTables, Receiver, joined
from livetype.flow.terms import Term, Type

MAX_DEPTH = 3  # Of containers in containers.
MAX_ENTRIES = 16
LEAST_SHARE = 0.1  # Of the calls, for a class to count as a usual argument.


def solved(
    net: Solver, paths: Iterable[Path], digest_of: Callable[[str], str]
) -> Generator[None, None, FlowTables]:
    """It yields wherever it can pause. After a bug of ours the tables are empty."""
    listed = list(paths)
    try:
        tables = yield from _solved(net, listed, digest_of)
    except Exception as error:
        faults.contain(error, "the project's flow graph")
        net.are_bases_known = False
        files = filter(None, map(net.load, listed))
        tables = FlowTables(
            {each.path: _outline(each, digest_of(each.path))._replace(classes={}) for each in files}, {}
        )
    yield from net.graph.release()
    return tables


def _solved(
    net: Solver, paths: Iterable[Path], digest_of: Callable[[str], str]
) -> Generator[None, None, FlowTables]:
    tables = FlowTables({}, {})
    yield from net.start(paths)
    for path, file in net.files.items():
        tables.files[path] = _outline(file, digest_of(path))
    guesses = sources.Guesses(net, Catalogue(tables, net.libraries))
    yield from guesses.find_handlers()
    yield from sources.from_runners(net)
    yield from net.constrain()
    yield from net.settle()
    yield from sources.from_frameworks(net)
    yield from net.settle()
    yield from _screen(net, tables)
    yield from gaps.mark(net)
    yield from guesses.make()
    yield from _Copier(net, tables).copy()
    return tables


def _outline(file: File, digest: str) -> FileTable:
    classes = {
        cls.form.name: ClassTable(
            tuple([(each.file.path, each.form.name) for each in cls.mro]),
            tuple(cls.library_bases),
            (*cls.namespace, *cls.form.fields),
            {},
            False,
        )
        for cls in file.classes
    }
    imported, packages, standard = (
        tuple(sorted(each)) for each in (file.imported, file.packages, file.standard_modules)
    )
    none = frozenset[str]()
    return FileTable(
        digest, file.source.name, imported, packages, standard, classes, {}, {}, none, {}, {}, none, none
    )


def _screen(net: Solver, tables: FlowTables) -> Iterator[None]:
    screen, suspects = Screen(net), set[Routine]()
    for file in net.files.values():
        suspects.update(filter(screen.suspects, file.functions))
        yield
    for path, file in net.files.items():
        doubted = {each for each in file.functions if each in suspects or screen.has_strange_names(each)}
        computing = {each.unit.name for each in file.functions if screen.computes(_sets_of(each))}
        # A mistake may show only with a caller's arguments, and an inner function runs with its outer one.
        doubted |= {each for each in file.functions if not doubted.isdisjoint(each.callees)}
        names = {each.unit.name for each in doubted} | computing
        names |= {name[:at] for name in names for at, letter in enumerate(name) if letter == "."}
        clear = frozenset({each.unit.name for each in file.functions} - names)
        tables.files[path] = tables.files[path]._replace(computing=frozenset(computing), clear=clear)
        yield


def _sets_of(function: Routine) -> list[AtomSet]:
    """What comes into it: its parameters, the fields that it reads, and the results of its calls."""
    unit, nodes = function.unit, function.file.nodes
    made = [each[1] for each in unit.constraints if each[0] in (forms.ATTRIBUTE, forms.CALL, forms.ELEMENT)]
    return [nodes[each] for each in (*unit.parameters, *made)]


class _Copier:
    def __init__(self, net: Solver, tables: FlowTables) -> None:
        self._net, self._tables = net, tables
        self._types: dict[tuple[AtomSet, int], Type] = {}

    def copy(self) -> Iterator[None]:
        net, files = self._net, self._tables.files
        for name, stored in net.fields.items():
            for cls, node in stored.items():
                _add(files[cls.file.path].classes[cls.form.name].fields, name, self._entry(node))
            yield
        for place, held in net.library_fields.items():
            if found := {name: self._entry(node) for name, node in held.items() if node.atoms}:
                self._tables.library_fields[place] = found
        for call in net.sites.values():
            if call.caller and not call.is_followed:  # What is handed to a library may be called by it.
                for atom in (each for node in call.given for each in node.atoms):
                    if isinstance(atom, Routine | Method):
                        call.caller.callees.setdefault(atom.function if isinstance(atom, Method) else atom, 0)
                    elif type(atom) is ClassObject and not atom.is_cone:
                        calls.note_use(call.caller, atom.cls)
        callers: defaultdict[Routine, dict[Edge, None]] = defaultdict(dict)
        for file in net.files.values():
            for function in file.functions:
                for callee, line in function.callees.items():
                    callers[callee][file.path, function.unit.name, line] = None
            yield
        for path, file in net.files.items():
            table = files[path]
            for cls in file.classes:
                self._copy_class(cls, table)
            for function in file.functions[1:]:
                self._copy_function(function, table)
                if function in callers:
                    table.callers[function.unit.name] = (
                        *table.callers.get(function.unit.name, ()),
                        *callers[function],
                    )
            self._copy_variables(file, table)
            files[path] = table._replace(
                generic=frozenset(each.unit.name for each in file.functions if _is_generic(each)),
                receivers=marshal.dumps(self._receivers(file)),
            )
            yield

    def _receivers(self, file: File) -> dict[str, dict[tuple[int, int], Receiver]]:
        net, none = self._net, self._net.graph.none

        @cache
        def receiver(register: forms.Register) -> Receiver | None:
            node = file.nodes[register]
            atoms = [each for each in node.atoms if each is not none]
            own = [each.cls for each in atoms if isinstance(each, Object | ClassObject | Super)]
            if any(type(each) is ModuleObject for each in atoms):
                return None
            is_open = node.has_gap or node.is_guess or node.is_mixed or any(each.is_open for each in own)
            is_whole = bool(atoms) and not is_open and not any(map(_is_opaque, atoms))
            places = tuple({(each.file.path, each.form.name): None for each in own})
            return places, len(own) < len(atoms), is_whole

        return {
            name: {(line, column): found for line, column, each in uses if (found := receiver(each))}
            for name, uses in file.form.receivers.items()
            if name in net.definers or name in net.fields
        }

    def _copy_class(self, cls: OwnClass, table: FileTable) -> None:
        known = table.classes[cls.form.name] = table.classes[cls.form.name]._replace(
            escapes=cls in self._net.escaped
        )
        for name, node in cls.namespace.items():
            if node.atoms and type(node.atoms[0]) is not Routine and not name.startswith("__"):
                _add(known.fields, name, self._entry(self._net.node() if self._is_managed(node) else node))

    def _is_managed(self, node: AtomSet) -> bool:
        """An instance reads something else there than the class holds."""
        return any(
            (type(each) is Object and each.cls.holder("__get__"))
            or (
                type(each) is LibraryValue
                and each.term[0] == terms.OBJECT
                and each.term[1] not in ("builtins", "types", "re")
            )
            for each in node.atoms
        )

    def _copy_function(self, function: Routine, table: FileTable) -> None:
        unit, nodes = function.unit, function.file.nodes
        for at, (name, _, _) in enumerate(unit.signature):
            if (at or not function.has_receiver) and nodes[unit.parameters[at]].atoms:
                _add(
                    table.parameters.setdefault(unit.name, {}),
                    name,
                    self._usual(nodes[unit.parameters[at]], function.arguments.get(at, ())),
                )
        if unit.kind not in ("setter", "deleter", "overload"):
            returned = [function.result, *(nodes[unit.parameters[at]] for at in unit.passes)]
            _add(table.results, unit.name, joined(map(self._entry, returned)))

    def _copy_variables(self, file: File, table: FileTable) -> None:
        for name, register in file.form.variables.items():
            atoms = file.nodes[register].atoms
            if any(
                isinstance(each, Object | Box) or getattr(each, "term", "?")[0] == terms.OBJECT
                for each in atoms
            ):
                _add(table.variables, name, self._entry(file.nodes[register]))

    def _usual(self, parameter: AtomSet, arguments: Sequence[AtomSet]) -> Entry:
        """Where many classes reach a parameter, the calls that are sure of their argument decide."""
        every, is_guess = self._entry(parameter)
        if not parameter.is_mixed and len({each.family for each in parameter.atoms}) <= MAX_FAMILIES:
            return every, is_guess
        sure = [each for each in arguments if each.atoms and not (each.is_mixed or each.is_guess)]
        shares: Counter[object] = Counter()
        for node in sure:
            kinds = {each.family for each in node.atoms}
            shares.update(dict.fromkeys(kinds, 1 / len(kinds) ** 2))
        usual = {family for family, share in shares.items() if share >= LEAST_SHARE * shares.total()}
        atoms = list({each: None for node in sure for each in node.atoms if each.family in usual})
        if self._net.graph.none in parameter.atoms[:1]:
            atoms.append(self._net.graph.none)
        found = (*self._of_atoms(atoms, MAX_DEPTH), *[terms.GAP] * parameter.has_gap)
        is_all = len(sure) == len(arguments) and len(usual) == len(shares)
        return (every, is_guess) if terms.says_nothing(found) else (found, not is_all)

    def _entry(self, node: AtomSet) -> Entry:
        found = self._type(node, MAX_DEPTH)
        return (*found, terms.GAP) if found and node.has_gap else found, node.is_guess or node.is_mixed

    def _type(self, node: AtomSet, depth: int) -> Type:
        key = node, depth
        if key not in self._types:
            self._types[key] = self._of_atoms(node.atoms, depth)
        return self._types[key]

    def _of_atoms(self, atoms: Iterable[Atom], depth: int) -> Type:
        boxes: defaultdict[object, list[Box]] = defaultdict(list)
        found: dict[Term | None, None] = {}
        for atom in atoms:
            if type(atom) is Box:
                boxes[atom.kind, len(atom.slots), atom.length if atom.kind[1] == "tuple" else None].append(
                    atom
                )
            else:
                found[_term(atom)] = None
        found |= {self._of_boxes(each[:MAX_ENTRIES], depth): None for each in boxes.values()}
        return tuple(filter(None, found))

    def _of_boxes(self, boxes: list[Box], depth: int) -> Term:
        def of_all(nodes: Iterable[AtomSet | None]) -> Type:
            return tuple({each: None for node in nodes if node for each in self._type(node, depth - 1)})

        first = boxes[0]
        if not depth:
            return terms.OBJECT, *first.kind, ()
        if first.kind[1] == "tuple" and first.length is not None:
            boxes = [each for each in boxes if each.has_keys] or boxes
            items = (of_all(box.keyed.get(at) for box in boxes) for at in range(first.length))
            return terms.TUPLE, *first.kind, tuple(items)
        arguments = tuple(map(of_all, zip(*(box.slots for box in boxes), strict=True)))
        keys = list(
            {key: None for box in boxes for key, node in box.keyed.items() if type(key) is str and node.atoms}
        )
        if first.kind[1] != "dict" or depth < MAX_DEPTH or not 0 < len(keys) <= MAX_ENTRIES:
            return terms.OBJECT, *first.kind, arguments
        held = (of_all(node for box in boxes for node in (box.keyed.get(key), box.loose)) for key in keys)
        return terms.ENTRIES, "builtins", terms.KEY_SEPARATOR.join(keys), (*arguments, *held)


def _add(table: dict[str, Entry], name: str, entry: Entry) -> None:
    """Definitions of the same name share a row."""
    if entry[0]:
        table[name] = joined((table[name], entry)) if name in table else entry


def _is_opaque(atom: Atom) -> bool:
    return type(atom) is LibraryValue and atom.term[0] == terms.OPAQUE


def _is_generic(function: Routine) -> bool:
    owner = function.owner
    makes_own = owner is not None and any(
        each in (owner.cone, owner.any_subclass) for each in function.result.atoms
    )
    return bool(function.unit.passes) or makes_own


def _term(atom: Atom) -> Term | None:
    if type(atom) is LibraryValue:
        return atom.term
    if isinstance(atom, Object | ClassObject):
        return (
            terms.OWN_OBJECT if type(atom) is Object else terms.OWN_CLASS,
            atom.cls.file.path,
            atom.cls.form.name,
            (),
        )
    if type(atom) is Routine:
        return terms.OWN_FUNCTION, atom.file.path, atom.unit.name, ()
    if type(atom) is Method:
        return terms.OWN_METHOD, atom.function.file.path, atom.function.unit.name, ()
    if type(atom) is ModuleObject and atom.file:
        return terms.OWN_MODULE, atom.file.path, atom.name, ()
    return None
