"""Tell the bodies in which no operation can be a mistake, so that a check need not run them."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from livetype.flow import forms, terms
from livetype.flow.solver import calls, screening_trials
from livetype.flow.solver.atoms import (
    Box,
    Callee,
    ClassObject,
    LibraryValue,
    Method,
    ModuleObject,
    Object,
    OwnClass,
    Routine,
    Super,
)
from livetype.flow.solver.network import CallSite
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.flow.solver.solving import Solver

_OPERATIONS = {
    **dict.fromkeys((forms.ITEM, forms.SLICE), "__getitem__"),
    **dict.fromkeys((forms.ELEMENT, forms.UNPACK), "__iter__"),
    forms.PUT: "__setitem__",
}


class Screen:
    """Use it before any guess is made. In doubt it leaves a body to be run, which has the last word."""

    def __init__(self, net: Solver) -> None:
        self._net = net
        self._verdicts: dict[tuple[Atom, str], bool] = {}
        self._seen: set[str] = {*net.definers, *net.fields}  # The names that something is known to have.
        self._unknown: dict[Routine, set[str]] = {}
        self._packages: dict[Atom, str] = {}

    def suspects(self, function: Routine) -> bool:
        nodes, is_suspect = function.file.nodes, False
        for constraint in function.unit.constraints:
            kind, name = constraint[0], _OPERATIONS.get(constraint[0], "")
            if kind == forms.CALL:
                site = self._net.sites[id(constraint)]
                is_suspect |= site.misfits and not site.fits
                is_suspect |= self._is_refused(nodes[constraint[2]].atoms, constraint[3] or "", site)
                name = "" if constraint[3] == "__iadd__" else constraint[3] or "__call__"
            elif kind == forms.ATTRIBUTE:
                name = constraint[3]
            elif kind == forms.OPERATE:
                operands = [nodes[each] for each in (constraint[2], constraint[4]) if each is not None]
                is_suspect |= screening_trials.refuses_operands(constraint[3], operands)
            elif kind == forms.ITEM:
                is_suspect |= _lacks_item(nodes[constraint[2]], nodes[constraint[3]], constraint[4])
            elif kind == forms.STORE:
                owners = (each for each in nodes[constraint[2]].atoms if type(each) is Object)
                is_suspect |= any(_may_be_read_only(each.cls, constraint[3]) for each in owners)
            elif kind == forms.UNPACK:
                is_suspect |= self._is_text(nodes[constraint[2]])
                lengths = [getattr(each, "length", None) for each in nodes[constraint[2]].atoms]
                is_suspect |= any(each not in (None, len(constraint[3])) for each in lengths)
            elif kind == forms.IMPORT:
                is_suspect |= not nodes[constraint[1]].atoms or self._is_third_party(
                    nodes[constraint[1]].atoms
                )
            elif kind == forms.AWAIT:
                is_suspect |= not all(
                    type(each) is Box and each.kind[0] != "builtins" for each in nodes[constraint[2]].atoms
                )
            if name:
                is_suspect |= self._fails(function, constraint[2], name)
        unit = function.unit
        return is_suspect or (
            unit.promised != forms.NOWHERE and self._contradicts(nodes[unit.promised], nodes[unit.result])
        )

    def _is_text(self, node: AtomSet) -> bool:
        return node.atoms == [self._net.foreign(terms.built_in("str"))]

    def _is_refused(self, callees: Sequence[Atom], method: str, site: CallSite) -> bool:
        if screening_trials.refuses_call(callees, method, site):
            return True
        if site.double_star and any(type(each) is Object for each in site.double_star.atoms):
            return True
        for callee in site.reached[:1] if len(site.reached) == 1 else ():
            function = callee.function if isinstance(callee, Method) else callee
            if isinstance(function, Routine) and any(function.unit.annotations):
                unit, nodes = function.unit, function.file.nodes
                places = calls.binding(
                    unit.signature, function is not callee, len(site.given), site.keywords
                )[0]
                pairs = (
                    (unit.annotations[at], site.given[argument])
                    for argument, at, key in places
                    if key is None
                )
                return any(each and self._contradicts(nodes[each], given) for each, given in pairs)
        return False

    def _contradicts(self, expected: AtomSet, given: AtomSet) -> bool:
        """Only among the user's classes and the built-in ones."""
        atoms = (*expected.atoms, *given.atoms)
        is_plain = all(
            type(each) is Object or getattr(each, "term", "  ")[1] in ("builtins", "types") for each in atoms
        )
        families = [
            {each.cls.root if type(each) is Object else each.family for each in node.atoms}
            for node in (expected, given)
        ]
        return is_plain and all(families) and families[0].isdisjoint(families[1])

    def has_strange_names(self, function: Routine) -> bool:
        """Whether it reads, from a value that the solver does not know, a name that nothing else has."""
        return not self._unknown.get(function, set()) <= self._seen

    def _fails(self, function: Routine, operand: forms.Register, name: str) -> bool:
        node = function.file.nodes[operand]
        known = [each for each in node.atoms if each is not self._net.graph.none]
        if not known and not name.startswith("__"):
            self._unknown.setdefault(function, set()).add(name)
        if not known or self._is_third_party(known):
            return bool(node.atoms)
        # A run that comes from a caller knows which of several classes a parameter has.
        is_told_apart = operand in function.unit.parameters and not node.is_mixed
        return not (all if is_told_apart else any)(self._has(each, name) for each in known)

    def _has(self, atom: Atom, name: str) -> bool:
        key = atom, name
        if key not in self._verdicts:
            self._verdicts[key] = found = self._look(atom, name)
            self._seen.update([name] * found)
        return self._verdicts[key]

    def _look(self, atom: Atom, name: str) -> bool:
        net = self._net
        if isinstance(atom, Object | ClassObject | Super):
            cls = atom.cls
            if type(atom) is ClassObject and name in ("__call__", "__getitem__"):
                return name == "__call__"
            related = cls.ancestors if isinstance(atom, Super) else atom.related
            if any(name in each.namespace or name in each.form.fields for each in related):
                return True
            if name == "__iter__" and cls.holder("__getitem__"):
                return True
            bases = (*cls.library_bases, terms.built_in("type" if type(atom) is ClassObject else "object"))
            is_inherited = any(net.libraries.member(each, name) is not None for each in bases)
            return is_inherited or any(each in related for each in net.fields.get(name, ()))
        if isinstance(atom, LibraryValue | Box):
            kind = atom.term[0]
            is_called = name == "__call__" and kind in (terms.CLASS, terms.FUNCTION)
            return is_called or kind == terms.OPAQUE or net.libraries.member(atom.term, name) is not None
        if type(atom) is ModuleObject:
            return net.member(atom, name) is not None
        return isinstance(atom, Callee) and name in ("__call__", "__name__", "__doc__")

    def _package(self, atom: Atom) -> str:
        """The third-party package that it comes from, or derives from."""
        if atom not in self._packages:
            found = (
                [atom.term]
                if hasattr(atom, "term")
                else atom.cls.library_bases
                if hasattr(atom, "cls")
                else []
            )
            packages = (terms.package_of(each) for each in found)
            self._packages[atom] = next((each for each in packages if each and not _is_standard(each)), "")
        return self._packages[atom]

    def _is_third_party(self, atoms: Sequence[Atom]) -> bool:
        """Only the library itself can say what it has."""
        return any(map(self._package, atoms))

    def computes(self, nodes: Sequence[AtomSet]) -> bool:
        packages = {self._package(atom) for node in nodes for atom in node.atoms}
        return any(map(self._net.libraries.computes, packages - {""}))


def _may_be_read_only(cls: OwnClass, name: str) -> bool:
    """A field of a class that may be frozen, or a property with no setter."""
    holder = cls.holder(name)
    kinds = (
        {each.unit.kind for each in holder.namespace[name].atoms if type(each) is Routine} if holder else ()
    )
    return name in cls.form.record or kinds == {"property"}


def _lacks_item(container: AtomSet, index: AtomSet, key: forms.Key | None) -> bool:
    boxes = [each for each in container.atoms if type(each) is Box]
    if len(boxes) != len(container.atoms) or not boxes:
        return False
    if all(each.kind[1] != "dict" for each in boxes):
        is_past_the_end = type(key) is int and all(
            each.length is not None and not -each.length <= key < each.length for each in boxes
        )
        return is_past_the_end or screening_trials.refuses_operands("getitem", [container, index])
    return key is not None and all(
        each.has_keys
        and each.keyed
        and not each.loose.atoms
        and not (key in each.keyed and each.keyed[key].atoms)
        for each in boxes
    )


def _is_standard(package: str) -> bool:
    return package in sys.stdlib_module_names or package in ("_typeshed", "typing_extensions")
