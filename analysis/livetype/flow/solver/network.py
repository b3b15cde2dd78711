"""What all the rules share: the graph, the files and classes in it, and the atoms of libraries."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from livetype.flow import terms
from livetype.flow.libraries import Declarations
from livetype.flow.solver.atoms import Box, Callee, File, LibraryValue, OwnClass, Routine
from livetype.flow.solver.sets import Atom, AtomSet, Worklist
from livetype.flow.terms import Term, Type

# Code adds to these, so each place that makes one has its own.
MUTABLE = frozenset({"list", "dict", "set", "defaultdict", "OrderedDict", "deque", "Counter", "Queue"})
_BUILT_IN_BOXES = {
    "list": ("builtins", "list", 1), "set": ("builtins", "set", 1), "tuple": ("builtins", "tuple", 1),
    "dict": ("builtins", "dict", 2), "Generator": ("typing", "Iterator", 1),
    "AsyncGenerator": ("typing", "AsyncIterator", 1), "Coroutine": ("typing", "Awaitable", 1),
    "manager": ("contextlib", "AbstractContextManager", 1),
}  # fmt: skip


@dataclass(slots=True, eq=False)
class CallSite:
    """One call, as it is written or as the language or a library makes it."""

    caller: Routine | None
    target: AtomSet | None
    given: Sequence[AtomSet] = ()
    keywords: tuple[str, ...] = ()  # Those of the last arguments.
    star: AtomSet | None = None
    double_star: AtomSet | None = None
    literals: tuple[tuple[int, object], ...] = ()
    line: int = 0
    receiver: AtomSet | None = None
    reached: list[object] = field(default_factory=list)
    is_followed: bool = False  # Some function of the user's takes the arguments.
    fits: bool = False  # Some callee takes the arguments,
    misfits: bool = False  # and some callee does not.
    boxes: dict[object, Box] | None = None  # Those that it has made.


class Partial(Callee):
    __slots__ = ("call",)

    def __init__(self, call: CallSite) -> None:
        self.call = call  # Of `partial` itself.


class Network(ABC):
    def __init__(self, libraries: Declarations) -> None:
        self.libraries = libraries
        self._foreign: dict[Term, LibraryValue] = {terms.NONE: LibraryValue(terms.NONE)}
        self._shared_boxes: dict[object, Box] = {}
        self.graph = Worklist(self._foreign[terms.NONE])
        self.node = self.graph.node
        self.files: dict[str, File] = {}
        self.classes: dict[tuple[str, str], OwnClass] = {}  # By file and name.
        self.are_bases_known = False
        self.awaiting_bases: list[Callable[[], object]] = []
        # Library calls wait until the sets are at rest, and what goes by an empty set waits longest.
        self.waiting: dict[Callable[[], object], None] = {}
        self.last_resorts: dict[Callable[[], object], None] = {}
        self.definers: defaultdict[str, list[OwnClass]] = defaultdict(list)
        self.fields: defaultdict[str, dict[OwnClass, AtomSet]] = defaultdict(dict)
        self.readers: defaultdict[str, list[tuple[set[OwnClass], AtomSet]]] = defaultdict(list)
        self.library_fields: defaultdict[tuple[str, str], dict[str, AtomSet]] = defaultdict(dict)
        self.escaped: set[OwnClass] = set()  # Their instances are given attributes under computed names.

    @abstractmethod
    def member(self, owner: Atom, name: str, /) -> AtomSet | None:
        """None if it has no such member."""

    @abstractmethod
    def reach(self, call: CallSite, callee: Atom, /) -> None: ...

    @abstractmethod
    def element(self, iterable: Atom, /) -> AtomSet | None: ...

    def call_member(self, call: CallSite, name: str, owner: Atom) -> None:
        if (found := self.member(owner, name)) is not None and found not in call.reached:
            call.reached.append(found)
            found.watch(partial(self.reach, call))

    def elements_into(self, iterables: AtomSet, target: AtomSet) -> None:
        iterables.watch(partial(self._element_into, target))

    def _element_into(self, target: AtomSet, iterable: Atom) -> None:
        if (found := self.element(iterable)) is not None:
            found.into(target)

    def foreign(self, term: Term) -> LibraryValue:
        found = self._foreign.get(term)
        if found is None:
            found = self._foreign[term] = LibraryValue(term)
        return found

    def box(self, name: str, *, has_keys: bool = False, length: int | None = None) -> Box:
        module, name, count = _BUILT_IN_BOXES[name]
        return Box(self.graph, (module, name), count, has_keys=has_keys or name == "dict", length=length)

    def fill(
        self, target: AtomSet, found: Type, holes: Sequence[AtomSet], made: dict[object, Box], *path: int
    ) -> None:
        """Put a library's answer in the set. `made` holds the boxes of earlier answers for the same place."""
        for term in found:
            kind, module, name, arguments = term
            if kind in (terms.HOLE, terms.CALLBACK):
                holes[int(name)].into(target)
                continue
            if kind in (terms.OWN_OBJECT, terms.OWN_CLASS):
                if cls := self.classes.get((module, name)):
                    target.take(cls.cone if kind == terms.OWN_OBJECT else cls.any_subclass)
                continue
            is_mutable = kind == terms.OBJECT and name in MUTABLE
            is_own = bool(arguments) and (is_mutable or terms.has_holes(term))
            if kind == terms.METHOD or not (is_own or (kind == terms.TUPLE and arguments)):
                target.take(self.foreign(term if kind != terms.METHOD else terms.GAP))
                continue
            boxes, key = (made, (path, *term[:3], len(arguments))) if is_own else (self._shared_boxes, term)
            if (box := boxes.get(key)) is None:
                box = boxes[key] = (
                    self.box("tuple", has_keys=True, length=len(arguments))
                    if kind == terms.TUPLE
                    else Box(
                        self.graph,
                        (module, name),
                        len(arguments),
                        has_keys=is_mutable and len(arguments) == 2,
                    )
                )
            elif not is_own:
                arguments = ()
            parts = (
                map(box.at, range(len(arguments))) if kind == terms.TUPLE else [*box.slots[:-1], box.loose]
            )
            for at, (part, argument) in enumerate(zip(parts, arguments, strict=False)):
                self.fill(part, argument, holes, made, *path, at)
            target.take(box)

    def lineage(self, atom: Atom) -> tuple[str, ...]:
        """The library classes that it is an instance of, as `module:name`."""
        if type(atom) is Box:
            return self.libraries.traits(*atom.kind)[0]
        if type(atom) is LibraryValue and atom.term[0] == terms.OBJECT:
            return self.libraries.traits(*atom.term[1:3])[0]
        return ()

    def library_lineage(self, cls: OwnClass) -> set[str]:
        return {name for base in cls.library_bases for name in self.libraries.traits(*base[1:3])[0]}
