"""Diagnostics of open documents, pulled or pushed.

They come in two stages: those that need no inference, and then all, which wait for every library. Both give
way to every keystroke. While the user types, one that is gone is dropped soon, and a new one is held back.
"""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcInternalError

from livetype.engine.deadlines import Deadline
from livetype.ide.results import Diagnostic
from livetype_server.lsp.connection import Request
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.questions import Questions
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.typed_line import TypedLine
from livetype_server.lsp.view import View
from livetype_server.lsp.workspace import Workspace

logger = logging.getLogger(__name__)

# Longer than the gap between two quick keys, so that no work is begun that the next one would undo.
_BREATH_SECONDS = 0.2
# Longer than a slow typist takes to find a key, or to glance at a completion list.
PAUSE_SECONDS = 0.9


@dataclass(slots=True)
class _Shown:
    """What the editor has been told about one file or cell."""

    full: list[types.Diagnostic] = field(default_factory=list)
    pushed: tuple[int | None, list[types.Diagnostic]] | None = None
    is_early: bool = False  # What was pushed last is ahead of the full set.
    pulls: list[Request] = field(default_factory=list)  # Those still open.

    def news_in(self, found: list[types.Diagnostic]) -> list[types.Diagnostic]:
        """Places are not compared, since every edit moves them."""
        surplus = Counter(map(_gist, found)) - Counter(map(_gist, self.full))
        return [each for each in found if _gist(each) in surplus and each not in self.full]


