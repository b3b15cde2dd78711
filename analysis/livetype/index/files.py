"""The facts of every workspace file, open or closed. Each is read on first use, and cached by content."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from livetype.index.facts import Facts
from livetype.index.reading import facts_of_text, facts_of_tree
from livetype.live import cache
from livetype.live.store import ReplyStore
from livetype.project.project import Project
from livetype.syntax.names import as_python_reads

_FORMAT = 2  # Raise it whenever the same text would give other facts.
MAX_REMEMBERED_WORDS = 2048

Check = Callable[[], None]  # It may interrupt. What was read until then is kept.


class Index:
    def __init__(self, project: Project, cache_folder: Path | None = None) -> None:
        self._project = project
        folder = cache_folder and cache_folder / cache.FACTS / f"index-{_FORMAT}"
        self._store = ReplyStore(folder, lambda trouble: None) if folder else None
        self._facts: dict[Path, tuple[object, Facts]] = {}
        self.sought: set[str] = set()  # The words given to `candidates`.
        self._state: object = None
        self._files: list[Path] = []
        self._open: set[Path] = set()
        # For each word, the closed files whose text holds it, and how many files have been looked at.
        self._holders: dict[str, tuple[list[Path], int]] = {}

    def close(self) -> None:
        if self._store:
            self._store.close()

    def facts(self, path: Path) -> Facts:
        project = self._project
        if project.is_open(path) and (source := project.source(path)):
            return facts_of_tree(source.tree)
        stamp = project.stamp(path)
        if path not in self._facts or self._facts[path][0] != stamp:
            self._facts[path] = stamp, self._of_text(project.text_of(path) or "")
        return self._facts[path][1]

    def _of_text(self, text: str) -> Facts:
        key = cache.digest(text)
        if self._store and (stored := self._store.get(key)):
            return Facts.from_json(stored)
        facts = facts_of_text(text)
        if self._store:
            self._store.put(key, facts.to_json())
        return facts

    def files(self) -> list[Path]:
        """All of the workspace's code and notebooks, in a fixed order."""
        project = self._project
        self._open = set(project.open_workspace_files())
        state = project.notices, project.layout_revision
        if state != self._state:
            self._files = sorted(project.workspace_files(notebooks=True))
            self._state, self._holders = state, {}
        return self._files if self._open.issubset(self._files) else sorted({*self._files, *self._open})

    def files_naming(self, name: str, check: Check) -> Iterator[Path]:
        """Those whose code defines, imports or uses the name, as they are on disk now."""
        for path in self._project.workspace_files(notebooks=True):
            check()
            if name in self._text(path) and self.facts(path).names(name):
                yield path

    def subclasses(self, name: str, check: Check) -> Iterator[tuple[Path, str]]:
        """The file and the qualified name of each class that has a base of that name."""
        for path in self.files_naming(name, check):
            facts = self.facts(path)
            names = {name, *(each.alias for each in facts.imports if each.name == name and each.alias)}
            yield from ((path, cls) for cls, bases in facts.bases.items() if not names.isdisjoint(bases))

    def candidates(self, words: Iterable[str], check: Check) -> set[Path]:
        """The files that may name one of the words. Leaving the others unparsed changes no answer."""
        wanted = set(words)
        self.sought |= wanted
        return self.holders(wanted, check)

    def holders(self, wanted: set[str], check: Check) -> set[Path]:
        """As `candidates`, for a caller that notes by itself what it rests on."""
        self.files()
        if len(self._holders) > MAX_REMEMBERED_WORDS:
            self._holders = {}
        scans = {word: self._holders.setdefault(word, ([], 0)) for word in wanted}
        start = min((seen for _, seen in scans.values()), default=len(self._files))
        for position, path in enumerate(self._files[start:], start):
            check()
            text = self._text(path)
            for word, (found, _) in scans.items():
                if self._holders[word][1] == position:
                    found += [path] * (word in text)
                    self._holders[word] = found, position + 1
        edited = {*self._open, *self._project.edited_files()}
        holders = {path for found, _ in scans.values() for path in found} - edited
        return holders | {path for path in edited if any(map(self._text(path).__contains__, wanted))}

    def _text(self, path: Path) -> str:
        text = self._project.text_of(path) or ""
        return text if text.isascii() else as_python_reads(text)


def nearest_first(paths: Iterable[Path], home: Path) -> list[Path]:
    return sorted(paths, key=lambda path: (-sum(map(operator.eq, path.parts, home.parts)), path))
