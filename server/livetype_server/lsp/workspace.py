"""Which session each open document belongs to, and keeping the sessions current. Analysis thread only."""

from __future__ import annotations

import logging
import os.path
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pygls.uris import to_fs_path

from livetype.ide.environments.kernels import kernel_interpreter
from livetype.ide.environments.scripts import script_interpreter
from livetype.live.distributions import is_install_folder
from livetype.project.roots import root_for
from livetype.project.settings import Settings, from_editor
from livetype.project.workspace import python_files
from livetype.syntax.notebooks import is_notebook_file
from livetype.text.files import MAX_SOURCE_SIZE, SourceTooLarge
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.editor import Editor

if TYPE_CHECKING:
    from livetype.ide.session import Session
    from livetype.project.sources import Source

logger = logging.getLogger(__name__)

# Looking for changes on disk may take at most one part in this many of the time.
_CATCH_UP_SHARE = 20


class SessionKey(NamedTuple):
    root: Path | None
    interpreter: Path | None = None  # That of a notebook's kernel or a script, in place of the folder's.


class Workspace:
    def __init__(self, editor: Editor, folders: Iterable[str], on_arrival: Callable[[], None]) -> None:
        self.editor = editor
        self.documents: dict[str, Document] = {}  # By their own URI.
        self.parts: dict[str, tuple[Document, Part]] = {}  # By the URI of a file or a cell.
        self.sessions: dict[SessionKey, Session] = {}  # Made on first use.
        self.in_use: Document | None = None  # The last to be opened or typed in.
        self.on_edit: Callable[[Document], None] = lambda document: None
        self.on_typing: Callable[[bool], None] = lambda is_key: None
        self.on_close: Callable[[Part], None] = lambda part: None
        self.on_save: Callable[[], None] = lambda: None
        self.on_outside_change: Callable[[], None] = lambda: None
        self.pushed_settings: object = None
        self.kernels: dict[Path, Path] = {}  # The interpreters that the editor has chosen for notebooks.
        self._folders = {path: uri for uri in folders if (path := path_of(uri))}
        self._on_arrival = on_arrival
        self._is_trusted = editor.option("trusted") in (None, True)
        self._settings: dict[Path | None, Settings] = {}
        self._told_pythons: dict[Path, Path | None] = {}
        self._problems: dict[SessionKey, str] = {}
        self._key_of: dict[Document, SessionKey] = {}
        # For each session, the revision at which it was last offered each document of another.
        self._lent: dict[SessionKey, dict[Document, int]] = {}
        self._visitors: set[Document] = set()  # Library files, which have no environment of their own.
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
        self.in_use = document
        self._unsent[document] = None
        self.on_edit(document)

    def close(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            self.set_parts(document, [])
            self._detach(document)
            del self._unsent[document]
            self._drop_unused_sessions()
            self.on_outside_change()  # What imports it now sees the file on disk.

    def change_folders(self, added: Iterable[str], removed: Iterable[str]) -> None:
        gone = {path_of(uri) for uri in removed}
        self._folders = {path: uri for path, uri in self._folders.items() if path not in gone}
        self._folders.update((path, uri) for uri in added if (path := path_of(uri)))
        self._settings.clear()
        self._reassign()
        self._drop_unused_sessions()
        self.on_outside_change()

    def close_sessions(self) -> None:
        """They are made again when next needed."""
        self._reassign()
        for key in list(self.sessions):
            self._drop(key)

    def close_all(self) -> None:
        self.on_edit, self.on_close = lambda document: None, lambda part: None
        self.on_outside_change = lambda: None
        self._folders.clear()
        for uri in list(self.documents):
            self.close(uri)
        self.close_sessions()

    def changed_on_disk(self, paths: list[Path]) -> None:
        for session in self.sessions.values():
            session.project.notice(paths)
        self._next_catch_up = 0.0  # It may be an install, which only catching up notices.
        self.on_outside_change()

    def source_of(self, document: Document) -> tuple[Session, Source] | None:
        """Hand over all edits so far, and give what `document` is now. None if it is too large or closed."""
        self._send_edits()
        if document not in self._key_of:
            return None
        session = self._current(self._key_of[document])
        # Nothing changes here, unless another link to the same file has been edited since.
        return session, session.set_text(document.path, document.text)

    def is_open(self, path: Path) -> bool:
        return any(document.path == path for document in self.documents.values())

    def document_at(self, path: Path) -> Document | None:
        return next((document for document in self._key_of if document.path == path), None)

    def folder_sessions(self) -> list[Session]:
        """A session for each workspace folder, and for the folders of lone files."""
        self._send_edits()
        keys = {key.root: key for key in self.sessions} | {root: SessionKey(root) for root in self._folders}
        return [self._current(key) for key in keys.values()]

    def closed_files(self) -> Iterator[tuple[Session, Path]]:
        """Of the folders whose settings ask for diagnostics of every file."""
        for root in list(self._folders):
            if self._settings_at(root).offers("workspaceDiagnostics"):
                self._send_edits()
                session = self._current(SessionKey(root))
                for path in python_files(root, lambda name: name.endswith(".py")):
                    if self._folder_of(path) == root:
                        yield session, path

    def catch_up(self, *, force: bool = False, new_settings: bool = False) -> None:
        """Notice changes to files, installed packages and interpreters."""
        began = time.monotonic()
        if began < self._next_catch_up and not force:
            return
        if new_settings:
            self._settings.clear()
        changed = [key for key, session in self.sessions.items() if session.refresh(self._settings_for(key))]
        for key in changed:
            self._announce(key)
        moved = [
            each for each, key in self._key_of.items() if key.interpreter != self._own_python(each, key.root)
        ]
        for document in moved:
            self._detach(document)
            self.edited(document)
        if moved:
            self._drop_unused_sessions()
        if changed or moved or new_settings:
            self.on_outside_change()
        else:
            self._next_catch_up = began + (time.monotonic() - began) * _CATCH_UP_SHARE

    def follow_data(self) -> None:
        """Notice changes to the data files that have been read."""
        if True in [each.project.refresh_data() for each in self.sessions.values()]:
            self.on_outside_change()

    def _send_edits(self) -> None:
        while self._unsent:
            document = next(iter(self._unsent))
            del self._unsent[document]
            document.assemble()
            if len(document.text) > MAX_SOURCE_SIZE:
                self.editor.warn(str(SourceTooLarge(document.path)))
                self._detach(document)
                continue
            if document not in self._key_of:
                self._key_of[document] = self._key_for(document)
            self._session_at(self._key_of[document]).set_text(document.path, document.text)

    def _current(self, key: SessionKey) -> Session:
        """The session, once it has seen the unsaved text of other sessions' files that it can reach."""
        session, lent = self._session_at(key), self._lent.setdefault(key, {})
        for document, owner in self._key_of.items():
            if owner != key and lent.get(document) != document.revision:
                lent[document] = document.revision
                if session.reaches(document.path):
                    session.set_text(document.path, document.text)
        return session

    def _detach(self, document: Document) -> None:
        self._visitors.discard(document)
        if self._key_of.pop(document, None):
            for key, session in self.sessions.items():
                session.close_text(document.path)
                self._lent.get(key, {}).pop(document, None)

    def _reassign(self) -> None:
        for document in self.documents.values():
            self._detach(document)
            self.edited(document)

    def _drop_unused_sessions(self) -> None:
        for key in self.sessions.keys() - self._key_of.values() - set(map(SessionKey, self._folders)):
            self._drop(key)

    def _drop(self, key: SessionKey) -> None:
        self.sessions.pop(key).close()
        self._lent.pop(key, None)
        if self._problems.pop(key, ""):
            self.editor.status(
                folder=str(key.root or ""), own=key.interpreter and str(key.interpreter), gone=True
            )

    def _folder_of(self, path: Path) -> Path | None:
        holders = (folder for folder in self._folders if path.is_relative_to(folder))
        return max(holders, key=lambda folder: len(folder.parts), default=None)

    def _key_for(self, document: Document) -> SessionKey:
        path = document.path
        # A library file that a jump has opened is seen through the environment that it came from.
        for key, session in self.sessions.items():
            if session.has_library_file(path):
                self._visitors.add(document)
                return key
        root = self._folder_of(path) or (root_for(path) if path_of(document.uri) else None)
        key = SessionKey(root, self._own_python(document, root))
        if key.interpreter != self._told_pythons.get(path):
            self._told_pythons[path] = key.interpreter
            self.editor.status(file=str(path), own=key.interpreter and str(key.interpreter))
        return key

    def _own_python(self, document: Document, root: Path | None) -> Path | None:
        if document in self._visitors:
            return self._key_of[document].interpreter
        settings = self._settings_at(root)
        if not self._is_trusted or not settings.offers(
            "kernelEnvironment" if document.is_notebook else "scriptEnvironment"
        ):
            return None
        if document.is_notebook:
            kernel = self.kernels.get(document.path) or kernel_interpreter(document.kernel_name)
            return None if kernel == Path(settings.interpreter) else kernel  # No second set of workers.
        return script_interpreter(document.path, document.text)

    def _session_at(self, key: SessionKey) -> Session:
        if key not in self.sessions:
            from livetype.ide.session import Events, Session

            settings, editor = self._settings_for(key), self.editor
            self.sessions[key] = Session(
                key.root,
                settings,
                trusted=self._is_trusted,
                # An editor's trust covers its folders, and not a lone file from elsewhere.
                is_vouched_for=self.editor.option("trusted") is True and key.root in self._folders,
                events=Events(
                    self._on_arrival,
                    editor.loading,
                    editor.warn,
                    tells_of_interpreter=False,
                    solving=editor.solving,
                ),
            )
            self._announce(key)
        return self.sessions[key]

    def _settings_for(self, key: SessionKey) -> Settings:
        settings = self._settings_at(key.root)
        return replace(settings, interpreter=str(key.interpreter)) if key.interpreter else settings

    def _settings_at(self, root: Path | None) -> Settings:
        if root in self._settings:
            return self._settings[root]
        problems: list[str] = []
        settings = Settings()
        scope = self._folders.get(root, root.as_uri()) if root else None
        for section in (self.editor.option("livetype"), self.pushed_settings, self.editor.settings(scope)):
            settings = from_editor(section, problems, settings)
        for problem in problems:
            self.editor.warn(problem)
        self._settings[root] = settings
        return settings

    def _announce(self, key: SessionKey) -> None:
        session = self.sessions[key]
        interpreter, problem = session.interpreter, session.interpreter_problem
        if problem != self._problems.get(key, ""):
            self.editor.withdraw(self._problems.get(key, ""))
        self._problems[key] = problem
        if problem and not self.editor.has_status:
            self.editor.warn(problem)
        self.editor.status(
            folder=str(session.root or ""),
            own=key.interpreter and str(key.interpreter),
            problem=problem,
            interpreter=interpreter and str(interpreter.executable),
            version=interpreter and ".".join(map(str, interpreter.version)),
            prefix=interpreter and str(interpreter.prefix),
            live=session.is_live,
        )
        if interpreter:
            reason = "it is a notebook's or a script's own" if key.interpreter else session.interpreter_reason
            self.editor.log(f"{session.root or 'A lone file'} uses {interpreter.executable}, since {reason}.")
            self.editor.watch(path for path in interpreter.site_paths if is_install_folder(path))


def path_of(uri: str) -> Path | None:
    """None for anything but a file: URI."""
    path = to_fs_path(re.sub(r"(?i)^file://localhost/", "file:///", uri))
    return Path(os.path.abspath(path)) if path and "\0" not in path else None
