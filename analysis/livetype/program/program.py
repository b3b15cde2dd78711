"""The user's program as a whole: its index, and each module's last run, kept up to date through edits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.engine.store import Key
from livetype.engine.traces import Memo
from livetype.index.exports import Exports
from livetype.index.files import Index
from livetype.interp import cells
from livetype.interp.interpreter import Interpreter
from livetype.interp.library import Library
from livetype.interp.world import World
from livetype.live.oracle import Oracle
from livetype.plugins.registry import Registry
from livetype.program.footprints import Footprint, Trail
from livetype.program.modules import Modules
from livetype.program.semantics import Semantics
from livetype.program.text_marks import TextMarks
from livetype.project.project import Project
from livetype.project.sources import Placement, Source
from livetype.syntax.tree import Tree
from livetype.types.frames import module_frame, source_of_frame
from livetype.values.kinds import Frame


class Program(World):
    def __init__(self, project: Project, oracle: Oracle, cache_folder: Path | None = None) -> None:
        super().__init__(project, oracle, Registry())
        self.index = Index(project, cache_folder)
        self.exports = Exports(project)
        self.modules = Modules(self)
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
        self.pending = False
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
            return self.project.data_files.read(source_of_frame(key[0]).path.parent, *key[1][1:])
        if type(key[1]) is tuple and key[1][0] in (cells.WORD_SOUGHT, cells.FILE_READ):
            is_own_file = home is not None and key[1][1] == str(source_of_frame(module_frame(home)).path)
            return None if is_own_file else self._marks.of(key[1])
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
