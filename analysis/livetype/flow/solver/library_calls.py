"""Calls of libraries. The user's values are passed as holes, and flow to wherever the result has those."""

from __future__ import annotations

from functools import partial

from livetype.flow import terms
from livetype.flow.solver import containers
from livetype.flow.solver.atoms import Box, Callee, ClassObject, LibraryValue, Object, Property
from livetype.flow.solver.network import CallSite, Network, Partial
from livetype.flow.solver.sets import Atom, AtomSet
from livetype.flow.terms import Term, Type

MAX_OPTIONS = 3  # Of one argument. Each multiplies the overloads that must be tried.
MAX_MODE_LENGTH = 3  # A longer literal, unlike "rb", seldom picks an overload.
_ITERABLE = terms.OBJECT, "typing", "Iterable"


def call(net: Network, site: CallSite, callee: Term, holes: list[AtomSet]) -> None:
    if callee[0] == terms.OPAQUE:
        return site.target.take(net.foreign(callee)) if site.target else None
    if callee[0] in (terms.CLASS, terms.FUNCTION) and _wraps(net, site, f"{callee[1]}:{callee[2]}"):
        return None
    fits, result = net.libraries.signature(callee, len(site.given), site.keywords)
    site.fits |= fits
    site.misfits |= not (fits or site.star or site.double_star)
    if result is None:
        _Question(net, site, callee, holes).start()
    elif site.target is not None:
        site.boxes = {} if site.boxes is None else site.boxes
        net.fill(site.target, result, holes, site.boxes)
    return None


def _wraps(net: Network, site: CallSite, label: str) -> bool:
    """The few whose declarations cannot say what becomes of their arguments."""
    if label == "builtins:dict":
        containers.make_dict(net, site)
    elif not site.given or site.target is None:
        return False
    elif label == "functools:partial":
        site.target.take(Partial(site))
        site.given[0].watch(
            partial(net.reach, with_fixed(site, CallSite(site.caller, None, star=net.node())))
        )
    elif label == "builtins:property":
        getter = CallSite(site.caller, net.node(), [net.node()])
        site.given[0].watch(partial(net.reach, getter))
        site.target.take(Property(getter.target))  # type: ignore[arg-type]
    elif label in ("builtins:staticmethod", "builtins:classmethod"):
        site.given[0].into(site.target)
    else:
        return False
    return True


def with_fixed(fixed: CallSite, site: CallSite) -> CallSite:
    """The call that calling a partial comes down to."""
    first, second = (len(each.given) - len(each.keywords) for each in (fixed, site))
    named = dict(
        zip(fixed.keywords + site.keywords, [*fixed.given[first:], *site.given[second:]], strict=True)
    )
    given = [*fixed.given[1:first], *site.given[:second], *named.values()]
    spread = site.double_star or fixed.double_star
    return CallSite(
        site.caller, site.target, given, tuple(named), site.star or fixed.star, spread, line=site.line
    )


def operate(net: Network, site: CallSite, name: str, left: LibraryValue) -> None:
    _Question(net, site, left.term, [], name).start()


