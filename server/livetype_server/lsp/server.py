"""The server's life: `initialize` puts the parts together, and `shutdown` takes them apart."""

from __future__ import annotations

import contextlib
import importlib
import os
import select
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import from_fs_path

from livetype.live.cache import clear_cache
from livetype_server import __version__
from livetype_server.deep_stack import start_deep_thread
from livetype_server.lsp import actions, features, hierarchies, model_shapes, moves, structure, symbols, sync
from livetype_server.lsp.closed_files import ClosedFiles
from livetype_server.lsp.completion import Completer
from livetype_server.lsp.connection import Connection, Request
from livetype_server.lsp.diagnostics import Diagnostics
from livetype_server.lsp.documents import Document
from livetype_server.lsp.editor import Editor
from livetype_server.lsp.garbage import Collector
from livetype_server.lsp.importables import Importables
from livetype_server.lsp.questions import Questions
from livetype_server.lsp.scheduler import Priority, Scheduler
from livetype_server.lsp.solving import Solving
from livetype_server.lsp.workspace import Workspace, path_of

CLEAR_CACHE = "livetype/clearCache"
INTERPRETERS = "livetype/interpreters"

# Arrivals and changes on disk come in bursts; the editor is told once the burst is over.
_REFRESH_SECONDS = 0.2
# Redrawing hints in every visible text can wait for a pause in the typing.
_OTHER_HINTS_SECONDS = 1.0
# How long workers are given to stop in good order. They also stop by themselves once we are gone.
_FAREWELL_SECONDS = 2.0

_CAPABILITIES = {
    "textDocumentSync": {"openClose": True, "change": types.TextDocumentSyncKind.Incremental, "save": True},
    "notebookDocumentSync": {"notebookSelector": [{"notebook": "*", "cells": [{"language": "python"}]}]},
    "hoverProvider": True,
    "completionProvider": {"triggerCharacters": [".", '"', "'"], "resolveProvider": True},
    "signatureHelpProvider": {"triggerCharacters": ["(", ","], "retriggerCharacters": ["="]},
    "definitionProvider": True,
    "typeDefinitionProvider": True,
    "inlayHintProvider": True,
    "documentSymbolProvider": True,
    "workspaceSymbolProvider": True,
    "referencesProvider": True,
    "documentHighlightProvider": True,
    "renameProvider": {"prepareProvider": True},
    "workspace": {
        "workspaceFolders": {"supported": True, "changeNotifications": True},
        "fileOperations": moves.FILE_OPERATIONS,
    },
    **structure.CAPABILITIES,
    **hierarchies.CAPABILITIES,
}
_KERNEL_SECONDS = 1.0  # Between looks at the recordings, each of which lists one folder.
_DATA_SECONDS = 1.0  # Between looks at the data files that have been read, each of which is one `stat`.


