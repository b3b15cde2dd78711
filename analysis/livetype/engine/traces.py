"""Memoised work: what a computation read and wrote, so that it can be replayed instead of rerun."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from livetype.engine.store import Cells, Layer, Store, Write

# The same call is often made in a few states of the heap; older ones are rarely seen again.
MAX_TRACES_PER_KEY = 4
# Pruning walks every live trace, so it waits until as many again may be dead.
MIN_TRACES_BEFORE_PRUNING = 200

_NOTHING: frozenset[Any] = frozenset()


class Trace:
    __slots__ = (
        "candidates",
        "children",
        "cost",
        "epoch",
        "facts",
        "findings",
        "has_own_budget",
        "height",
        "history",
        "key",
        "pending",
        "reached",
        "reads",
        "reserve",
        "result",
        "reusable",
        "skipped",
        "subject",
        "writes",
    )

    def __init__(self, key: object, subject: Any) -> None:
        self.key = key
        self.subject = subject  # The syntax that ran. None hides this trace's facts, and its children's.
        self.reached: frozenset[Any] = _NOTHING  # The subjects of its descendants.
        self.reads: Cells = {}
        self.writes: Cells = {}
        self.history: tuple[Write, ...] | None = None  # Every write, if it ran under a journal.
        self.result: Any = None
        self.facts: dict[Any, Any] = {}  # Beside the tree, since a node differs between callers.
        self.findings: tuple[Any, ...] = ()
        self.candidates: tuple[Any, ...] = ()
        self.children: dict[Trace, Any] = {}  # Each with the place that started it, if that was noted.
        self.skipped: tuple[Any, ...] = ()  # Work that it left undone, which may be done later by itself.
        self.cost = 0
        self.reserve = 0  # It found so many steps to spare, and with fewer it would differ.
        self.has_own_budget = False  # Then it is the same however many steps its caller has left.
        self.height = 0
        self.reusable = True  # False once a limit shaped it: with more room it would differ.
        self.epoch: object = None  # If set, it holds only until the outside world next moves.
        self.pending = False

    def drop_idle_writes(self) -> None:
        """A cell that is left as it was found need not make its readers depend on this trace."""
        for key in [key for key, value in self.writes.items() if self.reads.get(key, self) is value]:
            del self.writes[key]


def descendants(roots: Iterable[Trace]) -> Iterator[Trace]:
    """The roots and all that they ran, once each, in the order of running."""
    seen: set[Trace] = set()
    stack = list(roots)[::-1]
    while stack:
        trace = stack.pop()
        if trace not in seen:
            seen.add(trace)
            yield trace
            if trace.children:
                stack.extend(reversed(trace.children))


def traces_of(subject: Any, roots: Iterable[Trace]) -> list[Trace]:
    """Each run of `subject` under the roots."""
    found: dict[Trace, None] = {}
    seen: set[Trace] = set()
    stack = [each for each in roots if each.subject is subject or subject in each.reached][::-1]
    while stack:
        trace = stack.pop()
        if trace.subject is subject:
            found[trace] = None
        if subject in trace.reached and trace not in seen:
            seen.add(trace)
            stack.extend(reversed(trace.children))
    return list(found)


class Memo:
    def __init__(self) -> None:
        self._traces: dict[object, list[Trace]] = {}
        self._added = 0
        self._live = 0

    def traces_for(self, key: object) -> list[Trace]:
        return self._traces.get(key, [])

    def add(self, trace: Trace) -> None:
        self._traces[trace.key] = [trace, *self.traces_for(trace.key)[: MAX_TRACES_PER_KEY - 1]]
        self._added += 1

    def prune(self, roots: Callable[[], Iterable[Trace]], slack: int = 1) -> None:
        """Now and then, forget what the roots no longer use."""
        if self._added > slack * max(MIN_TRACES_BEFORE_PRUNING, self._live // 2):
            live = set(descendants(roots()))
            kept = {key: [each for each in traces if each in live] for key, traces in self._traces.items()}
            self._traces = {key: traces for key, traces in kept.items() if traces}
            self._added, self._live = 0, len(live)


class Recorder:
    """Runs computations against a store, within a budget of steps and of depth.

    A replay is charged what the run cost, so an answer never depends on what happened to be memoised.
    """

    def __init__(self, store: Store, memo: Memo, epoch: object, max_steps: int, max_depth: int) -> None:
        self.store = store
        self.memo = memo
        self.epoch = epoch
        self.max_steps = max_steps
        self.max_depth = max_depth
        self.steps = 0
        self.depth = 0
        self.trace = Trace(None, None)

    def has_room(self) -> bool:
        if self.steps < self.max_steps and self.depth < self.max_depth:
            return True
        self.trace.reusable = False
        return False

    def can_spare(self, reserve: int) -> bool:
        if self.steps + reserve < self.max_steps:
            self.trace.reserve = max(self.trace.reserve, reserve)
            return True
        self.trace.reusable = False
        return False

    @contextmanager
    def without_room(self) -> Iterator[None]:
        """Nothing in here is stepped into. That is so on every run, so the trace stays fit for reuse."""
        saved = self.max_steps, self.trace.reusable
        self.max_steps = 0
        try:
            yield
        finally:
            self.max_steps, self.trace.reusable = saved

    def is_current(self, trace: Trace) -> bool:
        if trace.epoch is not None and trace.epoch != self.epoch:
            return False
        read = self.store.read
        return all(read(key) == value for key, value in trace.reads.items())

    def run(self, key: object, subject: Any, compute: Callable[[], Any], owner: object = None) -> Trace:
        """Replay or compute, and apply the writes. A key of None is never memoised."""
        log = self.store.log
        for trace in self.memo.traces_for(key):
            if log is not None and trace.history is None:
                continue
            is_affordable = trace.has_own_budget or self.steps + trace.cost + trace.reserve < self.max_steps
            fits = is_affordable and self.depth + trace.height < self.max_depth
            if (self.depth == 0 or (fits and trace.reusable)) and self.is_current(trace):
                self.steps += trace.cost
                break
        else:
            trace = self._record(key, subject, compute, owner)
        self.store.apply(trace.writes)
        if log is not None and trace.history:
            log += trace.history
        parent = self.trace
        parent.children.setdefault(trace)
        parent.height = max(parent.height, trace.height + 1)
        parent.reusable &= trace.reusable
        if trace.reserve > parent.reserve and not trace.has_own_budget:
            parent.reserve = trace.reserve
        if trace.epoch is not None:
            parent.epoch = trace.epoch
            parent.pending |= trace.pending
        return trace

    def _record(self, key: object, subject: Any, compute: Callable[[], Any], owner: object) -> Trace:
        parent, began, layers = self.trace, self.steps, self.store.layers
        trace = self.trace = Trace(key, subject)
        floor = len(layers)
        layers.append(Layer(trace.writes, trace.reads, owner))
        self.depth += 1
        if (outer := self.store.log) is not None:
            self.store.log = []
        try:
            trace.result = compute()
            if (log := self.store.log) is not None:
                trace.history = (
                    tuple(each for each in log if type(each[0][1]) is str and each[0][0].scope is not owner)
                    if owner
                    else tuple(log)
                )
        finally:
            self.store.log = outer
            self.depth -= 1
            self.trace = parent
            del layers[floor:]
        trace.cost = self.steps - began
        if trace.children and subject is not None:
            subjects = [child.subject for child in trace.children]
            trace.reached = _NOTHING.union(subjects, *(child.reached for child in trace.children))
        if trace.key is not None and (trace.reusable or self.depth == 0):
            self.memo.add(trace)
        return trace
