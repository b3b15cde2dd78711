"""The state of one run of the interpreter. The rules of the language are in the modules beside it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, cast

import gast

from livetype.engine.store import Cells, Key, Store
from livetype.engine.traces import Memo, Recorder
from livetype.interp import cells
from livetype.queries.results import Finding
from livetype.syntax.tree import Tree
from livetype.values.facts import Failed, Pending
from livetype.values.joins import gather
from livetype.values.kinds import NEVER, Address, ClassInfo, Const, Frame, Instance, Value

if TYPE_CHECKING:
    from livetype.program.world import World
    from livetype.project.sources import Source

MAX_STEPS = 4_000  # For a library's declaration. `effort` sets the limit for the user's code.
MAX_DEPTH = 24  # Nested calls and chunks.


@dataclass(slots=True)
class Exit:
    """A jump out of a block, with all that was written on the way to it."""

    kind: Literal["return", "break", "continue", "raise"]
    changes: Cells
    value: Value = NEVER


def module_frame(tree: Tree) -> Frame:
    return Frame(tree, tree, "module")


def source_of_frame(frame: Frame) -> Source:
    return cast("Source", frame.tree.owner)


class Interpreter:
    """By convention called `cx`. `home` is the module being run; `outside` reads what came before."""

    def __init__(self, world: World, home: Frame, memo: Memo, outside: Callable[[Key], Any]) -> None:
        self.world = world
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
        self.under_way: set[object] = set()

    @property
    def is_live(self) -> bool:
        return not (self.static or self.frame.in_library)

    @contextmanager
    def inside(self, frame: Frame, *, static: bool = False) -> Iterator[None]:
        saved = self.frame, self.static
        self.frame, self.static = frame, static
        try:
            yield
        finally:
            self.frame, self.static = saved

    def note(self, node: gast.AST, value: Value) -> None:
        if not self.frame.in_library:
            facts = self.recorder.trace.facts
            known = facts.get(node)
            facts[node] = value if known is None or known is value else gather((known, value))

    def is_guarded(self) -> bool:
        return self.frame.in_library or self.read((self.frame.scope, cells.GUARDED)) is not None

    def report(self, code: str, message: str, node: gast.AST | None = None) -> None:
        node = node or self.node
        if node is not None and not self.is_guarded():
            self.recorder.trace.findings += (Finding(code, message, node),)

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

    def builtin(self, name: str, *args: Value) -> Instance:
        return Instance(self.world.library.class_named("builtins", name), args)

    def standard(self, module: str, name: str, *args: Value) -> Instance:
        return Instance(self.world.library.class_named(module, name), args)

    @property
    def none(self) -> Instance:
        return self.standard("types", "NoneType")

    def constant(self, value: object) -> Instance:
        if value is None:
            return self.none
        kind = type(value)
        if value is ...:
            return Instance(self.class_named("types", "EllipsisType"), (), Const(value, kind))
        return Instance(self.class_named("builtins", kind.__name__), (), Const(value, kind))
