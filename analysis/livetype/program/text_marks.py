"""What the cells `WORD_SOUGHT` and `FILE_READ` hold: a mark that changes when that text may have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from livetype.interp import cells
from livetype.project.project import Project
from livetype.syntax.chunks import Chunk
from livetype.syntax.tree import Tree

Subject = tuple[str, str]  # The name of such a cell.


class TextMarks:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._marks: dict[Subject, object] = {}

    def of(self, subject: Subject) -> object:
        if subject not in self._marks:
            self._marks[subject] = self._mark(subject, self._edited())
        return self._marks[subject]

    def take_changes(self) -> list[Subject]:
        edited, before = self._edited() if self._marks else {}, self._marks
        self._marks = {each: self._mark(each, edited) for each in before}
        return [each for each, mark in before.items() if self._marks[each] != mark]

    def _edited(self) -> dict[Path, Tree]:
        """Changes to any other file come as notices."""
        sources = map(self._project.source, self._project.edited_files())
        return {each.path: each.tree for each in sources if each}

    def _mark(self, subject: Subject, edited: dict[Path, Tree]) -> object:
        kind, sought = subject
        if kind is cells.FILE_READ:
            texts = (tree.text,) if (tree := edited.get(Path(sought))) else tuple[str, ...]()
        else:
            bodies = (tree.body for tree in edited.values() if sought in tree.text)
            texts = tuple(text for body in bodies for text in _holding(body, sought))
        return self._project.notices, len(edited), hash(texts)


def _holding(chunks: Iterable[Chunk], word: str) -> Iterator[str]:
    """The innermost, so that an edit to one method leaves the marks of the others."""
    for chunk in chunks:
        if word in chunk.text:
            yield from list(_holding(chunk.nested if chunk.is_parsed else (), word)) or [chunk.text]
