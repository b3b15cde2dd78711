"""One document as one request sees it: its analysis, and the way back from offsets to LSP places."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from livetype.ide.navigation.notebook_files import NotebookFile
from livetype.ide.results import Diagnostic, Edit, Location, RenameRefused
from livetype.syntax.notebooks import is_notebook_file
from livetype.text.buffer import Buffer
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.workspace import Workspace

if TYPE_CHECKING:
    from livetype.ide.session import Session
    from livetype.project.sources import Source

SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
TAGS = {"unnecessary": types.DiagnosticTag.Unnecessary, "deprecated": types.DiagnosticTag.Deprecated}


class Places:
    """Converts locations in any file, open or not."""

    def __init__(self, workspace: Workspace, session: Session) -> None:
        self._workspace = workspace
        self._session = session
        self._documents: dict[Path, Document | None] = {}
        self._notebooks: dict[Path, NotebookFile] = {}  # Those that are closed.

    def locations(self, places: Iterable[Location]) -> list[dict[str, object]]:
        """As JSON has them, for long lists."""
        found = filter(None, map(self._locate, places))
        return [{"uri": part.uri, "range": part.plain_range(*span)} for part, span in found]

    def location(self, place: Location) -> types.Location | None:
        found = self._locate(place)
        return found and types.Location(found[0].uri, found[0].range(*found[1]))

    def workspace_edit(self, edits: Mapping[Path, Iterable[Edit]]) -> types.WorkspaceEdit:
        """Raises RenameRefused rather than leave an edit out."""
        changes: dict[Part, list[types.TextEdit | types.AnnotatedTextEdit | types.SnippetTextEdit]] = {}
        doubts: dict[str, types.ChangeAnnotation] = {}
        for path, in_file in edits.items():
            for edit in in_file:
                if (found := self._locate(Location(path, edit.start, edit.end))) is None:
                    raise RenameRefused(f"{path.name} cannot be edited where it has to be.")
                text = NotebookFile.spelling(edit.text) if path in self._notebooks else edit.text
                span = found[0].range(*found[1])
                change: types.TextEdit | types.AnnotatedTextEdit = types.TextEdit(span, text)
                if edit.doubt:
                    ident = f"doubt-{len(doubts)}"
                    # VS Code shows one description for all that share a label.
                    label = f"Doubt {len(doubts) + 1}, left as it is unless you confirm it"
                    doubts[ident] = types.ChangeAnnotation(label, True, edit.doubt)
                    change = types.AnnotatedTextEdit(ident, span, text)
                changes.setdefault(found[0], []).append(change)
        if not self._workspace.editor.versions_edits:
            return types.WorkspaceEdit(
                {
                    part.uri: [each for each in listed if isinstance(each, types.TextEdit)]
                    for part, listed in changes.items()
                }
            )
        versioned = [
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(part.uri, part.version), listed
            )
            for part, listed in changes.items()
        ]
        return types.WorkspaceEdit(document_changes=versioned, change_annotations=doubts or None)

    def _locate(self, place: Location) -> tuple[Part, tuple[int, int]] | None:
        if place.path not in self._documents:
            self._documents[place.path] = self._workspace.document_at(place.path) or self._closed(place.path)
        document = self._documents[place.path]
        if document is None:
            return None
        if notebook := self._notebooks.get(place.path):
            start, end = (0, 0) if place.end == 0 else map(notebook.offset, (place.start, place.end))
            return None if start is None or end is None else (document.parts[0], (start, end))
        part = document.part_at(place.start) if place.end or not document.parts else document.parts[0]
        return (part, (place.start, place.end)) if part else None

    def _closed(self, path: Path) -> Document | None:
        source = self._session.project.source(path)
        text = source.tree.text if source else None
        if text is not None and is_notebook_file(path):
            try:
                self._notebooks[path] = NotebookFile(path.read_bytes().decode("utf-8-sig"))
            except (OSError, ValueError):
                return None
            text = self._notebooks[path].text
        uri, encoding = path.as_uri(), self._workspace.editor.encoding
        return None if text is None else Document(uri, path, [Part(uri, Buffer(text), encoding)])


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

    def other_sessions(self) -> list[Session]:
        return [each for each in self._workspace.folder_sessions() if each.root != self.session.root]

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
