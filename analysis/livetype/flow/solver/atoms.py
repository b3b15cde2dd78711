"""The kinds of atom, the files and classes that they belong to, and how a large set widens each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from livetype.flow import terms
from livetype.flow.forms import ClassForm, FileForm, Key, Unit
from livetype.flow.solver.sets import Atom, AtomSet, Worklist
from livetype.flow.terms import Term
from livetype.project.sources import Source

# Without a limit a large project does not finish, and with a lower one calls are lost.
MAX_ATOMS = 32
MAX_RELATED = 6  # Further subclasses give way to their base.
MAX_CALLABLES = 128
MAX_BOXES = 4  # Of one class in one set: tuples differ by length.
MAX_BOXES_OF_A_KIND = 2  # Further ones share a box.
MAX_MERGED = 12  # Into that one. Tests pass thousands of lists, and the first few say what all hold.
MAX_SHARING_DEPTH = 1  # A recursive structure would make shared boxes without end.
_NOTHING_MERGED: set[Box] = set()


@dataclass(slots=True, eq=False)
class File:
    source: Source
    path: str
    form: FileForm
    nodes: list[AtomSet]  # By register.
    functions: list[Routine] = field(default_factory=list)
    classes: list[OwnClass] = field(default_factory=list)
    packages: set[str] = field(default_factory=set)  # Of the library modules that it imports.
    standard_modules: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)  # The paths of the workspace's.


class OwnClass:
    def __init__(self, file: File, form: ClassForm) -> None:
        self.file, self.form = file, form
        self.namespace = {name: file.nodes[each] for name, each in form.namespace.items()}
        self.mro: list[OwnClass] = []  # Less the libraries' classes.
        self.root = self  # The furthest base, and of several the one with the most members.
        self.descendants: list[OwnClass] = []
        self.library_bases: list[Term] = []  # As instances.
        self.is_open = False  # Some base is not known.
        self.methods: list[Routine] = []
        self.exact, self.cone = Object(self, False), Object(self, True)
        self.itself, self.any_subclass = ClassObject(self, False), ClassObject(self, True)
        self.contents: Box | None = None  # If it derives from a library's container.

    @cached_property
    def ancestors(self) -> set[OwnClass]:
        return set(self.mro)

    @cached_property
    def kin(self) -> set[OwnClass]:
        """All whose members an instance of it, or of a subclass, may have."""
        return self.ancestors.union(*(each.mro for each in self.descendants))

    def holder(self, name: str, start: int = 0) -> OwnClass | None:
        return next((each for each in self.mro[start:] if name in each.namespace), None)


class Holder(Atom):
    """An atom that has members. Each is looked up once."""

    __slots__ = ("family", "members")

    def __init__(self) -> None:
        self.members: dict[str, AtomSet | None] = {}
        self.family = Atom.family

    def widened(self, node: AtomSet) -> Atom | None:
        return self if len(node.atoms) < MAX_ATOMS // 2 else None


class _OfClass(Holder):
    __slots__ = ("cls", "is_cone")

    def __init__(self, cls: OwnClass, is_cone: bool) -> None:
        super().__init__()
        self.cls = cls
        self.is_cone = is_cone  # It stands for the subclasses too.

    @property
    def related(self) -> set[OwnClass]:
        return self.cls.kin if self.is_cone else self.cls.ancestors

    def widened(self, node: AtomSet) -> Atom | None:
        """The nearest base that it shares with another in the set, and in the end the furthest."""
        if len(node.atoms) < MAX_RELATED or not self.cls.mro:
            return self
        others = [each for each in node.atoms if isinstance(each, type(self))]
        if any(each.is_cone and each.cls in self.cls.ancestors for each in others):
            return None
        shared = [base for base in self.cls.mro if any(base in each.cls.ancestors for each in others)]
        if not shared:
            return self if len(node.atoms) < MAX_ATOMS else None
        return shared[0].cone if type(self) is Object else shared[0].any_subclass


class Object(_OfClass):
    __slots__ = ()


class ClassObject(_OfClass):
    __slots__ = ()

    @property
    def instance(self) -> Object:
        return self.cls.cone if self.is_cone else self.cls.exact


class Super(Holder):
    __slots__ = ("cls",)

    def __init__(self, cls: OwnClass) -> None:
        super().__init__()
        self.cls = cls


class ModuleObject(Holder):
    __slots__ = ("exports", "file", "importer", "name")

    def __init__(self, name: str, file: File | None, importer: Source) -> None:
        super().__init__()
        self.name, self.file, self.importer = name, file, importer
        self.exports: tuple[dict[str, list[AtomSet]], list[LibraryValue]] | None = None


class LibraryValue(Holder):
    """A library's module, class, function or object, with nothing of the user's in it."""

    __slots__ = ("term",)

    def __init__(self, term: Term) -> None:
        super().__init__()
        self.term = term
        if term[0] in (terms.OBJECT, terms.OPAQUE):
            self.family = term[1:3]


class Callee(Atom):
    __slots__ = ()

    def widened(self, node: AtomSet) -> Atom | None:
        is_pure = all(
            each.family is self.family or each is node.graph.none for each in node.atoms[:MAX_RELATED]
        )
        return self if len(node.atoms) < (MAX_CALLABLES if is_pure else MAX_RELATED) else None


class Routine(Callee):
    __slots__ = ("arguments", "bound", "callees", "file", "inlets", "is_sealed", "owner", "spills", "unit")

    def __init__(self, file: File, unit: Unit) -> None:
        self.file, self.unit = file, unit
        self.owner = None if unit.owner is None else file.classes[unit.owner]
        self.bound = Method(self)
        # Where each argument goes. None where an annotation, or the class, says what it is.
        self.inlets: list[AtomSet | None] = [file.nodes[each] for each in unit.parameters]
        self.arguments: dict[int, list[AtomSet]] = {}  # For each parameter, what each call passes.
        self.spills: dict[int, Box] = {}  # For `*args` and `**kwargs`.
        self.is_sealed = False  # Its annotation gives its result.
        self.callees: dict[Routine, int] = {}  # With the line. It is 0 unless the call is certain.

    @property
    def has_receiver(self) -> bool:
        return self.owner is not None and self.unit.kind != "staticmethod" and bool(self.inlets)

    @property
    def result(self) -> AtomSet:
        return self.file.nodes[self.unit.promised if self.is_sealed else self.unit.result]


class Method(Callee):
    __slots__ = ("function",)

    def __init__(self, function: Routine) -> None:
        self.function = function


class LibraryMethod(Callee):
    __slots__ = ("holes", "term")

    def __init__(self, term: Term, holes: list[AtomSet]) -> None:
        self.term, self.holes = term, holes


class Property(Callee):
    """What `property(getter)` makes."""

    __slots__ = ("result",)

    def __init__(self, result: AtomSet) -> None:
        self.result = result


class Box(Holder):
    """The containers that one place makes, or a library's objects that hold values of the user's."""

    __slots__ = ("followers", "home", "keyed", "kind", "length", "loose", "merged", "slots")

    def __init__(
        self, graph: Worklist, kind: tuple[str, str], count: int, *, has_keys: bool, length: int | None = None
    ) -> None:
        super().__init__()
        self.family = self.kind = kind  # The module and the name of its class.
        self.slots = [graph.node() for _ in range(count)]  # One for each type argument.
        self.keyed: dict[Key, AtomSet] = {}
        self.length = length
        self.loose = (
            graph.node() if has_keys else self.slots[-1]
        )  # What is put under a key that is not known.
        self.loose.into(self.slots[-1])
        self.followers: list[Callable[[Key, AtomSet], object]] = []
        self.home: AtomSet | None = None  # The set whose further boxes it stands for, if any.
        self.merged: set[Box] = _NOTHING_MERGED

    @property
    def has_keys(self) -> bool:
        return self.loose is not self.slots[-1]

    @property
    def term(self) -> Term:
        return terms.OBJECT, *self.kind, tuple([(terms.hole(at),) for at in range(len(self.slots))])

    def at(self, key: Key) -> AtomSet:
        node = self.keyed.get(key)
        if node is None:
            node = self.keyed[key] = self.loose.graph.node()
            node.depth = self.loose.depth
            node.into(self.slots[-1])
            for follower in self.followers[:]:
                follower(key, node)
        return node

    def follow(self, follower: Callable[[Key, AtomSet], object]) -> None:
        self.followers.append(follower)
        for key, node in list(self.keyed.items()):
            follower(key, node)

    def absorb(self, other: Box) -> None:
        for mine, theirs in zip(self.slots[:-1], other.slots, strict=False):
            theirs.into(mine)
        if self.has_keys and other.has_keys:
            other.loose.into(self.loose)
            other.follow(self._absorb_item)
        else:
            other.slots[-1].into(self.loose)

    def _absorb_item(self, key: Key, node: AtomSet) -> None:
        node.into(self.at(key) if len(self.keyed) < MAX_ATOMS or key in self.keyed else self.loose)

    def widened(self, node: AtomSet) -> Atom | None:
        length = self.length if self.kind[1] == "tuple" else None
        boxes = [each for each in node.atoms if type(each) is Box and each.kind == self.kind]
        alike = boxes if length is None else [each for each in boxes if each.length == length]
        if len(boxes) >= MAX_BOXES:
            return None
        if len(alike) < MAX_BOXES_OF_A_KIND:
            return self
        shared = next((each for each in alike if each.home is node), None)
        if shared is None:
            if node.depth == MAX_SHARING_DEPTH:
                return None
            has_keys = length is not None and length <= MAX_RELATED
            shared = Box(node.graph, self.kind, len(self.slots), has_keys=has_keys, length=length)
            shared.home, shared.merged = node, set()
            for each in (*shared.slots, shared.loose):
                each.depth = node.depth + 1
        if len(shared.merged) < MAX_MERGED and self not in shared.merged:
            shared.merged.add(self)
            node.graph.later(partial(shared.absorb, self))
        return shared
