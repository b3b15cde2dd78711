"""What the cells in `cells.TEXT_MARKS` hold: a count that grows when that part of the text changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from livetype.index.reading import imported_modules
from livetype.index.words import words_in
from livetype.interp import cells
from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.syntax.chunks import Chunk

Subject = tuple[str, str]  # The name of such a cell.


class TextMarks:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._marks: dict[Subject, int] = {}
        self._words: dict[Subject, set[str]] = {}
        self._texts: dict[Source, str] = {}  # Of the edited files, as they were last compared.
        self._parts: dict[tuple[Source, Subject], object] = {}
        self._noticed = len(project.noticed)

    def of(self, subject: Subject) -> int:
        if subject not in self._marks:
            self._marks[subject] = 0
            if subject[0] is cells.WORD_SOUGHT:
                self._words[subject] = words_in(subject[1])
            elif subject[0] is cells.IMPORTS_READ and (source := self._project.source(Path(subject[1]))):
                self._parts[source, subject] = self._part(source, subject)
        return self._marks[subject]

    def take_changes(self) -> set[Subject]:
        project, changed = self._project, set[Subject]()
        for source in project.edited_sources():
            before = self._texts.get(source, source.first_text)
            self._texts[source] = source.tree.text
            if before != source.tree.text:
                changed.update(self._changes_in(source, before))
        noticed, self._noticed = project.noticed[self._noticed :], len(project.noticed)
        for path in noticed if self._words else ():
            changed.update(self._sought_in(project.text_of(path) or ""))
        for each in changed:
            self._marks[each] += 1
        return changed

    def _sought_in(self, text: str) -> Iterator[Subject]:
        return (each for each, words in self._words.items() if all(word in text for word in words))

    def _changes_in(self, source: Source, before: str) -> Iterator[Subject]:
        paths = {str(source.path), str(source.real_path)}
        yield from self._marks.keys() & {(cells.FILE_READ, each) for each in paths}
        imports = self._marks.keys() & {(cells.IMPORTS_READ, each) for each in paths}
        for subject in {*imports, *self._sought_in(before), *self._sought_in(source.tree.text)}:
            earlier = self._parts.get((source, subject))
            self._parts[source, subject] = self._part(source, subject)
            if earlier != self._parts[source, subject]:
                yield subject

    def _part(self, source: Source, subject: Subject) -> object:
        if subject[0] is cells.IMPORTS_READ:
            return set(imported_modules(source.tree))
        return [text for word in sorted(self._words[subject]) for text in _holding(source.tree.body, word)]


def _holding(chunks: Iterable[Chunk], word: str) -> Iterator[str]:
    """The innermost, so that an edit to one method leaves the marks of the others."""
    for chunk in chunks:
        if word in chunk.text:
            yield from list(_holding(chunk.nested if chunk.is_parsed else (), word)) or [chunk.text]
