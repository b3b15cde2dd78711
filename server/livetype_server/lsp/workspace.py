"""Which session each open document belongs to, and keeping the sessions current. Analysis thread only."""

from __future__ import annotations

import logging
import os.path
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from pygls.uris import to_fs_path

from livetype.ide.session import Events, Session
from livetype.live.distributions import is_install_folder
from livetype.project.roots import root_for
from livetype.project.settings import Settings, from_editor
from livetype.project.sources import Source
from livetype.syntax.notebooks import is_notebook_file
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.editor import Editor

logger = logging.getLogger(__name__)

# Looking for changes on disk may take at most one part in this many of the time.
_CATCH_UP_SHARE = 20


class Workspace:
    def __init__(self, editor: Editor, folders: Iterable[str], on_arrival: Callable[[], None]) -> None:
        self.editor = editor
        self.documents: dict[str, Document] = {}  # By their own URI.
        self.parts: dict[str, tuple[Document, Part]] = {}  # By the URI of a file or a cell.
        self.sessions: dict[Path | None, Session] = {}  # By root. Made on first use.
        self.on_edit: Callable[[Document], None] = lambda document: None
        self.on_close: Callable[[Part], None] = lambda part: None
        self.on_outside_change: Callable[[], None] = lambda: None
        self.pushed_settings: object = None
        self._folders = {path: uri for uri in folders if (path := path_of(uri))}
        self._events = Events(on_arrival, editor.loading, editor.warn)
        self._session_of: dict[Document, Session] = {}
        self._unsent: dict[Document, None] = {}  # Edits that their session has yet to see, in order.
        self._next_catch_up = 0.0

    def open(self, uri: str, parts: list[Part], *, is_notebook: bool = False) -> None:
        self.close(uri)
        path = path_of(uri)
        if path is None or (is_notebook and not is_notebook_file(path)):
            # A text with no file is put in the first folder, under a name that no import reaches.
            name = f"unsaved-{zlib.crc32(uri.encode(errors='replace'))}{'.ipynb' if is_notebook else '.py'}"
            path = (path.parent if path else next(iter(self._folders), Path(os.path.abspath(os.sep)))) / name
        document = self.documents[uri] = Document(uri, path, [], is_notebook)
        self.set_parts(document, parts)

    def set_parts(self, document: Document, parts: list[Part]) -> None:
        for part in document.parts:
            if part not in parts:
                self.parts.pop(part.uri, None)
                self.on_close(part)
        document.parts = parts
        self.parts.update((part.uri, (document, part)) for part in parts)
        self.edited(document)

    def edited(self, document: Document) -> None:
        document.revision += 1
        self._unsent[document] = None
        self.on_edit(document)

    def close(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            self.set_parts(document, [])
            self._detach(document)
            del self._unsent[document]
            self._drop_unused_sessions()

    def change_folders(self, added: Iterable[str], removed: Iterable[str]) -> None:
        gone = {path_of(uri) for uri in removed}
        self._folders = {path: uri for path, uri in self._folders.items() if path not in gone}
        self._folders.update((path, uri) for uri in added if (path := path_of(uri)))
        self._reassign()
        self._drop_unused_sessions()

    def close_sessions(self) -> None:
        """They are made again when next needed."""
        self._reassign()
        while self.sessions:
            self.sessions.popitem()[1].close()

    def close_all(self) -> None:
        self.on_edit, self.on_close = lambda document: None, lambda part: None
        for uri in list(self.documents):
            self.close(uri)
        self.close_sessions()

    def changed_on_disk(self, paths: list[Path]) -> None:
        for session in self.sessions.values():
            session.project.notice(paths)
        self.on_outside_change()

    def source_of(self, document: Document) -> tuple[Session, Source] | None:
        """Hand over all edits so far, and give what `document` is now. None if it is too large or closed."""
        self._send_edits()
        session = self._session_of.get(document)
        # Nothing changes here, unless another link to the same file has been edited since.
        return (session, session.set_text(document.path, document.text)) if session else None

    def document_at(self, path: Path) -> Document | None:
        return next((document for document in self._session_of if document.path == path), None)

    def folder_sessions(self) -> list[Session]:
        """A session for each workspace folder, and those of lone files."""
        self._send_edits()
        for folder in self._folders:
            self._session_at(folder)
        return list(self.sessions.values())

    def catch_up(self, *, force: bool = False, new_settings: bool = False) -> None:
        """Notice changes to files, installed packages and interpreters."""
        began = time.monotonic()
        if began < self._next_catch_up and not force:
            return
        changed = [
            session
            for root, session in self.sessions.items()
            if session.refresh(self._settings_for(root) if new_settings else None)
        ]
        if changed:
            for session in changed:
                self._announce(session)
            self.on_outside_change()
        else:
            self._next_catch_up = began + (time.monotonic() - began) * _CATCH_UP_SHARE

    def _send_edits(self) -> None:
        while self._unsent:
            document = next(iter(self._unsent))
            del self._unsent[document]
            document.assemble()
            if len(document.text) > MAX_SOURCE_SIZE:
                self.editor.warn(str(SourceTooLarge(document.path)))
                self._detach(document)
                continue
            if document not in self._session_of:
                self._session_of[document] = self._session_for(document)
            self._session_of[document].set_text(document.path, document.text)

    def _detach(self, document: Document) -> None:
        if session := self._session_of.pop(document, None):
            session.close_text(document.path)

    def _reassign(self) -> None:
        for document in self.documents.values():
            self._detach(document)
            self.edited(document)

    def _drop_unused_sessions(self) -> None:
        for root, session in list(self.sessions.items()):
            if root not in self._folders and session not in self._session_of.values():
                self.sessions.pop(root).close()

    def _session_for(self, document: Document) -> Session:
        path = document.path
        # A library file that a jump has opened is seen through the environment that it came from.
        for session in self.sessions.values():
            if session.has_library_file(path):
                return session
        holders = [folder for folder in self._folders if path.is_relative_to(folder)]
        if holders:
            return self._session_at(max(holders, key=lambda folder: len(folder.parts)))
        return self._session_at(root_for(path) if path_of(document.uri) else None)

    def _session_at(self, root: Path | None) -> Session:
        if root not in self.sessions:
            trusted = self.editor.option("trusted") in (None, True)
            self.sessions[root] = Session(
                root, self._settings_for(root), trusted=trusted, events=self._events
            )
            self._announce(self.sessions[root])
        return self.sessions[root]

    def _settings_for(self, root: Path | None) -> Settings:
        problems: list[str] = []
        settings = Settings()
        scope = self._folders.get(root, root.as_uri()) if root else None
        for section in (self.editor.option("livetype"), self.pushed_settings, self.editor.settings(scope)):
            settings = from_editor(section, problems, settings)
        for problem in problems:
            self.editor.warn(problem)
        return settings

    def _announce(self, session: Session) -> None:
        interpreter = session.interpreter
        self.editor.status(
            folder=str(session.root or ""),
            interpreter=interpreter and str(interpreter.executable),
            version=interpreter and ".".join(map(str, interpreter.version)),
            prefix=interpreter and str(interpreter.prefix),
            live=session.is_live,
        )
        if interpreter:
            self.editor.watch(path for path in interpreter.site_paths if is_install_folder(path))


def path_of(uri: str) -> Path | None:
    """None for anything but a file: URI."""
    path = to_fs_path(uri)
    return Path(os.path.abspath(path)) if path and "\0" not in path else None
