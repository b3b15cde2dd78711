"""The instances that an annotation describes, and those that pass a test."""

from __future__ import annotations

from collections.abc import Sequence

from livetype.flow import terms
from livetype.flow.solver.atoms import Box, ClassObject, LibraryValue, Object
from livetype.flow.solver.network import Network
from livetype.flow.solver.sets import Atom, AtomSet

_SAY_LITTLE = ("typing", "typing_extensions", "_typeshed", "abc", "numbers")


def instance(net: Network, target: AtomSet, arguments: Sequence[AtomSet], is_fixed: bool, cls: Atom) -> None:
    if type(cls) is ClassObject:
        target.take(cls.cls.cone)
    elif type(cls) is LibraryValue and cls.term[0] == terms.CLASS and cls.term[2] not in ("object", "type"):
        _, module, name, _ = cls.term
        count = net.libraries.traits(module, name)[1]
        if not count or net.libraries.computes(terms.package_of(cls.term)):
            return target.take(net.foreign((terms.OBJECT, module, name, ())))
        is_fixed &= name == "tuple"
        box = Box(
            net.graph, (module, name), count, has_keys=is_fixed, length=len(arguments) if is_fixed else None
        )
        for at, each in enumerate(arguments if is_fixed else arguments[:count]):
            each.into(box.at(at) if is_fixed else box.slots[at])
        target.take(box)
    elif type(cls) is LibraryValue:
        target.take(net.foreign((terms.OPAQUE, terms.package_of(cls.term), "", ())))
    return None


def subclass(net: Network, target: AtomSet, held: Atom) -> None:
    if type(held) is Object:
        target.take(held.cls.any_subclass if held.is_cone else held.cls.itself)
    elif isinstance(held, LibraryValue | Box) and held.term[0] == terms.OBJECT and held is not net.graph.none:
        target.take(net.foreign((terms.CLASS, *held.term[1:3], ())))


def is_barrier(net: Network, annotation: AtomSet) -> bool:
    """Whether it gives the classes, so that nothing need flow through it."""

    def is_definite(atom: Atom) -> bool:
        if type(atom) is Object:
            return not atom.cls.is_open
        return type(atom) is LibraryValue and atom.term[0] == terms.OBJECT and atom.term[1] not in _SAY_LITTLE

    return not annotation.says_nothing and all(map(is_definite, annotation.atoms))


def narrow(net: Network, target: AtomSet, source: AtomSet, classes: AtomSet | None, passed: bool) -> None:
    """With no classes, the test is for None."""
    if classes is None:
        none = net.graph.none
        source.into_if(lambda each: each is not none, target)
        return
    tested = list(classes.atoms)
    own = [each.cls for each in tested if type(each) is ClassObject]
    named = {f"{each.term[1]}:{each.term[2]}" for each in tested if type(each) is LibraryValue}

    def test(atom: Atom) -> None:
        if type(atom) is Object:
            fits = any(each in atom.cls.ancestors for each in own)
            fits = fits or bool(named and named & net.library_lineage(atom.cls))
            for each in own if passed and not fits and atom.is_cone else ():
                if each in atom.cls.kin:
                    target.take(each.cone)
        else:
            fits = not named.isdisjoint(net.lineage(atom))
        if fits == passed:
            target.take(atom)

    def as_tested() -> None:
        for each in () if target.atoms else classes.atoms:
            if not (type(each) is LibraryValue and each.term[1] in _SAY_LITTLE):
                instance(net, target, (), False, each)

    source.watch(test)
    if passed:
        net.last_resorts[as_tested] = None