class Diagnostics:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, questions: Questions) -> None:
        self._workspace = workspace
        self._editor = workspace.editor
        self._scheduler = scheduler
        self._questions = questions
        self._shown: dict[str, _Shown] = {}
        self.typed_line = TypedLine(scheduler, self.refresh_all)
        self._last_key = -PAUSE_SECONDS
        # Each cell of a notebook is asked about in turn, and one run of the analysis answers for all.
        self._last: dict[Priority, tuple[object, list[Diagnostic]]] = {}

    def pull(self, request: Request, params: types.DocumentDiagnosticParams) -> None:
        """Called on the I/O thread."""
        self._scheduler.submit(Priority.KEYSTROKE, partial(self._pulled, request, params.text_document.uri))

    def typed(self, is_key: bool) -> None:
        """An edit has come. One that is no key, such as an accepted completion, only prolongs typing."""
        if is_key or self._until(PAUSE_SECONDS):
            self._last_key = time.monotonic()

    def edited(self, document: Document) -> None:
        # Any open document may import this one.
        others = [each for each in self._workspace.documents.values() if each is not document]
        if not self._editor.pulls_diagnostics:
            self._push(document, *others)
        elif document.is_notebook or others:  # An editor may pull only for the text that changed.
            self._scheduler.debounce("pull", PAUSE_SECONDS, Priority.IDLE, self._editor.refresh_diagnostics)

    def closed(self, part: Part) -> None:
        self._last.clear()
        shown = self._shown.pop(part.uri, _Shown())
        self._reply(shown, [])
        if shown.pushed:
            self._editor.publish(part.uri, [])

    def refresh_all(self) -> None:
        if self._editor.pulls_diagnostics:
            self._editor.refresh_diagnostics()
        else:
            self._push(*self._workspace.documents.values())

    def _pulled(self, request: Request, uri: str) -> None:
        if uri not in self._workspace.parts:
            request.reply(types.FullDocumentDiagnosticReport([]))
            return
        shown = self._shown.setdefault(uri, _Shown())
        shown.pulls = [*(each for each in shown.pulls if not each.is_over), request]
        self._schedule(uri, _BREATH_SECONDS)

    def _push(self, *documents: Document) -> None:
        for document in documents:
            for part in document.parts:
                self._shown.setdefault(part.uri, _Shown())
                self._schedule(part.uri, _BREATH_SECONDS)

    def _until(self, quiet: float) -> float:
        """How long it is until no key will have come for so many seconds."""
        return max(0.0, self._last_key + quiet - time.monotonic())

    def _schedule(self, uri: str, quiet: float, priority: Priority = Priority.SYNTAX) -> None:
        job = partial(self._run_stage, uri, priority)
        self._scheduler.debounce(("diagnostics", uri), self._until(quiet), priority, job)

    def _run_stage(self, uri: str, priority: Priority) -> None:
        shown = self._shown.get(uri) if uri in self._workspace.parts else None
        if shown is None or (self._editor.pulls_diagnostics and all(each.is_over for each in shown.pulls)):
            return
        if self._until(_BREATH_SECONDS):
            self._schedule(uri, _BREATH_SECONDS)
            return
        try:
            self._workspace.catch_up()
            self._workspace.follow_data()
            found = self.typed_line.without_its_errors(uri, self._find(uri, priority))
        except Exception as error:
            logger.exception("Diagnostics failed")
            while shown.pulls:
                shown.pulls.pop().fail(JsonRpcInternalError(repr(error)))
            return
        news = shown.news_in(found)
        if news and self._until(PAUSE_SECONDS):
            self._schedule(uri, PAUSE_SECONDS)
        elif priority is Priority.SYNTAX:
            if news or shown.is_early:
                self._show_early(uri, shown, found, news)
            self._schedule(uri, _BREATH_SECONDS, Priority.DIAGNOSTICS)
        else:
            self._show(uri, shown, found)

    def _show_early(
        self, uri: str, shown: _Shown, found: list[types.Diagnostic], news: list[types.Diagnostic]
    ) -> None:
        from livetype.ide.diagnostics.reporting import SYNTACTIC_CODES

        shown.is_early = True
        if not self._editor.pulls_diagnostics:
            self._publish(
                uri, shown, [*found, *(each for each in shown.full if each.code not in SYNTACTIC_CODES)]
            )
        elif self._editor.capability("textDocument.publishDiagnostics") is not None:
            self._publish(uri, shown, news)  # An editor shows these beside the last that it pulled.

    def _show(self, uri: str, shown: _Shown, found: list[types.Diagnostic]) -> None:
        shown.full, shown.is_early = found, False
        if not self._editor.pulls_diagnostics:
            self._publish(uri, shown, found)
        elif shown.pushed:
            shown.pushed = None
            self._editor.publish(uri, [])
        self._reply(shown, found)
        self._questions.after_job()

    def _publish(self, uri: str, shown: _Shown, found: list[types.Diagnostic]) -> None:
        version = self._workspace.parts[uri][1].version
        if shown.pushed != (version, found):
            shown.pushed = version, found
            self._editor.publish(uri, found, version)

    def _reply(self, shown: _Shown, found: list[types.Diagnostic]) -> None:
        while shown.pulls:
            shown.pulls.pop(0).reply(types.FullDocumentDiagnosticReport(found))

    def _find(self, uri: str, priority: Priority) -> list[types.Diagnostic]:
        view = self._questions.view(uri, None)
        if view is None or view.source.origin != "workspace":
            return []
        session = view.session
        counts = (
            session.project.revision,
            session.oracle.arrivals,
            session.solves,
            session.analysis.recordings_revision,
        )
        state = view.source, view.settings, counts, session.prepared.of(view.source) is None
        if priority not in self._last or state != self._last[priority][0]:
            find: Callable[[View, Deadline], Iterable[Diagnostic]] = (
                _early if priority is Priority.SYNTAX else _all
            )
            self._last[priority] = state, list(find(view, self._questions.deadline()))
        return [view.diagnostic(each) for each in self._last[priority][1] if view.part.holds(each.start)]


def _early(view: View, deadline: Deadline) -> Iterable[Diagnostic]:
    if view.settings.offers("diagnostics"):
        view.analysis.begin(deadline)
        yield from view.session.early_diagnostics(view.source)


def _all(view: View, deadline: Deadline) -> Iterable[Diagnostic]:
    view.analysis.begin(deadline)
    kept = view.session.prepared.of(view.source)
    if view.settings.offers("diagnostics"):
        yield from kept.diagnostics if kept else view.session.diagnostics(view.source)
    if view.session.excludes(view.source.path):
        return
    if view.settings.offers("fadeUnused") and view.editor.draws(types.DiagnosticTag.Unnecessary):
        from livetype.ide.diagnostics.unused import faded

        yield from faded(view.source, deadline.check)
    if view.settings.offers("strikeDeprecated") and view.editor.draws(types.DiagnosticTag.Deprecated):
        from livetype.ide.diagnostics.deprecated import deprecated_uses

        yield from kept.deprecations if kept else deprecated_uses(view.analysis, view.source)


def _gist(diagnostic: types.Diagnostic) -> tuple[object, str]:
    return diagnostic.code, str(diagnostic.message)
