"""One request's search through the workspace's files. Each is read from disk at most once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from livetype.syntax.names import as_python_reads

if TYPE_CHECKING:
    from livetype.project.sources import Source
    from livetype.queries.analysis import Analysis

OnProgress: TypeAlias = Callable[[int, int], None]  # Files done, and files in all.


class WorkspaceSearch:
    def __init__(self, analysis: Analysis, on_progress: OnProgress | None = None) -> None:
        self.analysis = analysis
        self.on_progress = on_progress or (lambda done, total: None)

    def sources_mentioning(self, *words: str) -> Iterator[Source]:
        """Those whose text holds one of the words, be it in code or in a string."""
        paths = [path for path, text in self._texts.items() if any(word in text for word in words)]
        for done, path in enumerate(paths):
            self.analysis.deadline.check()
            self.on_progress(done, len(paths))
            if source := self.analysis.project.source(path):
                yield source

    @cached_property
    def _texts(self) -> dict[Path, str]:
        project, texts = self.analysis.project, {}
        for path in project.workspace_files(notebooks=True):
            self.analysis.deadline.check()
            text = project.text_of(path) or ""
            texts[path] = text if text.isascii() else as_python_reads(text)
        return texts
