"""Diagnostics of the files that are not open, where the settings ask for them. They are always pushed."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from livetype.engine.deadlines import Deadline
from livetype.ide.environments.scripts import has_script_metadata
from livetype.text.buffer import Buffer
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.view import Page
from livetype_server.lsp.workspace import Workspace

if TYPE_CHECKING:
    from livetype.ide.session import Session

logger = logging.getLogger(__name__)

# Saves and changes on disk come in bursts, and each starts the round again.
_QUIET_SECONDS = 1.0


class ClosedFiles:
    """A round checks one file in each job, and stops when all are done."""

    def __init__(self, workspace: Workspace, scheduler: Scheduler) -> None:
        self._workspace = workspace
        self._scheduler = scheduler
        self._published: dict[Path, list[types.Diagnostic]] = {}
        self._round: Iterator[tuple[Session, Path]] = iter(())
        self._current: tuple[Session, Path] | None = None
        self._unvisited: set[Path] = set()

    def start_round(self) -> None:
        self._round, self._current = self._workspace.closed_files(), None
        self._unvisited = set(self._published)
        self._scheduler.debounce("closed files", _QUIET_SECONDS, Priority.SPARE, self._check_next)

    def opened(self, document: Document) -> None:
        self._publish(document.path, [])

    def _check_next(self) -> None:
        self._current = self._current or next(self._round, None)
        if self._current is None:
            for path in self._unvisited:
                self._publish(path, [])
            return
        session, path = self._current
        try:
            self._publish(path, self._diagnostics(session, path))
        except Exception:
            logger.exception("Could not check %s", path)
        self._current = None
        self._unvisited.discard(path)
        self._scheduler.debounce("closed files", 0, Priority.SPARE, self._check_next)

    def _diagnostics(self, session: Session, path: Path) -> list[types.Diagnostic]:
        workspace = self._workspace
        is_wanted = session.settings.offers("diagnostics") and session in workspace.sessions.values()
        source = session.project.source(path) if is_wanted and not workspace.is_open(path) else None
        # A script's imports would be looked for in the folder's environment, and not in its own.
        if source is None or has_script_metadata(source.tree.text):
            return []
        session.analysis.begin(Deadline(None, self._scheduler.is_overtaken))
        page = Page(
            workspace, session, Part(path.as_uri(), Buffer(source.tree.text), workspace.editor.encoding)
        )
        return [page.diagnostic(each) for each in session.diagnostics(source)]

    def _publish(self, path: Path, found: list[types.Diagnostic]) -> None:
        if found != self._published.pop(path, []):
            self._workspace.editor.publish(path.as_uri(), found)
        if found:
            self._published[path] = found
