"""What all runs share: the project, the oracle, the libraries, and each workspace module's last run."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

from livetype.engine.patience import Patience
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.infer.interpreter import Interpreter
from livetype.infer.library import Library
from livetype.infer.runs import ModuleRun
from livetype.live.oracle import Oracle
from livetype.project.project import Project
from livetype.project.sources import Placement, Source
from livetype.syntax.tree import Tree
from livetype.values.kinds import ClassInfo, Frame, Value
from livetype.values.recipes import Recipe

# Beyond this many modules, those that no recent question needed are forgotten.
MAX_RUNS = 400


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
        self._runs: dict[Tree, ModuleRun] = {}
        self._layout_revision = project.layout_revision
        self._revision = project.revision

    @cached_property
    def nowhere(self) -> Tree:
        """An empty module, for questions that concern no file."""
        return Source(Path(), Placement("", "", "workspace", Path()), "", self.project.python_version).tree

    def begin(self, patience: Patience) -> None:
        self.patience = patience
        self.moment = (self.oracle.arrivals, patience.deadline is None)
        self.pending = False
        self.may_slice = patience.deadline is not None
        project = self.project
        if project.revision != self._revision and self.library.is_stale():
            self.library = Library(self)
            self.live_classes.clear()
            self._runs.clear()
        if project.layout_revision != self._layout_revision:
            self._runs.clear()  # Imports are not recorded as reads.
        if len(self._runs) > MAX_RUNS:
            latest = sorted(self._runs.items(), key=lambda pair: pair[1].revision)
            self._runs = dict(latest[-MAX_RUNS // 2 :])
        self._revision, self._layout_revision = project.revision, project.layout_revision

    def run_of(self, tree: Tree) -> ModuleRun:
        """The module, run to its end; or as far as it has got, if it is importing its importer."""
        run = self._runs.get(tree)
        if run is None:
            run = self._runs[tree] = ModuleRun(self, tree)
        run.refresh()
        return run

    def read_foreign(self, key: Key, home: Tree | None) -> Any:
        """A cell that belongs to some module other than `home`."""
        owner = key[0].home
        return None if owner is home or owner is None else self.run_of(owner).own_cell(key)

    def given(self, cx: Interpreter, name: str) -> Value | None:
        """A free name's value, for callers that supply a namespace."""
        return None

    def scratch(self, frame: Frame) -> Interpreter:
        """An interpreter for library declarations: it has no heap of the user's and asks no oracle."""
        return Interpreter(self, frame, Memo(), lambda key: None)
