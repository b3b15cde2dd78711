"""One document as one request sees it: its analysis, and the way back from offsets to LSP places."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from lsprotocol import types

from livetype.ide.results import Diagnostic, Edit, Location
from livetype.ide.session import Session
from livetype.project.sources import Source
from livetype.text.buffer import Buffer
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.workspace import Workspace

SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
TAGS = {"unnecessary": types.DiagnosticTag.Unnecessary, "deprecated": types.DiagnosticTag.Deprecated}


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


class Page(Places):
    """A file or a cell, open or not."""

    def __init__(self, workspace: Workspace, session: Session, part: Part) -> None:
        super().__init__(workspace, session)
        self.part = part

    def diagnostic(self, diagnostic: Diagnostic) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(place, each.message)
            for each in diagnostic.related
            if (place := self.location(each.location))
        ]
        return types.Diagnostic(
            self.part.range(diagnostic.start, diagnostic.end),
            diagnostic.message,
            types.DiagnosticSeverity.Hint if diagnostic.tag else SEVERITIES[diagnostic.severity],
            diagnostic.code,
            source="livetype",
            tags=[TAGS[diagnostic.tag]] if diagnostic.tag else None,
            related_information=related or None,
        )


class View(Page):
    def __init__(self, workspace: Workspace, session: Session, source: Source, part: Part) -> None:
        super().__init__(workspace, session, part)
        self.editor = workspace.editor
        self.session = session
        self.settings = session.settings
        self.analysis = session.analysis
        self.source = source
        self.on_progress: Callable[[int, int], None] = lambda done, total: None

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
