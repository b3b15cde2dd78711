"""Say when a file is answered from disk: from its opening until it is edited, or has been run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from livetype.ide.prepared.keeping import Answers, AnswerStore
    from livetype.program.program import Program
    from livetype.project.settings import Settings
    from livetype.project.sources import Source


class Prepared:
    def __init__(self, program: Program, cache_folder: Path, settings: Callable[[], Settings | None]) -> None:
        """`settings` gives None while nothing may be prepared."""
        self._program, self._cache_folder, self._settings = program, cache_folder, settings
        self._served: dict[Source, tuple[object, Answers | None]] = {}  # With the state that they hold for.

    @cached_property
    def store(self) -> AnswerStore:
        from livetype.ide.prepared.keeping import AnswerStore

        return AnswerStore(self._program, self._cache_folder)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

    def tensor_libraries(self, packages: Iterable[str]) -> set[str]:
        return {self._program.plugins.named(each).tensor_library for each in packages} - {""}

    @property
    def is_wanted(self) -> bool:
        """Whether a model's file is open."""
        files = tables.files if (tables := self._program.flow.latest) and self._settings() else {}
        opened = (str(each) for each in self._program.project.open_workspace_files() if each.is_file())
        return any(self.tensor_libraries(files[each].packages) for each in opened if each in files)

    def of(self, source: Source) -> Answers | None:
        project, settings = self._program.project, self._settings()
        state = project.revision, project.notices, project.data_files.revision, settings
        was, answers = self._served.get(source, (None, None))
        if was is None or (answers and was != state):
            is_model = self._program.plugins.has_networks(source.tree)
            answers = self.store.get(source, settings) if settings and is_model else None
            self._served[source] = state, answers
        return answers

    @property
    def sources(self) -> list[Source]:
        return [source for source, (_, answers) in self._served.items() if answers]

    def go_live(self, source: Source) -> Answers | None:
        """Gives the answers that have served until now."""
        state, answers = self._served[source]
        self._served[source] = state, None
        return answers

    def forget(self, path: Path) -> None:
        self._served = {each: known for each, known in self._served.items() if each.path != path}
