"""What the cells `WORD_SOUGHT` and `FILE_READ` hold: a mark that changes when that text may have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from livetype.interp import cells
from livetype.project.project import Project
from livetype.syntax.chunks import Chunk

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

    def _edited(self) -> dict[Path, list[Chunk]]:
        """Changes to any other file come as notices."""
        sources = map(self._project.source, self._project.edited_files())
        return {each.path: each.tree.body for each in sources if each}

    def _mark(self, subject: Subject, edited: dict[Path, list[Chunk]]) -> object:
        kind, sought = subject
        if kind is cells.FILE_READ:
            texts = tuple(each.text for each in edited.get(Path(sought), ()))
        else:
            texts = tuple(text for body in edited.values() for text in _holding(body, sought))
        return self._project.notices, len(edited), hash(texts)


def _holding(chunks: Iterable[Chunk], word: str) -> Iterator[str]:
    """The innermost, so that an edit to one method leaves the marks of the others."""
    for chunk in chunks:
        if word in chunk.text:
            yield from list(_holding(chunk.nested if chunk.is_parsed else (), word)) or [chunk.text]
