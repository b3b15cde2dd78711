"""The user's program as a whole: its index, and each module's last run, kept up to date through edits."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.flow.graph import FlowGraph
from livetype.flow.tables import FlowTables
from livetype.index.exports import Exports
from livetype.index.files import Index
from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.interp.library import Library
from livetype.interp.world import World
from livetype.live.oracle import Oracle
from livetype.plugins.registry import Registry
from livetype.program.footprints import Footprint, Trail
from livetype.program.runs.modules import Modules
from livetype.program.semantics import Semantics
from livetype.program.tables.declarations import LibraryDeclarations
from livetype.program.text_marks import TextMarks
from livetype.project.project import Project
from livetype.project.sources import Placement, Source
from livetype.syntax.tree import Tree
from livetype.types.frames import module_frame, source_of_frame
from livetype.values.kinds import Frame

# A project of some 300 lines is solved again in the time of a keystroke.
INSTANT_CHARACTERS = 12_000
# One of some 2,000 lines is solved, and its tests are run, too quickly for anyone to be told.
QUICK_CHARACTERS = 80_000
# Up to some 300,000 lines, a question waits for the first tables, as far as its deadline allows.
AWAITED_CHARACTERS = 12_000_000

DataName = tuple[Path, str, str]  # What `DataFiles.read` takes.


class Program(World):
    def __init__(self, project: Project, oracle: Oracle, cache_folder: Path | None = None) -> None:
        super().__init__(project, oracle, Registry())
        self.index = Index(project, cache_folder)
        self.exports = Exports(project)
        self.modules = Modules(self)
        self.flow = FlowGraph(project, self.index, lambda: LibraryDeclarations(self), cache_folder)
        # If it is set, something else solves after each change, and a question waits only for a quick solve.
        self.on_solving: Callable[[bool], None] | None = None
        self.is_typing = False  # The question is a keystroke's, and the next key would undo a solve.
        self.data_read: dict[DataName, None] = {}  # In order, since one file may name the next.
        self._is_solving = False
        self._takes_earlier_tables = False
        self._layout_revision = project.layout_revision
        self._revision = project.revision, project.notices
        self._marks = TextMarks(project)
        self._aside = Footprint()  # Of the runs that were not kept.
        self._data_revision = project.data_files.revision

    def interpreter(self, home: Frame, memo: Memo, outside: Callable[[Key], Any]) -> Interpreter:
        return Semantics(self, home, memo, outside)

    @cached_property
    def nowhere(self) -> Tree:
        """An empty module, for questions that concern no file."""
        return Source(Path(), Placement("", "", "workspace", Path()), "", self.project.python_version).tree

    def begin(self, deadline: Deadline) -> None:
        project, earlier = self.project, self.epoch
        self.deadline = deadline
        self.epoch = (self.oracle.arrivals, deadline.until is None)
        self.pending = self.is_typing = False
        self.modules.trail, self.index.sought, self._aside = Trail(), set(), Footprint()
        revision = project.revision, project.notices  # A file that was only searched has no revision.
        is_edited = revision != self._revision
        if is_edited and self.library.is_stale():
            self.library = Library(self)
            self.live_classes.clear()
            self.modules = Modules(self)
        if project.layout_revision != self._layout_revision:
            self.modules = Modules(self)  # Imports are not recorded as reads.
            self.exports = Exports(project)
        if is_edited or self.epoch != earlier:
            self.modules.move_on(is_edited=is_edited, is_new_epoch=self.epoch != earlier)
            has_other_data = project.data_files.revision != self._data_revision
            self._data_revision = project.data_files.revision
            if (is_edited and self.exports.have_changed()) or has_other_data:
                self.modules.invalidate_all()
            if is_edited:
                self.modules.invalidate_readers(self._marks.take_changes())
        self._revision, self._layout_revision = revision, project.layout_revision

    def footprint(self) -> Footprint:
        """Of all that has been asked since `begin`."""
        self._aside.words |= self.index.sought
        self.modules.trail.add_to(self._aside, self.modules)
        return self._aside

    @contextmanager
    def with_open_options(self) -> Iterator[None]:
        """In here, modules are run afresh, and an option may have any value of its class."""
        modules, self.modules, self.takes_defaults = self.modules, Modules(self), False
        try:
            yield
            self.modules.trail.add_to(self._aside, self.modules)
        finally:
            self.modules, self.takes_defaults = modules, True

    def read_foreign(self, key: Key, home: Tree | None) -> Any:
        """A cell that belongs to some module other than `home`."""
        if type(key[1]) is tuple and key[1][0] is cells.DATA_FILE:
            name = source_of_frame(key[0]).path.parent, key[1][1], key[1][2]
            self.data_read[name] = None
            return self.project.data_files.read(*name)
        if type(key[1]) is tuple and key[1][0] in cells.TEXT_MARKS:
            is_own_file = home is not None and key[1] == (
                cells.FILE_READ,
                str(source_of_frame(module_frame(home)).path),
            )
            return None if is_own_file else self._marks.of(key[1])
        return None if key[0].home in (home, None) else self.modules.read(key, home)

    def close(self) -> None:
        self.index.close()
        self.flow.close()
        self._tell_of_solving(False)

    @property
    def is_small(self) -> bool:
        return self.flow.is_smaller_than(QUICK_CHARACTERS)

    def tables(self, *, current: bool = False) -> FlowTables | None:
        """They may be those of an earlier text, unless `current`."""
        flow = self.flow
        if self._takes_earlier_tables and not current:
            return flow.latest
        if flow.is_current:
            self._tell_of_solving(False)
            return flow.latest
        until, is_first = self.deadline.until, flow.is_unsolved
        is_hurried = not is_first and (until is not None or self.is_typing)
        if self.on_solving and not flow.is_smaller_than(
            INSTANT_CHARACTERS if is_hurried else QUICK_CHARACTERS
        ):
            if not current and not (is_first and flow.is_smaller_than(AWAITED_CHARACTERS)):
                self.pending |= is_first
                return flow.latest
            self._tell_of_solving(not self.is_small)
            if not current and until is not None:
                self.pending |= not self.within(
                    until - time.monotonic(), lambda: flow.current(self.deadline.check)
                )
                return flow.latest
        tables = flow.current(self.deadline.check)
        self._tell_of_solving(False)
        return tables

    @contextmanager
    def for_scripts_of(self, source: Source) -> Iterator[None]:
        """In here, the tables need only say which of the scripts that import the file lead to it."""
        edited = self.flow.edits_beside_scripts(source, self.deadline.check)
        self.index.sought.update(edited or ())  # They may have become callers, which those tables lack.
        self._takes_earlier_tables = edited is not None
        try:
            yield
        finally:
            self._takes_earlier_tables = False

    def _tell_of_solving(self, is_solving: bool) -> None:
        if self.on_solving and is_solving != self._is_solving:
            self._is_solving = is_solving
            self.on_solving(is_solving)

    def clear_functions(self, source: Source) -> frozenset[str]:
        """Those in which the tables show that a run would find no mistake."""
        # A solve costs more than running a few files' bodies, so a check decides on one by itself.
        tables = self.flow.latest if self.deadline.only_mistakes else self.tables()
        file = tables.files.get(str(source.path)) if tables and self.flow.is_current else None
        self._aside.is_screened |= bool(file and file.clear)
        return file.clear if file else frozenset()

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
