"""One document as one request sees it: its analysis, and the way back from offsets to LSP places."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from lsprotocol import types

from livetype.ide.results import Edit, Location
from livetype.ide.session import Session
from livetype.project.sources import Source
from livetype.text.buffer import Buffer
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.workspace import Workspace


class Places:
    """Converts locations in any file, open or not."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        self._workspace = workspace
        self._session = session
        self._documents: dict[Path, Document | None] = {}

    def locations(self, places: Iterable[Location]) -> list[types.Location]:
        return [location for place in places if (location := self.location(place))]

    def location(self, place: Location) -> types.Location | None:
        document = self._document(place.path)
        part = document and document.part_at(place.start)
        return types.Location(part.uri, part.range(place.start, place.end)) if part else None

    def workspace_edit(self, edits: Mapping[Path, Iterable[Edit]]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for path, in_file in edits.items():
            for edit in in_file:
                if location := self.location(Location(path, edit.start, edit.end)):
                    changes.setdefault(location.uri, []).append(types.TextEdit(location.range, edit.text))
        return types.WorkspaceEdit(changes=changes)

    def _document(self, path: Path) -> Document | None:
        if path not in self._documents:
            document = self._workspace.document_at(path)
            if document is None and (source := self._session.project.source(path)):
                uri = path.as_uri()
                document = Document(
                    uri, path, [Part(uri, Buffer(source.tree.text), self._workspace.editor.encoding)]
                )
            self._documents[path] = document
        return self._documents[path]


class View(Places):
    def __init__(self, workspace: Workspace, session: Session, source: Source, part: Part) -> None:
        super().__init__(workspace, session)
        self.editor = workspace.editor
        self.session = session
        self.settings = session.settings
        self.analysis = session.analysis
        self.source = source
        self.part = part

    def local_edits(self, edits: Iterable[Edit]) -> list[types.TextEdit]:
        """An import that belongs in an earlier cell goes to the top of this one."""
        return [
            types.TextEdit(self.part.range(edit.start, edit.end), edit.text)
            if self.part.holds(edit.start)
            else types.TextEdit(self.part.range(0, 0), edit.text.strip() + "\n")
            for edit in edits
        ]

    def markup(self, markdown: str, formats_capability: str) -> types.MarkupContent:
        if "markdown" in (self.editor.capability(formats_capability) or ["markdown"]):
            return types.MarkupContent(types.MarkupKind.Markdown, markdown)
        return types.MarkupContent(types.MarkupKind.PlainText, plain_text(markdown))


def plain_text(markdown: str) -> str:
    """Without fences, and without the escapes that keep text from being read as Markdown."""
    pieces = re.split(r"(?m)^`{3,}\w*$\n?", markdown)
    pieces[::2] = (re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", prose) for prose in pieces[::2])
    return "".join(pieces).strip()
