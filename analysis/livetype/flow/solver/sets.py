"""Sets of atoms that only grow, and the worklist that tells each set's readers of what is new."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

# Below this size a set takes any atom without a thought.
SMALL_SET = 3
# A set with more unrelated classes tells nothing, and would spoil every set that it reaches.
MAX_FAMILIES = 3
STEPS_BETWEEN_PAUSES = 200  # About a millisecond.


class Atom:
    """One abstract value. Each is made once, so that identity tells them apart."""

    __slots__ = ()
    family: object = "callee"  # The same for related classes.

    def widened(self, node: AtomSet) -> Atom | None:
        """What a large set takes in its place. None if it takes nothing."""
        return self


Sink = Callable[[Atom], object]


class Worklist:
    def __init__(self, none: Atom) -> None:
        self.none = none
        self.queue: deque[AtomSet] = deque()
        self.nodes: list[AtomSet] = []
        self.is_guessing = False  # From then on, only the sets that say nothing grow.

    def node(self, *atoms: Atom) -> AtomSet:
        made = AtomSet(self)
        self.nodes.append(made)
        for each in atoms:
            made.take(each)
        return made

    def later(self, job: Callable[[], object]) -> None:
        """Once the sets that have grown so far have told their readers."""
        trigger = AtomSet(self)
        trigger.sinks.append(lambda _: job())
        trigger.take(self.none)

    def drain(self) -> Iterator[None]:
        queue, steps = self.queue, 0
        while queue:
            node = queue.popleft()
            fresh, node.sent = node.atoms[node.sent :], len(node.atoms)
            for sink in node.sinks[:]:
                for atom in fresh:
                    sink(atom)
            steps += 1
            if steps == STEPS_BETWEEN_PAUSES:
                steps = 0
                yield

    def release(self) -> Iterator[None]:
        """Break the cycles, so that the memory is freed without a full collection."""
        while self.nodes:
            for node in self.nodes[-STEPS_BETWEEN_PAUSES:]:
                node.sinks.clear()
                node.atoms.clear()
            del self.nodes[-STEPS_BETWEEN_PAUSES:]
            yield


class AtomSet:
    __slots__ = ("atoms", "depth", "families", "graph", "has_gap", "is_guess", "is_mixed", "sent", "sinks")

    def __init__(self, graph: Worklist) -> None:
        self.graph = graph
        self.atoms: list[Atom] = []  # In order of arrival, so that the result repeats.
        self.sent = 0
        self.sinks: list[Sink] = []
        self.is_guess = False
        self.is_mixed = False  # It has refused a class.
        self.has_gap = False  # A value of unknown class may be in it too.
        self.families: set[object] | None = None  # Once it can take no more.
        self.depth = 0  # How many shared boxes it lies in.

    @property
    def says_nothing(self) -> bool:
        return not self.atoms or self.atoms == [self.graph.none]

    @property
    def targets(self) -> list[AtomSet]:
        """Those that take all of its atoms."""
        return [owner for each in self.sinks if type(owner := getattr(each, "__self__", None)) is AtomSet]

    def take(self, atom: Atom) -> None:
        atoms, graph = self.atoms, self.graph
        if atom in atoms:
            return
        if graph.is_guessing and not self.is_guess:
            if not self.says_nothing:
                return
            self.is_guess = True
        if len(atoms) >= SMALL_SET and atom is not graph.none:
            families = self.families or {each.family for each in atoms if each is not graph.none}
            if len(families) >= MAX_FAMILIES:
                self.families = families
                if atom.family not in families:
                    self.is_mixed = True
                    return
            wider = atom.widened(self)
            if wider is None or (wider is not atom and wider in atoms):
                return
            atom = wider
        if self.sent == len(atoms):
            graph.queue.append(self)
        atoms.append(atom)

    def watch(self, sink: Sink) -> None:
        self.sinks.append(sink)
        if self.sent:
            for atom in self.atoms[: self.sent]:
                sink(atom)

    def into_if(self, is_wanted: Callable[[Atom], bool], target: AtomSet) -> None:
        self.watch(lambda each: target.take(each) if is_wanted(each) else None)

    def into(self, target: AtomSet | None) -> None:
        if target is not None and target is not self:
            self.watch(target.take)
