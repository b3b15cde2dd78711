"""Diagnostics, pulled or pushed. They wait for every library, and give way to every keystroke."""

from __future__ import annotations

from functools import partial

from lsprotocol import types

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.ide.results import Diagnostic
from livetype_server.lsp.connection import Request
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.questions import Questions
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.view import View
from livetype_server.lsp.workspace import Workspace

# Longer than the gap between two keys, so that a half-typed line is not underlined.
_DEBOUNCE_SECONDS = 0.25


class Diagnostics:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, questions: Questions) -> None:
        self._workspace = workspace
        self._editor = workspace.editor
        self._scheduler = scheduler
        self._questions = questions
        self._stale: list[Document] = []  # The most urgent is last.
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        # Each cell of a notebook is asked about in turn, and one run of the analysis answers for all.
        self._last: tuple[object, list[Diagnostic]] = (None, [])

    def pull(self, request: Request, params: types.DocumentDiagnosticParams) -> None:
        """Called on the I/O thread."""
        self._questions.run(
            Priority.DIAGNOSTICS, request, partial(self._report, request, params.text_document.uri)
        )

    def edited(self, document: Document) -> None:
        if not self._editor.pulls_diagnostics:
            # Any open document may import this one.
            self._stale = [
                *(each for each in self._workspace.documents.values() if each is not document),
                document,
            ]
            self._push_soon()
        elif document.is_notebook:  # The editor pulls only for the cell that changed.
            self._scheduler.debounce(
                "pull", _DEBOUNCE_SECONDS, Priority.IDLE, self._editor.refresh_diagnostics
            )

    def closed(self, part: Part) -> None:
        self._last = None, []
        if self._published.pop(part.uri, None):
            self._publish(types.PublishDiagnosticsParams(part.uri, []))

    def refresh_all(self) -> None:
        if self._editor.pulls_diagnostics:
            self._editor.refresh_diagnostics()
        else:
            self._stale = list(self._workspace.documents.values())
            self._push_soon()

    def _report(self, request: Request, uri: str) -> types.FullDocumentDiagnosticReport:
        self._workspace.catch_up()
        return types.FullDocumentDiagnosticReport(self._of(uri, self._questions.deadline(request)))

    def _push_soon(self, delay: float = _DEBOUNCE_SECONDS) -> None:
        self._scheduler.debounce("push", delay, Priority.DIAGNOSTICS, self._push_next)

    def _push_next(self) -> None:
        self._workspace.catch_up()
        if not self._stale:
            return
        document = self._stale.pop()
        self._push_soon(0)
        try:
            for part in document.parts:
                report = part.version, self._of(part.uri, self._questions.deadline())
                if report != self._published.get(part.uri):
                    self._published[part.uri] = report
                    self._publish(types.PublishDiagnosticsParams(part.uri, report[1], part.version))
        except Interrupted:
            self._stale.append(document)  # If an edit was the cause, it puts the timer off again.

    def _publish(self, params: types.PublishDiagnosticsParams) -> None:
        self._editor.connection.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _of(self, uri: str, deadline: Deadline) -> list[types.Diagnostic]:
        view = self._questions.view(uri, "diagnostics")
        if view is None or view.source.origin != "workspace":
            return []
        session = view.session
        state = view.source, view.settings, session.project.revision, session.oracle.arrivals
        if state != self._last[0]:
            view.analysis.begin(deadline)
            self._last = state, session.diagnostics(view.source)
        return [as_lsp(view, each) for each in self._last[1] if view.part.holds(each.start)]


def as_lsp(view: View, diagnostic: Diagnostic) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(place, each.message)
        for each in diagnostic.related
        if (place := view.location(each.location))
    ]
    return types.Diagnostic(
        view.part.range(diagnostic.start, diagnostic.end),
        diagnostic.message,
        types.DiagnosticSeverity.Error,
        diagnostic.code,
        source="livetype",
        related_information=related or None,
    )
