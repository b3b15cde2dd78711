"""Run the editor's questions on the analysis thread, each with the deadline that it deserves."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from pygls import exceptions

from livetype.engine.deadlines import Deadline, Interrupted
from livetype.ide.results import RenameRefused
from livetype_server.lsp.connection import Request
from livetype_server.lsp.documents import Document
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.view import View
from livetype_server.lsp.workspace import Workspace

logger = logging.getLogger(__name__)

_REQUEST_FAILED = -32803
# Someone who points at a name would rather wait a moment than be told less. Imports are never awaited.
POINTING_SECONDS = 2.0
# Keys that follow each other this closely are one burst of typing, in which the disk is left alone.
_BURST_SECONDS = 1.0
# Overtaken by a key, a request still gets this long: most need less, and no typist notices it.
_GRACE_SECONDS = 0.01
# Editors filter the list that they asked for as the user types on. So the latest one is worth finishing.
_LATEST_SECONDS = 0.3


@dataclass(frozen=True, slots=True)
class Feature:
    """A request about one document."""

    switch: str | None  # The setting that turns it off.
    answer: Callable[[View, Any], object]
    wait: float | None  # Seconds for which a warm worker is awaited. None waits for imports too.
    priority: Priority = Priority.REQUESTED  # KEYSTROKE for those that come with every key.
    stays_drawn: bool = False  # The editor shows the answer until it is told to refresh.
    progress: str = ""  # The title to show, if it may read the whole workspace.
    uri: Callable[[Any], str] = lambda params: params.text_document.uri
    otherwise: Callable[[Any], object] = lambda params: None  # The reply when there is nothing to ask.
    when_overtaken: Callable[[Any], object] | None = None  # The reply, in place of `ContentModified`.


class Questions:
    def __init__(self, workspace: Workspace, scheduler: Scheduler, after_job: Callable[[], None]) -> None:
        self._workspace = workspace
        self._scheduler = scheduler
        self.after_job = after_job
        self._last_asked = 0.0
        self._follow_ups: dict[Priority, tuple[Feature, Any]] = {}
        self._latest: dict[Feature, Request] = {}
        # Each is written by one thread alone: the I/O thread, and the analysis thread.
        self.edits_received = 0
        self.edits_applied = 0
        self.drawing_is_partial = False

    def ask(self, feature: Feature, request: Request, params: Any) -> None:
        """Called on the I/O thread."""
        if feature.priority is Priority.KEYSTROKE:
            self._latest[feature] = request
            self.run(Priority.KEYSTROKE, request, partial(self._answer_typing, feature, request, params))
        else:
            start = self._answer_or_defer if feature.priority is Priority.POINTING else self._defer
            self._scheduler.submit(Priority.KEYSTROKE, partial(start, feature, request, params))

    def ask_of_workspace(
        self, answer: Callable[[Workspace, Any, Deadline], object], request: Request, params: Any
    ) -> None:
        """For a request that is about no open document. Called on the I/O thread."""

        def caught_up() -> object:
            self._workspace.catch_up()
            return answer(self._workspace, params, self.deadline(request))

        self.run(Priority.REQUESTED, request, caught_up)

    def run(self, priority: Priority, request: Request, answer: Callable[[], object]) -> None:
        """Reply with what `answer` gives, whatever happens. It is called again if it has to give way."""
        self._scheduler.submit(priority, partial(self._reply, request, answer))

    def deadline(self, request: Request | None = None, wait: float | None = None) -> Deadline:
        """For work that gives way to anything more urgent."""
        is_overtaken = self._scheduler.is_overtaken
        until = None if wait is None else time.monotonic() + wait
        if request is None:
            return Deadline(until, is_overtaken)
        return Deadline(until, lambda: request.is_over or is_overtaken())

    def view(self, uri: str, switch: str | None) -> View | None:
        """None if the document is not open or too large, or the feature is off."""
        document, part = self._workspace.parts.get(uri, (None, None))
        found = document and self._workspace.source_of(document)
        if not found or not part or (switch and not found[0].settings.offers(switch)):
            return None
        return View(self._workspace, *found, part)

    def _reply(self, request: Request, answer: Callable[[], object]) -> None:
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
        self.after_job()

    def _answer_typing(self, feature: Feature, request: Request, params: Any) -> object:
        began = time.monotonic()
        if began - self._last_asked > _BURST_SECONDS:
            self._workspace.catch_up()
        self._last_asked = began
        view = self.view(feature.uri(params), feature.switch)
        if view is None:
            return feature.otherwise(params)
        self._workspace.in_use = self._document(feature, params)

        def has_typed_on() -> bool:
            return request.is_over or self.edits_received != self.edits_applied

        def is_too_late() -> bool:
            allowed = _LATEST_SECONDS if self._latest[feature] is request else _GRACE_SECONDS
            return request.is_over or time.monotonic() > overtaken + allowed

        if not has_typed_on():
            with suppress(Interrupted):
                return self._attempt(feature, view, params, Deadline(_until(feature), has_typed_on))
        overtaken = time.monotonic()
        with suppress(Interrupted):  # From what is known, without waiting for any worker.
            return self._attempt(feature, view, params, Deadline(0.0, is_too_late))
        if feature.when_overtaken is None:
            raise exceptions.JsonRpcContentModified
        return feature.when_overtaken(params)

    def _answer_or_defer(self, feature: Feature, request: Request, params: Any) -> None:
        """Answer in order with the edits, unless that would hold one up."""
        grace_ends = time.monotonic() + _GRACE_SECONDS

        def is_in_the_way() -> bool:
            is_awaited = self._scheduler.has_waiting(Priority.KEYSTROKE)
            return request.is_over or (is_awaited and time.monotonic() > grace_ends)

        def answer() -> object:
            self._workspace.catch_up()
            view = self.view(feature.uri(params), feature.switch)
            if view is None:
                return feature.otherwise(params)
            return self._attempt(feature, view, params, Deadline(_until(feature), is_in_the_way))

        try:
            self._reply(request, answer)
        except Interrupted:
            self._defer(feature, request, params)

    def _attempt(self, feature: Feature, view: View, params: Any, deadline: Deadline) -> object:
        view.analysis.begin(deadline)
        result = feature.answer(view, params)
        if view.analysis.pending and feature.priority <= Priority.POINTING:
            # The next key needs its answer at once. A hover's search may take long, and diagnostics go first.
            priority = Priority.FOLLOW_UP if feature.priority is Priority.KEYSTROKE else Priority.SPARE
            if priority not in self._follow_ups:
                self._scheduler.submit(priority, partial(self._fetch_the_rest, priority))
            self._follow_ups[priority] = feature, params
        self.drawing_is_partial |= feature.stays_drawn and view.analysis.pending
        return result

    def _fetch_the_rest(self, priority: Priority) -> None:
        """Ask the last incomplete question again, patiently, so that the next key finds it answered."""
        feature, params = self._follow_ups[priority]
        try:
            # No next key is coming in a document that the user has left.
            is_wanted = (
                priority is Priority.SPARE or self._document(feature, params) is self._workspace.in_use
            )
            if is_wanted and (view := self.view(feature.uri(params), feature.switch)):
                view.analysis.begin(self.deadline())
                feature.answer(view, params)
        except Exception:
            logger.exception("A follow-up failed")
        del self._follow_ups[priority]

    def _document(self, feature: Feature, params: Any) -> Document | None:
        return self._workspace.parts.get(feature.uri(params), (None, None))[0]

    def _defer(self, feature: Feature, request: Request, params: Any) -> None:
        """Note, in order with the edits, which text the request's positions refer to."""
        document = self._document(feature, params)
        revision = document and document.revision
        editor = self._workspace.editor
        progress = None
        if feature.progress:
            progress = editor.progress(feature.progress, getattr(params, "work_done_token", None))
            request.on_over = progress.end

        def answer() -> object:
            if document and document.revision != revision:
                raise exceptions.JsonRpcContentModified
            self._workspace.catch_up()
            view = self.view(feature.uri(params), feature.switch)
            if view is None:
                return feature.otherwise(params)
            if progress:
                view.on_progress = progress.advance
            # An editor that cannot be told to ask again is better served late than partly.
            must_settle = feature.stays_drawn and not editor.refreshes_hints
            deadline = self.deadline(request, None if must_settle else feature.wait)
            return self._attempt(feature, view, params, deadline)

        self.run(feature.priority, request, answer)


def _until(feature: Feature) -> float:
    return time.monotonic() + (feature.wait or 0)