class _Question:
    """It is asked whenever the sets are at rest and an argument has grown."""

    __slots__ = ("asked", "callee", "made", "net", "operator", "own_holes", "shared", "site")

    def __init__(
        self, net: Network, site: CallSite, callee: Term, holes: list[AtomSet], operator: str = ""
    ) -> None:
        self.net, self.site, self.callee, self.own_holes, self.operator = net, site, callee, holes, operator
        self.asked: object = None
        self.made: dict[object, Box] = {}
        self.shared: dict[object, AtomSet] = {}

    def start(self) -> None:
        for node in self.site.given:
            node.sinks.append(self._grown)
        self._grown(self.net.graph.none)

    def _grown(self, _: Atom) -> None:
        self.net.waiting[self._try] = None

    def _try(self) -> None:
        if all(each.atoms for each in self.site.given):
            self._ask()
        else:
            self.net.last_resorts[self._ask] = None

    def _ask(self) -> None:
        net, site, holes = self.net, self.site, list(self.own_holes)
        if site.target is None and not any(
            isinstance(each, Callee) for node in site.given for each in node.atoms
        ):
            return
        given = [self._spelt(at, node, holes) for at, node in enumerate(site.given)]
        for at, literal in site.literals:
            if not isinstance(literal, str) or len(literal) <= MAX_MODE_LENGTH:
                given[at] = ((terms.LITERAL, "", repr(literal), ()),)
        star = None if site.star is None else (self._hole(holes, self._elements(site.star)),)
        if (question := (tuple(given), star, *holes)) == self.asked:
            return
        self.asked = question
        if self.operator:
            result, callbacks = net.libraries.operate(self.operator, self.callee, next(iter(given), None)), ()
        else:
            result, callbacks = net.libraries.call(self.callee, tuple(given), site.keywords, star)  # type: ignore[assignment]
        if site.target is not None:
            net.fill(site.target, result, holes, self.made)
        for turn, (number, passed) in enumerate(callbacks):  # type: ignore[var-annotated]
            is_new = (holes[number], len(passed), 0) not in self.shared
            inputs = [self._shared(holes[number], len(passed), at) for at in range(len(passed) + 1)]
            for at, each in enumerate(passed):
                net.fill(inputs[at], each, holes, self.made, -1 - turn, at)
            if is_new:
                holes[number].watch(
                    partial(net.reach, CallSite(site.caller, holes[number + 1], inputs[:-1], line=site.line))
                )

    def _shared(self, *key: object) -> AtomSet:
        return self.shared.get(key) or self.shared.setdefault(key, self.net.node())

    def _elements(self, node: AtomSet) -> AtomSet:
        if (node, "elements") not in self.shared:
            self.net.elements_into(node, self._shared(node, "elements"))
        return self.shared[node, "elements"]

    def _hole(self, holes: list[AtomSet], node: AtomSet, *bases: Term) -> Term:
        holes.append(node)
        return terms.hole(len(holes) - 1, *bases)

    def _spelt(self, at: int, node: AtomSet, holes: list[AtomSet]) -> Type:
        """The same for all arguments of the same classes, so that calls share their answers."""
        atoms = [each for each in node.atoms if each is not self.net.graph.none] or node.atoms
        found = sorted(
            each.term for each in atoms if type(each) is LibraryValue and each.term[0] != terms.OPAQUE
        )
        kinds = sorted({(each.kind, len(each.slots)) for each in atoms if type(each) is Box})
        objects = [each for each in atoms if type(each) is Object]
        if len(found) + len(kinds) > MAX_OPTIONS:
            return (self._hole(holes, node, (*_ITERABLE, ((self._hole(holes, self._elements(node)),),))),)
        for kind, count in kinds:
            slots = self._slots(node, kind, count)
            found.append((terms.OBJECT, *kind, tuple([(self._hole(holes, each),) for each in slots])))
        if any(
            containers.is_iterable(each) or each.cls.contents or each.cls.holder("__getitem__")
            for each in objects
        ):
            found.append(self._hole(holes, node, (*_ITERABLE, ((self._hole(holes, self._elements(node)),),))))
        elif objects:
            found.append(self._hole(holes, node, *objects[0].cls.library_bases[:1]))
        elif any(isinstance(each, Callee | ClassObject) for each in atoms):
            found.append((terms.CALLBACK, "", str(len(holes)), ()))
            holes += [node, self._shared(node, "results")]
        return tuple(found)

    def _slots(self, node: AtomSet, kind: tuple[str, str], count: int) -> list[AtomSet]:
        """Of all the boxes of that kind in the set."""
        is_new = (node, kind, 0) not in self.shared
        slots = [self._shared(node, kind, at) for at in range(count)]

        def gather(atom: Atom) -> None:
            if type(atom) is Box and atom.kind == kind:
                for theirs, mine in zip(atom.slots, slots, strict=False):
                    theirs.into(mine)

        if is_new:
            node.watch(gather)
        return slots