class Server:
    """Made by `initialize`. Its public methods are called on the I/O thread."""

    def __init__(self, connection: Connection, hello: dict[str, Any]) -> None:
        self._editor = Editor(connection, hello)
        self._scheduler = Scheduler()
        self._collector = Collector(self._scheduler)
        self._workspace = Workspace(self._editor, _folders(hello), self._arrived)
        self._importables = Importables(self._workspace, self._scheduler)
        self._questions = Questions(self._workspace, self._scheduler, self._after_job)
        self._diagnostics = Diagnostics(self._workspace, self._scheduler, self._questions)
        self._closed_files = ClosedFiles(self._workspace, self._scheduler)
        self._solving = Solving(self._workspace, self._scheduler, self._show_anew)
        self._workspace.on_save = self._saved
        self._workspace.on_edit = self._edited
        self._workspace.on_typing = self._diagnostics.typed
        self._workspace.on_close = self._diagnostics.closed
        self._workspace.on_outside_change = self._refresh_soon

        about_documents = features.FEATURES | actions.FEATURES | structure.FEATURES | hierarchies.FEATURES
        about_documents |= model_shapes.FEATURES
        about_workspace = {
            **hierarchies.WORKSPACE_QUESTIONS,
            types.WORKSPACE_WILL_RENAME_FILES: moves.will_rename,
        }
        for method, answer in about_workspace.items():
            connection.requests[method] = partial(self._questions.ask_of_workspace, answer)
        typed_line = self._diagnostics.typed_line
        for method, feature in (about_documents | Completer().features()).items():
            if method in (types.TEXT_DOCUMENT_COMPLETION, types.TEXT_DOCUMENT_SIGNATURE_HELP):
                feature = replace(feature, answer=partial(typed_line.opening, method, feature.answer))
            elif method in (types.TEXT_DOCUMENT_CODE_ACTION, types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT):
                feature = replace(feature, answer=partial(typed_line.moving, feature.answer))
            connection.requests[method] = partial(self._questions.ask, feature)
        for method, apply in {**sync.HANDLERS, types.WORKSPACE_DID_RENAME_FILES: moves.did_rename}.items():
            connection.notifications[method] = partial(self.notified, apply)
        connection.notifications[types.INITIALIZED] = lambda _: self._now(self._initialized)
        connection.requests |= {
            types.TEXT_DOCUMENT_DIAGNOSTIC: self._diagnostics.pull,
            types.WORKSPACE_SYMBOL: self.workspace_symbols,
            types.WORKSPACE_EXECUTE_COMMAND: partial(actions.execute_command, self._editor),
            CLEAR_CACHE: lambda request, _: self._questions.run(
                Priority.KEYSTROKE, request, self._clear_cache
            ),
            INTERPRETERS: self.interpreters,
            types.SHUTDOWN: self.shut_down,
        }

    def start(self) -> None:
        """Call once the editor has its greeting, which need not wait for the analysis to load."""
        self._now(self._load)
        start_deep_thread(self._scheduler.run_forever)

    def _load(self) -> None:
        try:
            importlib.import_module("livetype.ide.session")
        finally:
            self._collector.start()

    def greeting(self) -> dict[str, object]:
        capabilities = {
            "positionEncoding": self._editor.encoding,
            **_CAPABILITIES,
            **actions.capabilities(self._editor),
        }
        if self._editor.pulls_diagnostics:
            capabilities["diagnosticProvider"] = types.DiagnosticOptions(True, False, "livetype")
        if not self._editor.capability("textDocument.rename.prepareSupport"):
            capabilities["renameProvider"] = True
        return {"capabilities": capabilities, "serverInfo": {"name": "livetype", "version": __version__}}

    def notified(self, apply: Callable[[Workspace, Any], None], params: Any) -> None:
        def job() -> None:
            self._questions.edits_applied += 1
            apply(self._workspace, params)
            self._after_job()

        self._questions.edits_received += 1
        self._now(job)

    def workspace_symbols(self, request: Request, params: types.WorkspaceSymbolParams) -> None:
        deadline = self._questions.deadline(request, wait=0)
        answer = partial(symbols.workspace_symbols, self._workspace, params.query, deadline)
        self._questions.run(Priority.REQUESTED, request, answer)

    def interpreters(self, request: Request, params: Any) -> None:
        from livetype.project.environments import list_interpreters

        root = path_of(params["folder"]) if params and params.get("folder") else None
        self._questions.run(
            Priority.REQUESTED, request, lambda: [str(each) for each in list_interpreters(root)]
        )

    def shut_down(self, request: Request, _: object) -> None:
        connection = self._editor.connection
        connection.is_shut_down = True

        def close() -> None:
            self._workspace.close_all()
            connection.cancel_all(but=request)

        self._questions.run(Priority.KEYSTROKE, request, close)

    def leave(self) -> None:
        """Stop the workers, also when the editor went without a word."""
        if not self._editor.connection.is_shut_down:  # Or else `shutdown` does this in its turn.
            self._editor.connection.cancel_all()
        done = threading.Event()
        self._now(self._workspace.close_all)
        self._now(done.set)
        done.wait(_FAREWELL_SECONDS)

    def _now(self, job: Callable[[], None]) -> None:
        self._scheduler.submit(Priority.KEYSTROKE, job)

    def _initialized(self) -> None:
        self._editor.watch()
        self._closed_files.start_round()

    def _after_job(self) -> None:
        self._collector.after_job()
        self._importables.postpone()
        self._await_data()

    def _await_data(self) -> None:
        """Data may have any name, and lie in a folder that the editor does not watch."""
        workspace = self._workspace
        if workspace.documents and any(each.has_read_data for each in workspace.sessions.values()):
            self._scheduler.debounce("data", _DATA_SECONDS, Priority.IDLE, self._follow_data)

    def _follow_data(self) -> None:
        self._await_data()
        self._workspace.follow_data()

    def _saved(self) -> None:
        self._diagnostics.typed_line.close()
        self._closed_files.start_round()

    def _edited(self, document: Document) -> None:
        self._importables.outdate(document)
        self._solving.outdate()
        self._closed_files.opened(document)
        self._diagnostics.edited(document)
        # The editor asks again only for the text that changed, yet hints in others may depend on it.
        if document.is_notebook or len(self._workspace.documents) > 1:
            self._scheduler.debounce("hints", _OTHER_HINTS_SECONDS, Priority.IDLE, self._editor.redraw)
        if document.is_notebook:
            self._scheduler.debounce("recordings", _KERNEL_SECONDS, Priority.IDLE, self._follow_kernels)

    def _follow_kernels(self) -> None:
        """While a notebook is open, any cell may add to a recording, and not every editor says when."""
        if any(each.is_notebook for each in self._workspace.documents.values()):
            self._scheduler.debounce("recordings", _KERNEL_SECONDS, Priority.IDLE, self._follow_kernels)
        if True in [each.analysis.refresh_recordings() for each in self._workspace.sessions.values()]:
            self._show_anew()

    def _arrived(self) -> None:
        """Called on one of the oracle's threads."""
        self._scheduler.debounce("arrival", _REFRESH_SECONDS, Priority.IDLE, self._use_arrivals)

    def _use_arrivals(self) -> None:
        self._importables.outdate(*self._workspace.documents.values())
        if self._questions.drawing_is_partial:
            self._questions.drawing_is_partial = False
            self._show_anew()

    def _show_anew(self) -> None:
        self._editor.redraw()
        self._diagnostics.refresh_all()

    def _refresh_soon(self) -> None:
        self._scheduler.debounce("refresh", _REFRESH_SECONDS, Priority.IDLE, self._refresh)

    def _refresh(self) -> None:
        self._importables.outdate(*self._workspace.documents.values())
        self._workspace.catch_up()
        self._solving.outdate()
        self._show_anew()
        self._closed_files.start_round()

    def _clear_cache(self) -> None:
        self._workspace.close_sessions()
        clear_cache()
        self._refresh_soon()


