"""The facts and words of every workspace file, open or closed. Read on first use, and cached by content."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from operator import attrgetter
from pathlib import Path

from livetype.index.facts import Facts
from livetype.index.reading import facts_of_text, facts_of_tree
from livetype.index.words import Words, words_in
from livetype.live import cache
from livetype.live.store import ReplyStore
from livetype.project.project import Project
from livetype.project.sources import absolute_name

_FORMAT = 3  # Raise it whenever the same text would give other facts.
_IN_ORDER = attrgetter("parts")  # Several times faster than comparing paths.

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
        self._words = Words()
        self._indexed: dict[Path, tuple[object, str]] = {}  # The stamp and the digest of what it holds.
        self._unchecked: list[Path] = []  # Those that may differ from that.
        self._words_state: object = None
        self._words_revision: object = None
        self._imported: dict[Path, tuple[object, list[Path]]] = {}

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
            self._files = sorted(project.workspace_files(notebooks=True), key=_IN_ORDER)
            self._state = state
        return (
            self._files
            if self._open.issubset(self._files)
            else sorted({*self._files, *self._open}, key=_IN_ORDER)
        )

    def imported_at_any_depth(self, importer: Path, check: Check) -> Iterator[Path]:
        """The workspace's files, the nearest first."""
        queue, seen = [importer], {importer}
        for path in queue:
            check()
            state = self._project.layout_revision, self.facts(path).imports
            if path not in self._imported or self._imported[path][0] != state:
                self._imported[path] = state, list(dict.fromkeys(self._imported_by(path)))
            fresh = [each for each in self._imported[path][1] if each not in seen]
            seen.update(fresh)
            queue += fresh
            yield from fresh

    def _imported_by(self, path: Path) -> Iterator[Path]:
        if (source := self._project.source(path)) is None:
            return
        for level, module, member, _ in self.facts(path).imports:
            parts = [*filter(None, (absolute_name(module, source, level) or "").split(".")), member]
            for length in range(1, len(parts) + bool(member)):
                spec = self._project.find_module(".".join(parts[:length]), source)
                if not spec or spec.origin != "workspace":
                    break
                if spec.code:
                    yield spec.code

    def files_naming(self, name: str, check: Check) -> Iterator[Path]:
        """Those whose code defines, imports or uses the name."""
        for path in sorted(self.holders([name], check)):
            check()
            if self.facts(path).names(name):
                yield path

    def candidates(self, words: Iterable[str], check: Check) -> set[Path]:
        """The files that may name one of the words. Leaving the others unparsed changes no answer."""
        wanted = set(words)
        self.sought |= wanted
        return self.holders(wanted, check)

    def holders(self, phrases: Iterable[str], check: Check) -> set[Path]:
        """As `candidates`, for a caller that notes by itself what it rests on."""
        return set().union(*map(self.words(check).holders, phrases))

    def look_again(self) -> None:
        """Allow for changes on disk that no one has reported. That costs a `stat` for each file."""
        self._state = self._words_state = None

    def words(self, check: Check) -> Words:
        project, files = self._project, self.files()
        state, revision = (self._state, self._open), project.revision
        if state != self._words_state:
            for path in self._indexed.keys() - set(files):
                self._words.remove(path)
                del self._indexed[path]
            self._unchecked = list(files)
        elif revision != self._words_revision:
            edited = {*self._open, *(each.path for each in project.edited_sources())}
            self._unchecked += edited.intersection(self._indexed).difference(self._unchecked)
        self._words_state, self._words_revision = state, revision
        while self._unchecked:
            check()
            self._index_words(self._unchecked[-1])
            self._unchecked.pop()
        return self._words

    def _index_words(self, path: Path) -> None:
        stamp, (known_stamp, known_digest) = self._project.stamp(path), self._indexed.get(path, (None, ""))
        if stamp != known_stamp or not known_digest:
            text = self._project.text_of(path) or ""
            if (digest := cache.digest(text)) != known_digest:
                is_kept = path not in self._open  # A buffer's text seldom comes again.
                self._words.put(path, self._kept_words(text, digest) if is_kept else words_in(text))
            self._indexed[path] = stamp, digest

    def _kept_words(self, text: str, digest: str) -> Collection[str]:
        key = f"words {digest}"
        if self._store and (stored := self._store.get(key)):
            return stored.split()
        words = words_in(text)
        if self._store:
            self._store.put(key, " ".join(words))
        return words
