"""Which samples of a recording the project's edits have outdated. Works it out again only after a change."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import gast

from livetype.project.project import Project
from livetype.project.sources import Source
from livetype.recorder.layout import ANY_NOTEBOOK, digest
from livetype.recorder.outlines import Outline
from livetype.recorder.places import StatementId
from livetype.recordings.edits import Overlay, lay_file, lay_notebook, outline_of
from livetype.recordings.following import place_of_parameters, places_in
from livetype.recordings.spreading import Outdated, Spreading
from livetype.recordings.store import Recording
from livetype.syntax.nodes import walk
from livetype.syntax.paths import NamedFunction, ancestors


class Outdating:
    def __init__(self, project: Project, recording: Recording) -> None:
        self._project, self._recording, self._code = project, recording, recording.code
        self._versions: dict[str, object] = {}
        self._overlays: dict[str, Overlay] = {}
        self._data_files: set[str] = set()
        self._rewritten: set[str] = set()
        self._contradicting: set[str] = set()
        self._outdated: Outdated | Spreading | None = None

    def now(self, check: Callable[[], None] = lambda: None) -> Outdated:
        """`check` may interrupt it, and no work is lost."""
        for file in self._code.texts or self._recording.files:
            source = self._source(file)
            version = (source, source.version) if source else None
            if self._versions.get(file, ()) != version:
                check()
                if self._compare(file, source):
                    self._outdated = None
                self._versions[file] = version
        rewritten = {file for file in self._data_files if self._is_newer(self._recording.run.root / file)}
        if self._outdated is None or rewritten != self._rewritten:
            self._rewritten = rewritten
            self._outdated = self._begin()
        if isinstance(self._outdated, Spreading):
            self._outdated = self._outdated.settle(check)
        return self._outdated

    def _begin(self) -> Outdated | Spreading:
        if not self._code.texts:
            return Outdated(is_all=bool(self._contradicting))
        files = self._overlays
        if self._rewritten:
            files = {file: self._with_data_edits(overlay) for file, overlay in files.items()}
        is_edited = any(
            each.is_edit for overlay in files.values() for rows in overlay.values() for each in rows
        )
        return Spreading(files, self._code) if is_edited else Outdated()

    def _with_data_edits(self, overlay: Overlay) -> Overlay:
        return {
            scope: [
                each._replace(is_edit=each.is_edit or not self._rewritten.isdisjoint(each.row.files))
                for each in rows
            ]
            for scope, rows in overlay.items()
        }

    def _compare(self, file: str, source: Source | None) -> bool:
        """Returns whether it differs from the last time."""
        if not self._code.texts:
            self._contradicting.discard(file)
            self._contradicting.update([file] if source and self._contradicts(file, source) else ())
            return True
        texts = self._code.texts[file]
        if file.endswith(".ipynb"):
            cells = [self._code.outline(file, text) for text in texts]
            overlay = lay_notebook(cells, outline_of(source.tree)) if source else {}
        else:
            old = self._code.outline(file, texts[-1])
            is_same = source is None or digest(source.tree.text) == texts[-1]
            overlay = lay_file(old, outline_of(source.tree) if source and not is_same else old)
        self._data_files.update(name for rows in overlay.values() for each in rows for name in each.row.files)
        before, self._overlays[file] = self._overlays.get(file), overlay
        return overlay != before

    def _source(self, file: str) -> Source | None:
        path = self._recording.run.root / file
        if path.name != ANY_NOTEBOOK:
            return self._project.source(path)
        # Of the notebooks beside it, the kernel served the one that is most like what it ran.
        ran = {
            each
            for text in self._code.texts.get(file, ())
            for each in _digests(self._code.outline(file, text))
        }
        beside = [
            each for each in self._project.open_workspace_files() if each.resolve().parent == path.parent
        ]
        sources = [each for each in map(self._project.source, beside) if each and each.is_notebook]
        return max(sources, key=lambda each: len(ran & _digests(outline_of(each.tree))), default=None)

    def _is_newer(self, path: Path) -> bool:
        try:
            return os.stat(path).st_mtime > self._recording.last_written
        except OSError:
            return False

    def _contradicts(self, file: str, source: Source) -> bool:
        """Without outlines, only the samples' places tell of an edit, and nothing tells its reach."""
        if not (source.version or self._project.is_open(source.path) or self._is_newer(source.path)):
            return False
        today = {(each.scope, each.statement, each.previous) for each in _places(source)}
        known = {(scope, statement) for scope, statement, _ in today}
        old = (
            place
            for twins in self._recording.statements_of(self._recording.run.root / file).values()
            for place in twins
        )
        return any(
            (each.scope, each.statement, each.previous) not in today
            if each.previous
            else each[:2] not in known
            for each in old
        )


def _digests(outline: Outline) -> set[str]:
    return {row.digest for rows in outline.values() for row in rows}


def _places(source: Source) -> list[StatementId]:
    found = list(places_in("", source.tree.body).values())
    for node in (each for chunk in source.tree.body for each in walk(chunk)):
        if isinstance(node, gast.ClassDef | NamedFunction):
            holders = [each for each in ancestors(node) if isinstance(each, gast.ClassDef | NamedFunction)]
            scope = ".".join(each.name for each in reversed(holders))
            found += places_in(scope, node.body).values()
            found += [place_of_parameters(scope, node)] if isinstance(node, NamedFunction) else []
    return found
