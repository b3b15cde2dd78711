"""The state of one run, and the few operations through which the rules of the language reach each other.

The rules are in the modules beside this one. `program/semantics.py` puts them behind these methods.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import gast

from livetype.engine.store import Cells, Key, Store
from livetype.engine.traces import Memo, Recorder
from livetype.interp import cells
from livetype.interp.findings import WRONG_ANYWHERE, Basis, Candidate, Event, Finding, Severity
from livetype.types.arguments import Arguments, Formal
from livetype.types.resolver import Behaviour
from livetype.values.facts import Failed, Pending
from livetype.values.joins import gather
from livetype.values.kinds import NEVER, Address, ClassInfo, Frame, Function, Instance, Value

if TYPE_CHECKING:
    from livetype.interp.world import World

MAX_STEPS = 4_000  # For a library's declaration. `effort` sets the limit for the user's code.
MAX_DEPTH = 48  # Nested calls and chunks.


@dataclass(slots=True)
class Exit:
    """A jump out of a block, with all that was written on the way to it."""

    kind: Literal["return", "break", "continue", "raise"]
    changes: Cells
    value: Value = NEVER


@dataclass(slots=True)
class _Inside:
    """A class, since this is entered at every turn and a generator costs three times as much."""

    cx: Interpreter
    frame: Frame
    static: bool

    def swap(self, *_: object) -> None:
        cx = self.cx
        cx.frame, cx.static, self.frame, self.static = self.frame, self.static, cx.frame, cx.static

    __enter__ = __exit__ = swap


class Interpreter(Behaviour):
    """By convention called `cx`. `home` is the module being run; `outside` reads what came before."""

    def __init__(self, world: World, home: Frame, memo: Memo, outside: Callable[[Key], Any]) -> None:
        self.world = world
        self.plugins = world.plugins
        self.home = home
        self.frame = home
        self.store = Store(outside)
        self.read = self.store.read
        self.write = self.store.write
        self.recorder = Recorder(self.store, memo, world.epoch, MAX_STEPS, MAX_DEPTH)
        self.alive = True  # False after a jump, until branches meet again.
        self.exits: list[Exit] = []
        self.floors: dict[str, int] = {}  # For each kind of exit, the layer where its block began.
        self.node: gast.AST | None = None  # The operation under way, to which a mistake is charged.
        self.unused: gast.AST | None = None  # The expression statement under way, whose value is dropped.
        self.site = 0  # Tells the running chunk's allocations from those of other chunks.
        self.static = False  # Declarations only: the oracle is not asked.
        self.target: Mapping[gast.AST, None] = {}  # A node that must be reached, and its ancestors.
        self.keeps_arguments = False  # Those of the function around the target are otherwise loosened.
        self.under_way: set[object] = set()

    @property
    def is_live(self) -> bool:
        return not (self.static or self.frame.in_library)

    def inside(self, frame: Frame, *, static: bool = False) -> _Inside:
        return _Inside(self, frame, static)

    def note(self, node: gast.AST, value: Value) -> None:
        if not self.frame.in_library:
            facts = self.recorder.trace.facts
            known = facts.get(node)
            facts[node] = value if known is None or known is value else gather((known, value))

    def add_name(self, owner: Frame | Address, name: str, cell: str = cells.NAMES) -> None:
        listed = self.read((owner, cell)) or ()
        if name not in listed:
            self.write((owner, cell), (*listed, name))

    @property
    def guard(self) -> Value | None:
        found: Value | None = self.read((self.frame.scope, cells.GUARDED))
        return found

    def is_guarded(self) -> bool:
        """Whether the running code may never run, or may have its error caught."""
        return self.frame.in_library or self.guard is cells.SET

    def report(
        self,
        code: str,
        message: str,
        node: gast.AST | None = None,
        severity: Severity = "error",
        basis: Basis | None = None,
    ) -> None:
        """For a mistake that is already judged and worded."""
        node = node or self.node
        if node is not None and not self.is_guarded():
            found = Finding(code, message, node, is_conditional=self.guard is not None, severity=severity)
            self.recorder.trace.findings += (found.resting_on(basis),)

    def suspect(self, event: Event, node: gast.AST | None = None, basis: Basis | None = None) -> None:
        node = node or self.node
        if node is None or self.frame.in_library:
            return
        guard = self.guard
        if guard is not cells.SET or isinstance(event, WRONG_ANYWHERE):
            noted = Candidate(event, node, (), guard is not None, guard is cells.SET, basis)
            self.recorder.trace.candidates += (noted,)

    def note_answer(self, answer: object) -> None:
        """Note that the running trace rests on an answer that may yet change."""
        waiting = isinstance(answer, Pending)
        if waiting or (isinstance(answer, Failed) and answer.reason in ("timeout", "crashed")):
            self.recorder.trace.epoch = self.world.epoch
            self.recorder.trace.pending |= waiting
            self.world.pending |= waiting

    @property
    def origin(self) -> object:
        return self.read((self.home, cells.ORIGIN))

    def count(self, site: object) -> int:
        """How often the site has been passed before."""
        key = (self.home, site)
        count: int = self.read(key) or 0
        self.write(key, count + 1)
        return count

    def next_ordinal(self, site: object) -> object:
        origin = self.origin
        return origin, self.count((origin, site))

    def allocate(self, cls: ClassInfo) -> Address:
        site = (self.frame.name, cls.name, self.site)
        return Address(self.home.tree, site, self.next_ordinal(site))

    def class_named(self, module: str, name: str) -> ClassInfo:
        return self.world.library.class_named(module, name)

    @property
    def generation(self) -> object:
        return self.world.library

    def spend(self, steps: int) -> None:
        self.recorder.steps += steps

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Mistakes found in here are not certain."""
        key = (self.frame.scope, cells.GUARDED)
        before = self.read(key)
        self.write(key, cells.SET)
        yield
        self.write(key, before)

    def probe(self, callee: Value, passed: Arguments) -> Value | None:
        """A call that the program may not really make. None if it never returns."""
        node = self.node
        with self.guarded():
            result = self.call(callee, passed)
        self.node = node
        return None if result is NEVER else result

    def call_hook(self, hook: Value, name: str) -> Value | None:
        """The answer of a `__getattr__`, or None if it raises."""
        return self.probe(hook, Arguments((self.constant(name),)))

    def special(self, receiver: Value, name: str, *passed: Value) -> Value | None:
        """Call a special method, as the language does. None if there is no such method."""
        found = self.special_method(receiver, name)
        return None if found is None else self.call(found, Arguments(passed))

    def method(self, receiver: Value, name: str, *passed: Value) -> Value | None:
        found = self.find_member(receiver, name)
        return None if found is None else self.call(found, Arguments(passed))

    @abstractmethod
    def evaluate(self, node: gast.expr, /) -> Value: ...

    @abstractmethod
    def read_target(self, node: gast.expr, /) -> Value:
        """Evaluate it without noting its value, as for something that is about to be assigned or deleted."""

    @abstractmethod
    def run_block(self, body: Sequence[gast.stmt], /) -> None: ...

    @abstractmethod
    def call(self, callee: Value, passed: Arguments, /, *, checked: bool = False) -> Value:
        """With `checked`, the arguments are as the user wrote them, and a misfit is their mistake."""

    @abstractmethod
    def member(self, owner: Value, name: str, /) -> Value: ...

    @abstractmethod
    def default_member(self, owner: Instance, name: str, /) -> Value | None:
        """The method or plain value in its class that a user's object gives while it has no such field."""

    @abstractmethod
    def force(self, value: Value, /) -> Value:
        """What an imported name stands for."""

    @abstractmethod
    def through_stars(self, frame: Frame, name: str, /) -> Value | None: ...

    @abstractmethod
    def library_value(self, name: str, /) -> Value | None:
        """What the library module or class at hand binds the name to."""

    @abstractmethod
    def imported_module(self, statement: gast.ImportFrom, /) -> Value: ...

    @abstractmethod
    def call_as_declared(self, function: Function, /) -> Value:
        """What it returns when nothing is known of its caller."""

    @abstractmethod
    def declared_parameter(self, function: Function, formal: Formal, /) -> Value: ...

    @abstractmethod
    def prototype(self, cls: ClassInfo, /) -> Instance:
        """An instance as it might be at any point in its life."""
