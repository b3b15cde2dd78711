"""Run the editor's questions on the analysis thread, each with the deadline that it deserves."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pygls import exceptions

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.ide.results import RenameRefused
from livetype_server.lsp.connection import Request
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.view import View
from livetype_server.lsp.workspace import Workspace

logger = logging.getLogger(__name__)

_REQUEST_FAILED = -32803
# Keys that follow each other this closely are one burst of typing, in which the disk is left alone.
_BURST_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Feature:
    """A request about one document."""

    switch: str | None  # The setting that turns it off.
    answer: Callable[[View, Any], object]
    wait: float | None  # Seconds for which a warm worker is awaited. None waits for imports too.
    lane: Priority = Priority.KEYSTROKE
    is_typing: bool = False  # It comes with every key.
    stays_drawn: bool = False  # The editor shows the answer until it is told to refresh.
    uri: Callable[[Any], str] = lambda params: params.text_document.uri
    otherwise: Callable[[Any], object] = lambda params: None  # The reply when there is nothing to ask.


class Questions:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, after_job: Callable[[], None]) -> None:
        self._workspace = workspace
        self._scheduler = scheduler
        self._after_job = after_job
        self._last_asked = 0.0
        self._follow_up: tuple[Feature, Any] | None = None
        # Each is written by one thread alone: the I/O thread, and the analysis thread.
        self.edits_received = 0
        self.edits_applied = 0
        self.hints_are_partial = False

    def ask(self, feature: Feature, request: Request, params: Any) -> None:
        """Called on the I/O thread."""
        if feature.lane is Priority.KEYSTROKE:
            self.run(Priority.KEYSTROKE, request, partial(self._answer_now, feature, request, params))
        else:
            self._scheduler.submit(Priority.KEYSTROKE, partial(self._defer, feature, request, params))

    def run(self, lane: Priority, request: Request, answer: Callable[[], object]) -> None:
        """Reply with what `answer` gives, whatever happens. It is called again if it has to give way."""

        def job() -> None:
            if request.is_over:
                return
            try:
                request.reply(answer())
            except RenameRefused as refusal:
                request.fail(exceptions.JsonRpcException(str(refusal), _REQUEST_FAILED))
            except exceptions.JsonRpcException as error:
                request.fail(error)
            except Exception as error:
                logger.exception("Request %s failed", request.ident)
                request.fail(exceptions.JsonRpcInternalError(repr(error)))
            self._after_job()

        self._scheduler.submit(lane, job)

    def deadline(self, request: Request | None = None, wait: float | None = None) -> Deadline:
        """For work that gives way to anything more urgent."""
        scheduler = self._scheduler
        until = None if wait is None else time.monotonic() + wait
        if request is None:
            return Deadline(until, lambda: scheduler.overtaken)
        return Deadline(until, lambda: scheduler.overtaken or request.is_over)

    def view(self, uri: str, switch: str | None) -> View | None:
        """None if the document is not open or too large, or the feature is off."""
        document, part = self._workspace.parts.get(uri, (None, None))
        found = document and self._workspace.source_of(document)
        if not found or not part or (switch and not found[0].settings.offers(switch)):
            return None
        return View(self._workspace, *found, part)

    def _answer_now(self, feature: Feature, request: Request, params: Any) -> object:
        now = time.monotonic()
        if not feature.is_typing or now - self._last_asked > _BURST_SECONDS:
            self._workspace.catch_up()
        self._last_asked = now
        view = self.view(feature.uri(params), feature.switch)
        if view is None:
            return feature.otherwise(params)
        until = time.monotonic() + (feature.wait or 0)
        try:
            view.analysis.begin(
                Deadline(until, lambda: request.is_over or self.edits_received != self.edits_applied)
            )
            result = feature.answer(view, params)
        except Interrupted:
            # The user has typed on. Answer from what is known, without waiting for any worker.
            view.analysis.begin(Deadline(0.0, lambda: request.is_over))
            result = feature.answer(view, params)
        if view.analysis.pending:
            if self._follow_up is None:
                self._scheduler.submit(Priority.FOLLOW_UP, self._fetch_the_rest)
            self._follow_up = feature, params
        return result

    def _fetch_the_rest(self) -> None:
        """Ask the last incomplete question again, patiently, so that the next key finds it answered."""
        assert self._follow_up
        feature, params = self._follow_up
        try:
            if view := self.view(feature.uri(params), feature.switch):
                view.analysis.begin(self.deadline())
                feature.answer(view, params)
        except Exception:
            logger.exception("A follow-up failed")
        self._follow_up = None

    def _defer(self, feature: Feature, request: Request, params: Any) -> None:
        """Note, in order with the edits, which text the request's positions refer to."""
        document, _ = self._workspace.parts.get(feature.uri(params), (None, None))
        revision = document and document.revision

        def answer() -> object:
            if document and document.revision != revision:
                raise exceptions.JsonRpcContentModified
            self._workspace.catch_up()
            view = self.view(feature.uri(params), feature.switch)
            if view is None:
                return feature.otherwise(params)
            # An editor that cannot be told to ask again is better served late than partly.
            must_settle = feature.stays_drawn and not view.editor.refreshes_hints
            view.analysis.begin(self.deadline(request, None if must_settle else feature.wait))
            result = feature.answer(view, params)
            self.hints_are_partial |= feature.stays_drawn and view.analysis.pending
            return result

        self.run(feature.lane, request, answer)
