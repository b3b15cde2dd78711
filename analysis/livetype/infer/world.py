"""What all runs share: the project, the oracle, the libraries, and each workspace module's last run."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from livetype.engine.allowance import Allowance
from livetype.engine.patience import Interrupted, Patience
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.infer import cells
from livetype.infer.interpreter import Interpreter, source_of_frame
from livetype.infer.library import Library
from livetype.infer.runs import ModuleRun
from livetype.infer.text_searches import TextSearches
from livetype.live.oracle import Oracle
from livetype.project.project import Project
from livetype.project.sources import Placement, Source
from livetype.syntax.tree import Tree
from livetype.values.kinds import ClassInfo, Frame, Unknown, Value, Why
from livetype.values.recipes import Recipe

# Beyond this many modules, those that no recent question needed are forgotten.
MAX_RUNS = 400

Result = TypeVar("Result")


class World:
    def __init__(self, project: Project, oracle: Oracle) -> None:
        self.project = project
        self.oracle = oracle
        self.patience = Patience()
        self.moment: object = (oracle.arrivals, True)
        self.pending = False
        self.may_slice = False
        self.running: list[ModuleRun] = []
        self.library = Library(self)
        self.live_classes: dict[Recipe, ClassInfo] = {}
        self.searches = TextSearches(project)
        self._allowance = Allowance()
        self._is_limited = False
        self._runs: dict[Tree, ModuleRun] = {}
        self._readers: dict[Tree, set[Tree]] = {}
        self._layout_revision = project.layout_revision
        self._revision = project.revision

    @cached_property
    def nowhere(self) -> Tree:
        """An empty module, for questions that concern no file."""
        return Source(Path(), Placement("", "", "workspace", Path()), "", self.project.python_version).tree

    def begin(self, patience: Patience) -> None:
        self.patience = patience
        earlier, shortfalls = self.moment, self._allowance.shortfalls
        self._allowance.renew(patience)
        self.moment = (self.oracle.arrivals, patience.deadline is None, self._allowance.shortfalls)
        self.pending = False
        self.may_slice = patience.deadline is not None
        project = self.project
        if project.revision != self._revision and self.library.is_stale():
            self.library = Library(self)
            self.live_classes.clear()
            self._runs.clear()
        if project.layout_revision != self._layout_revision:
            self._runs.clear()  # Imports are not recorded as reads.
            self.searches = TextSearches(project)
        is_all_suspect = self.searches.have_changed() or shortfalls != self._allowance.shortfalls
        if len(self._runs) > MAX_RUNS:
            is_all_suspect = True
            latest = sorted(self._runs.items(), key=lambda pair: pair[1].revision)
            self._runs = dict(latest[-MAX_RUNS // 2 :])
        if is_all_suspect or project.revision != self._revision or self.moment != earlier:
            affected = self._affected(earlier)
            for tree, run in self._runs.items():
                run.carry_over(is_valid=not is_all_suspect and tree not in affected)
        self._revision, self._layout_revision = project.revision, project.layout_revision

    def _affected(self, earlier: object) -> set[Tree]:
        """The modules that must be checked again, with all that have read them."""
        stamp, moved = (self._revision, earlier), self.moment != earlier
        stack = [tree for tree, run in self._runs.items() if run.is_affected(stamp, by_moment=moved)]
        affected = set(stack)
        while stack:
            readers = self._readers.get(stack.pop(), set()) - affected
            affected |= readers
            stack += readers
        return affected

    def run_of(self, tree: Tree) -> ModuleRun:
        """The module, run to its end; or as far as it has got, if it is importing its importer."""
        run = self._runs.get(tree)
        if run is None:
            run = self._runs[tree] = ModuleRun(self, tree)
        run.refresh()
        return run

    def read_foreign(self, key: Key, home: Tree | None) -> Any:
        """A cell that belongs to some module other than `home`."""
        owner, name = key[0].home, key[1]
        if owner is home or owner is None:
            return None
        if isinstance(name, tuple) and name[0] == cells.SPELLS:
            return cells.SET if self.searches.may_define(source_of_frame(key[0]), name[1]) else None
        if home is not None:
            self._readers.setdefault(owner, set()).add(home)
        run = self._runs.get(owner)
        if run is None or not run.is_fresh():
            run = self.if_time_allows(lambda: self.run_of(owner))
        if run is None:
            return Unknown(Why.PENDING) if isinstance(name, str) and name.isidentifier() else None
        self.pending |= run.pending
        return run.own_cell(key)

    def if_time_allows(self, work: Callable[[], Result]) -> Result | None:
        """For work in other files. If it is cut short, what it finished is kept for the next request."""
        patience = self.patience
        if patience.deadline is None or self._is_limited:
            return work()
        self.patience, began = self._allowance.limited(patience)
        self._is_limited, result = True, None
        try:
            self.patience.check()
            result = work()
        except Interrupted:
            patience.check()
            self.pending = True
        finally:
            self.patience, self._is_limited = patience, False
            self._allowance.charge(began, finished=result is not None)
        return result

    def given(self, cx: Interpreter, name: str) -> Value | None:
        """A free name's value, for callers that supply a namespace."""
        return None

    def scratch(self, frame: Frame) -> Interpreter:
        """An interpreter for library declarations: it has no heap of the user's and asks no oracle."""
        return Interpreter(self, frame, Memo(), lambda key: None)
