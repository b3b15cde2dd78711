"""One request's search through the workspace's files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

OnProgress: TypeAlias = Callable[[int, int], None]  # Files done, and files in all.


class WorkspaceSearch:
    def __init__(
        self, analysis: Analysis, on_progress: OnProgress | None = None, *, is_for_edits: bool = False
    ) -> None:
        analysis.begin(analysis.deadline.for_classes())
        self.analysis = analysis
        self.on_progress = on_progress or (lambda done, total: None)
        self.is_for_edits = is_for_edits
        self._has_looked = False

    def sources_mentioning(self, *words: str) -> Iterator[Source]:
        """Those whose text holds one of the words, be it in code or in a string."""
        index, is_open = self.analysis.index, self.analysis.project.is_open
        if not self._has_looked:
            index.look_again()
            self._has_looked = True
        found = index.holders(words, self.analysis.deadline.check)
        paths = sorted(found, key=lambda path: (not is_open(path), len(path.parts), path.parts))
        for done, path in enumerate(paths):
            self.analysis.deadline.check()
            self.on_progress(done, len(paths))
            if source := self.analysis.project.source(path):
                yield source