def serve(source: BinaryIO, sink: BinaryIO) -> int:
    """Serve until the editor says `exit`, closes its end or dies. Gives the exit status."""
    connection = Connection(sink)
    servers: list[Server] = []
    over = threading.Event()

    def initialize(request: Request, hello: Any) -> None:
        if not isinstance(hello, dict):
            raise JsonRpcInvalidParams
        servers.append(Server(connection, hello))
        connection.is_initialized = True
        request.reply(servers[0].greeting())
        servers[0].start()
        threading.Thread(target=_watch_process, args=(hello.get("processId"), over), daemon=True).start()

    def listen() -> None:
        try:
            connection.listen(source)
        finally:
            over.set()

    connection.requests[types.INITIALIZE] = initialize
    threading.Thread(target=listen, name="input", daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        over.wait()
    for server in servers:
        server.leave()
    return 0 if connection.is_shut_down else 1


def _watch_process(pid: Any, over: threading.Event) -> None:
    """The end of our input is the usual sign of the editor's death, but a child of it may hold the pipe."""
    # Not Linux, no id given, or an id from outside our container: the end of input has to do.
    with contextlib.suppress(AttributeError, TypeError, OverflowError, OSError):
        select.select([os.pidfd_open(pid)], [], [])
        over.set()


def _folders(hello: dict[str, Any]) -> list[str]:
    if folders := hello.get("workspaceFolders"):
        return [folder["uri"] for folder in folders]
    root = hello.get("rootUri") or (hello.get("rootPath") and from_fs_path(hello["rootPath"]))
    return [root] if root else []
