"""What all runs share: the project, the oracle, the libraries, and each workspace module's last run."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from livetype.engine.allowance import Allowance
from livetype.engine.deadlines import Deadline, Interrupted
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.interp.interpreter import Interpreter
from livetype.interp.library import Library
from livetype.live.oracle import Oracle
from livetype.program.modules import Modules
from livetype.program.text_searches import TextSearches
from livetype.project.project import Project
from livetype.project.sources import Placement, Source
from livetype.syntax.tree import Tree
from livetype.values.kinds import ClassInfo, Frame, Value
from livetype.values.recipes import Recipe

# A first request may spend all its time on reading stubs, and a hover is not asked for again.
LEAST_SECONDS_TO_IMPROVE = 0.1


class World:
    def __init__(self, project: Project, oracle: Oracle) -> None:
        self.project = project
        self.oracle = oracle
        self.deadline = Deadline()
        self.epoch: object = (oracle.arrivals, True)
        self.pending = False
        self.may_slice = False
        self.library = Library(self)
        self.live_classes: dict[Recipe, ClassInfo] = {}
        self.searches = TextSearches(project)
        self.modules = Modules(self)
        self._allowance = Allowance()
        self._is_limited = False
        self._layout_revision = project.layout_revision
        self._revision = project.revision

    @cached_property
    def nowhere(self) -> Tree:
        """An empty module, for questions that concern no file."""
        return Source(Path(), Placement("", "", "workspace", Path()), "", self.project.python_version).tree

    def begin(self, deadline: Deadline) -> None:
        self.deadline = deadline
        earlier = self.epoch
        self._allowance.renew(deadline)
        self.epoch = (self.oracle.arrivals, deadline.until is None, self._allowance.shortfalls)
        self.pending = False
        self.may_slice = deadline.until is not None
        project = self.project
        is_edited = project.revision != self._revision
        if is_edited and self.library.is_stale():
            self.library = Library(self)
            self.live_classes.clear()
            self.modules = Modules(self)
        if project.layout_revision != self._layout_revision:
            self.modules = Modules(self)  # Imports are not recorded as reads.
            self.searches = TextSearches(project)
        if is_edited or self.epoch != earlier:
            self.modules.move_on(is_edited=is_edited, is_new_epoch=self.epoch != earlier)
            if is_edited and self.searches.have_changed():
                self.modules.doubt_all()
        self._revision, self._layout_revision = project.revision, project.layout_revision

    def read_foreign(self, key: Key, home: Tree | None) -> Any:
        """A cell that belongs to some module other than `home`."""
        return None if key[0].home in (home, None) else self.modules.read(key, home)

    def within(self, seconds: float, work: Callable[[], object]) -> bool:
        """Whether the work took no more than so much computing. What it finished is kept either way."""
        deadline = self.deadline
        self.deadline = deadline.for_at_most(seconds)
        try:
            self.deadline.check()
            work()
        except Interrupted:
            deadline.check()
            return False
        finally:
            self.deadline = deadline
        return True

    def if_time_allows(self, work: Callable[[], object]) -> bool:
        """For running what a module imports. Returns whether that was finished."""
        if self.deadline.until is None or self._is_limited:
            work()
            return True
        self._is_limited = True
        try:
            finished = self._allowance.spend(lambda seconds: self.within(seconds, work))
        finally:
            self._is_limited = False
        self.pending |= not finished
        return finished

    def until_the_deadline(self, work: Callable[[], object]) -> None:
        """For work that only improves an answer."""
        until = self.deadline.until
        if until is None:
            work()
        else:
            finished = self.within(max(until - time.monotonic(), LEAST_SECONDS_TO_IMPROVE), work)
            self.pending |= not finished

    def given(self, cx: Interpreter, name: str) -> Value | None:
        """A free name's value, for callers that supply a namespace."""
        return None

    def scratch(self, frame: Frame) -> Interpreter:
        """An interpreter for library declarations: it has no heap of the user's and asks no oracle."""
        return Interpreter(self, frame, Memo(), lambda key: None)
