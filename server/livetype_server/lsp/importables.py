"""Gather the names that auto-import can offer, while the user is doing nothing else."""

from __future__ import annotations

from livetype.engine.deadlines import Deadline, Interrupted
from livetype_server.lsp.documents import Document
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.workspace import Workspace

# It reads whole files between checks, and may start a worker, so it keeps clear of any typing.
_PAUSE_SECONDS = 1.0


class Importables:
    def __init__(self, workspace: Workspace, scheduler: Scheduler) -> None:
        self._workspace = workspace
        self._scheduler = scheduler
        self._stale: set[Document] = set()

    def outdate(self, *documents: Document) -> None:
        self._stale.update(documents)
        self.postpone()

    def postpone(self) -> None:
        if self._stale:
            self._scheduler.debounce("importables", _PAUSE_SECONDS, Priority.SPARE, self._gather)

    def _gather(self) -> None:
        from livetype.ide.imports.auto_import import prepare

        while self._stale:
            document = self._stale.pop()
            found = self._workspace.source_of(document)
            if found and found[0].settings.offers("autoImport") and found[1].origin == "workspace":
                session, source = found
                # A package's index is not awaited: its arrival outdates the documents again.
                session.analysis.begin(Deadline(0.0, self._scheduler.is_overtaken))
                try:
                    prepare(session.analysis, source)
                except Interrupted:
                    self.outdate(document)
                    return
