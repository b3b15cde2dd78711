"""The files that the analysis can see: open buffers over the disk. Reads nothing until it is asked."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from livetype.live.environment import Environment
from livetype.project.data_files import DataFiles
from livetype.project.digest_store import DigestStore
from livetype.project.folders import SOURCE_SUFFIXES, UNSETTLED, Folders, Stamp, settled_stamp, stamp_of
from livetype.project.modules import ModuleFinder, ModuleSpec
from livetype.project.search_paths import SearchPaths
from livetype.project.sources import Source
from livetype.project.syntax_judge import first_syntax_error
from livetype.project.workspace import WorkspaceFiles
from livetype.syntax.names import as_python_reads
from livetype.syntax.notebooks import is_notebook_file, join_cells, read_cells
from livetype.syntax.parsing import NEWEST_VERSION, SyntaxProblem
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge, read_source

# One `refresh` looks at this many closed files, in turn, which takes about half a millisecond.
FILES_PER_REFRESH = 250


class Project:
    def __init__(
        self,
        roots: Sequence[Path],
        interpreter: Environment | None,
        extra_paths: Sequence[Path] = (),
        digests: DigestStore | None = None,
    ) -> None:
        self.roots = tuple(Path(os.path.abspath(root)) for root in roots)
        self.interpreter = interpreter
        self.extra_paths = tuple(extra_paths)
        self.python_version: tuple[int, int] = (
            interpreter.version[:2] if interpreter else sys.version_info[:2]
        )
        self.platform = interpreter.platform if interpreter else sys.platform
        self.revision = 0  # Grows on any change of any text, and with `layout_revision`.
        self.layout_revision = 0  # Grows when files appear or vanish, which may change what imports mean.
        self.notices = 0  # Grows whenever some file is said to have changed on disk.
        self.noticed: list[Path] = []  # Those of them that hold code, in order.
        self._digest_of = digests.get if digests else None
        self._folders = Folders()
        self._paths = SearchPaths(self.roots, interpreter, self._folders, self.extra_paths)
        built_in = interpreter.builtin_modules if interpreter else frozenset()
        self._finder = ModuleFinder(self._paths, self.python_version, built_in)
        self._files = WorkspaceFiles(self.roots)
        self.data_files = DataFiles(self.roots)
        # Code that parses a data file in this process must tell what it takes from it.
        self.note_data: Callable[[Iterable[object]], None] = lambda items: None
        self._real_paths: dict[Path, Path] = {}
        # These are all keyed by real path, so that a file is one Source by whichever link it is reached.
        self._sources: dict[Path, Source] = {}
        self._open: set[Path] = set()
        self._unreadable: set[Path] = set()
        self._stamps: dict[Path, Stamp] = {}  # Of the closed workspace files that were asked for.

    def open(self, path: Path, text: str) -> Source:
        """From now on `text` stands for the file, which need not exist. Raises SourceTooLarge."""
        if len(text) > MAX_SOURCE_SIZE:
            raise SourceTooLarge(path)
        real = self._real(path)
        if real not in self._open:
            self._open.add(real)
            self._stamps.pop(real, None)
            self._list_unsaved()
        source = self._set_text(path, real, text)
        source.path = Path(os.path.abspath(path))  # The editor knows it by this name.
        return source

    def change(self, path: Path, text: str) -> Source:
        """Raises SourceTooLarge."""
        real = self._real(path)
        if real not in self._open or len(text) > MAX_SOURCE_SIZE:
            return self.open(path, text)
        return self._set_text(path, real, text)

    def close(self, path: Path) -> None:
        real = self._real(path)
        if real in self._open:
            self._open.remove(real)
            self._read(path, real)
            self._list_unsaved()

    def notice(self, paths: Iterable[Path]) -> None:
        """These files or folders changed on disk."""
        self.notices += 1
        given = [Path(os.path.abspath(path)) for path in paths]
        named = {*given, *(Path(os.path.realpath(path)) for path in given)}
        self.noticed += (each for each in given if each.suffix in SOURCE_SUFFIXES)
        self.refresh_data()
        if self._folders.notice(list(named)):
            self._layout_changed()
        for real in (self._sources.keys() | self._unreadable) - self._open:
            if real in named or (real in self._stamps and stamp_of(real) != self._stamps[real]):
                self._read(real, real)

    def refresh(self) -> None:
        """Look for changes on disk that no one has reported: in the workspace, among what has been read."""
        self.refresh_data()
        if self._folders.refresh():
            self._layout_changed()
        for real in list(islice(self._stamps, FILES_PER_REFRESH)):
            self._stamps[real] = stamp = self._stamps.pop(real)  # To the back of the queue.
            if stamp_of(real) != stamp:
                self._read(real, real)

    def refresh_data(self) -> bool:
        """Whether a data file that was read has changed."""
        has_changed = self.data_files.refresh()
        self.revision += has_changed
        return has_changed

    def source(self, path: Path) -> Source | None:
        """None if the file is absent, too large, or not text."""
        real = self._real(path)
        if real not in self._sources and real not in self._unreadable:
            self._read(path, real)
        return None if real in self._unreadable else self._sources[real]

    def syntax_errors(self, source: Source) -> list[SyntaxProblem]:
        """A Python that is newer than livetype may accept more, so it has the last word."""
        errors = source.tree.errors()
        if not errors or self.interpreter is None or self.python_version <= NEWEST_VERSION:
            return errors
        error = first_syntax_error(self.interpreter.program, source.tree.text)
        return [error] if error else []

    def find_module(self, name: str, importer: Source | None = None) -> ModuleSpec | None:
        """`name` is absolute. With no importer, the standard library comes before the workspace."""
        return self._finder.find(name, importer)

    def submodules(self, name: str, importer: Source | None = None) -> list[str]:
        """Their last names, sorted. The name "" lists top-level modules."""
        return self._finder.submodules(name, importer)

    def open_workspace_files(self) -> list[Path]:
        opened = [self._sources[real] for real in sorted(self._open)]
        return [source.path for source in opened if source.origin == "workspace"]

    def edited_sources(self) -> list[Source]:
        """Those whose text has changed since it was first read."""
        return [each for each in self._sources.values() if each.version and each.origin == "workspace"]

    def is_open(self, path: Path) -> bool:
        return self._real(path) in self._open

    def workspace_files(self, *, notebooks: bool = False) -> Iterator[Path]:
        """Each file once: those that are open, then the others. Closed notebooks come only if asked for."""
        yield from self.open_workspace_files()
        seen = set(self._open)
        for path, real in self._files:
            self._real_paths[path] = real
            if (notebooks or not is_notebook_file(path)) and real not in seen:
                seen.add(real)
                yield path

    def workspace_is_complete(self) -> bool:
        """Whether `workspace_files` gives all of them: a very large workspace is searched only in part."""
        deque(self._files, maxlen=0)
        return self._files.is_complete

    def mentions(self, path: Path, name: str) -> bool:
        """Whether the file's text holds `name`, in any spelling that Python reads as it. Keeps nothing."""
        text = self.text_of(path) or ""
        return name in text or (not text.isascii() and name in as_python_reads(text))

    def spells(self, text: str) -> bool:
        """Whether any of the user's code that has been loaded holds `text`."""
        return any(text in each.tree.text for each in self._sources.values() if each.origin == "workspace")

    def text_of(self, path: Path) -> str | None:
        """The text that `source` would have, without keeping anything."""
        real = self._real(path)
        if real in self._stamps and stamp_of(real) != self._stamps[real]:
            self._read(path, real)
        if real in self._sources and real not in self._unreadable:
            return self._sources[real].tree.text
        return _read_or_none(real)

    def stamp(self, path: Path) -> object:
        """Differs from an earlier one whenever `text_of` may."""
        real = self._real(path)
        if real in self._open:
            return self._sources[real].version
        stamp = settled_stamp(real)
        return object() if stamp == UNSETTLED else stamp

    def module_name(self, path: Path) -> str:
        """The name that `source` would have, without reading the file."""
        source = self._sources.get(self._real(path))
        return source.name if source else self._paths.place(path, self._real(path), watch=False).name

    def _real(self, path: Path) -> Path:
        if path not in self._real_paths:
            real = os.path.realpath(path)
            self._real_paths[path] = path if real == str(path) else Path(real)  # Its hash is known.
        return self._real_paths[path]

    def _read(self, path: Path, real: Path) -> None:
        stamp = settled_stamp(real)
        text = _read_or_none(real)
        source = self._sources.get(real)
        if text is not None or source is not None:
            source = self._set_text(path, real, text or "")
        if text is None:
            self._unreadable.add(real)
        if (source.origin if source else self._paths.origin_of(real.parent)) == "workspace":
            self._stamps[real] = stamp

    def _set_text(self, path: Path, real: Path, text: str) -> Source:
        source = self._sources.get(real)
        if source is None:
            path = real if path == real else Path(os.path.abspath(path))
            placement = self._paths.place(path, real)
            # Only the user's own code is held to the user's Python; a stub may use any syntax.
            is_held = self.interpreter and placement.origin == "workspace" and path.suffix != ".pyi"
            grammar = min(self.python_version, NEWEST_VERSION) if is_held else NEWEST_VERSION
            digest_of = None if placement.origin == "workspace" else self._digest_of
            source = Source(path, placement, text, grammar, digest_of)
            source.real_path = real
            self._sources[real] = source
            self.revision += real in self._unreadable or real in self._open
        elif text != source.tree.text:
            source.tree.update(text)
            source.version += 1
            self.revision += 1
        self._unreadable.discard(real)
        return source

    def _list_unsaved(self) -> None:
        unsaved = {real for real in self._open if real.suffix in SOURCE_SUFFIXES and stamp_of(real) is None}
        if self._folders.set_unsaved(unsaved):
            self._layout_changed()

    def _layout_changed(self) -> None:
        self.layout_revision += 1
        self.revision += 1
        self._finder.forget()
        self._paths.forget()
        self._real_paths.clear()
        for source in self._sources.values():
            if source.origin == "workspace":
                source.move_to(self._paths.place(source.path, self._real(source.path)))


def _read_or_none(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        if is_notebook_file(path):
            return join_cells(text for _, text in read_cells(path.read_text("utf-8-sig")))[0]
        return read_source(path)
    except (OSError, ValueError):
        return None
