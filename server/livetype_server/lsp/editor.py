"""What the editor can do, and all that the server tells it unasked. Any thread may call this."""

from __future__ import annotations

import itertools
import logging
import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lsprotocol import types

from livetype_server.lsp.connection import Connection
from livetype_server.lsp.progress import Progress

logger = logging.getLogger(__name__)

STATUS = "livetype/status"
# Nothing is answered before the settings are known, since they choose what runs. Editors reply at once.
_SETTINGS_SECONDS = 5.0
_ENCODINGS = ("utf-8", "utf-16", "utf-32")


class Editor:
    """Reads `initialize` untyped, so that a capability from a newer protocol cannot fail the start."""

    def __init__(self, connection: Connection, hello: dict[str, Any]) -> None:
        self.connection = connection
        self._hello = hello
        offered = self.capability("general.positionEncodings") or ()
        self.encoding: str = next((each for each in offered if each in _ENCODINGS), "utf-16")
        self.pulls_diagnostics = self.capability("textDocument.diagnostic") is not None
        self.refreshes_hints = bool(self.capability("workspace.inlayHint.refreshSupport"))
        self.versions_edits = bool(self.capability("workspace.workspaceEdit.documentChanges"))
        annotates = self.capability("workspace.workspaceEdit.changeAnnotationSupport") is not None
        self.confirms_edits = self.versions_edits and annotates
        self.has_status = bool(self.capability("experimental.livetypeStatus"))
        self._lock = threading.Lock()
        self._said: set[str] = set()
        self._logged: set[str] = set()
        self._solving = 0
        self._loading: Counter[str] = Counter()
        self._progress: dict[str, Progress] = {}
        self._tokens = itertools.count()
        self._watched: set[Path | None] = set()

    def capability(self, dotted: str) -> Any:
        return _look_up(self._hello, f"capabilities.{dotted}")

    def draws(self, tag: types.DiagnosticTag) -> bool:
        lists = (
            self.capability(f"textDocument.{way}.tagSupport.valueSet")
            for way in ("publishDiagnostics", "diagnostic")
        )
        return any(tag.value in (each or ()) for each in lists)

    def option(self, name: str) -> Any:
        return _look_up(self._hello, f"initializationOptions.{name}")

    def settings(self, scope: str | None) -> object:
        """Ask for the `livetype` section, and wait. Never call this on the I/O thread."""
        if not self.capability("workspace.configuration"):
            return None
        asked = types.ConfigurationParams([types.ConfigurationItem(scope, "livetype")])
        try:
            sections = self.connection.send_request(types.WORKSPACE_CONFIGURATION, asked).result(
                _SETTINGS_SECONDS
            )
        except TimeoutError:
            logger.warning("The editor did not send its settings")
            return None
        return sections[0] if isinstance(sections, list) and sections else None

    def warn(self, message: str) -> None:
        """Show a message, unless it has been shown before."""
        with self._lock:
            if message in self._said:
                return
            self._said.add(message)
        logger.warning("%s", message)
        shown = types.ShowMessageParams(
            types.MessageType.Warning, message if "livetype" in message else f"livetype: {message}"
        )
        self.connection.notify(types.WINDOW_SHOW_MESSAGE, shown)

    def log(self, message: str) -> None:
        """Add a line to the editor's log, unless it is there."""
        if message not in self._logged:
            self._logged.add(message)
            self.connection.notify(
                types.WINDOW_LOG_MESSAGE, types.LogMessageParams(types.MessageType.Info, message)
            )

    def withdraw(self, message: str) -> None:
        """What a warning said is no longer so, and is to be said again if it comes back."""
        with self._lock:
            self._said.discard(message)

    def redraw(self) -> None:
        """Have hints and colours asked for again."""
        if self.refreshes_hints:
            self.connection.send_request(types.WORKSPACE_INLAY_HINT_REFRESH)
        if self.capability("workspace.semanticTokens.refreshSupport"):
            self.connection.send_request(types.WORKSPACE_SEMANTIC_TOKENS_REFRESH)

    def refresh_diagnostics(self) -> None:
        # Neovim and the specification's meta-model spell this capability differently.
        if any(self.capability(f"workspace.{name}.refreshSupport") for name in ("diagnostics", "diagnostic")):
            self.connection.send_request(types.WORKSPACE_DIAGNOSTIC_REFRESH)

    def publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None = None) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self.connection.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def status(self, **fields: object) -> None:
        if self.has_status:
            self.connection.send_plain(STATUS, fields)

    def loading(self, package: str, started: bool) -> None:
        """Show progress for as long as any session is loading `package`."""
        with self._lock:
            self._loading.update({package: 1 if started else -1})
            self._loading = +self._loading
            if self.has_status:
                self.status(loading=sorted(self._loading))
            elif package not in self._loading:
                if progress := self._progress.pop(package, None):
                    progress.end()
            elif package not in self._progress:
                self._progress[package] = self.progress(f"Loading {package}")
                self._progress[package].begin()

    def solving(self, started: bool) -> None:
        """Show progress for as long as any session is analysing its project."""
        with self._lock:
            self._solving += 1 if started else -1
            if self.has_status:
                self.status(solving=self._solving > 0)
            elif self._solving == started:
                if started:
                    self._progress[""] = self.progress("Analysing the project")
                    self._progress[""].begin()
                else:
                    self._progress.pop("").end()

    def progress(self, title: str, token: int | str | None = None) -> Progress:
        """`token` is the one that came with the request, if any did."""
        own_token = self._new_token() if self.capability("window.workDoneProgress") else None
        return Progress(self.connection, title, token, own_token)

    def watch(self, site_folders: Iterable[Path] = ()) -> None:
        """Ask to hear of changes to the workspace's code and settings, and to what is installed."""
        if not self.capability("workspace.didChangeWatchedFiles.dynamicRegistration"):
            return
        can_look_outside = self.capability("workspace.didChangeWatchedFiles.relativePatternSupport")
        wanted = {None, *(site_folders if can_look_outside else ())} - self._watched
        if not wanted:
            return
        self._watched |= wanted
        patterns: list[object] = [{"baseUri": each.as_uri(), "pattern": "*"} for each in wanted if each]
        if None in wanted:
            patterns += ("**/*.{py,pyi,ipynb}", "**/{pyproject.toml,pyvenv.cfg,.python-version}")
        options = {"watchers": [{"globPattern": pattern} for pattern in patterns]}
        watchers = types.Registration(self._new_token(), types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        self.connection.send_request(types.CLIENT_REGISTER_CAPABILITY, types.RegistrationParams([watchers]))

    def _new_token(self) -> str:
        return f"livetype-{next(self._tokens)}"


def _look_up(table: Any, dotted: str) -> Any:
    for name in dotted.split("."):
        table = table.get(name) if isinstance(table, dict) else None
    return table
