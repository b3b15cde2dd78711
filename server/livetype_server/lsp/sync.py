"""Apply what the editor says has changed. Each of these runs on the analysis thread, in order."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from lsprotocol import types

from livetype.ide.environments.kernels import kernel_name
from livetype.text.buffer import Buffer
from livetype_server.lsp.documents import Document, Part
from livetype_server.lsp.workspace import Workspace, path_of

logger = logging.getLogger(__name__)


def _parts(workspace: Workspace, items: Iterable[types.TextDocumentItem]) -> dict[str, Part]:
    return {
        item.uri: Part(item.uri, Buffer(item.text), workspace.editor.encoding, item.version) for item in items
    }


def _apply(
    workspace: Workspace,
    named: types.VersionedTextDocumentIdentifier,
    changes: Iterable[types.TextDocumentContentChangeEvent],
) -> None:
    if named.uri not in workspace.parts:
        logger.warning("Ignored an edit to %s, which is not open", named.uri)
        return
    document, part = workspace.parts[named.uri]
    workspace.on_typing(part.apply(changes, named.version))
    workspace.edited(document)


def did_open(workspace: Workspace, params: types.DidOpenTextDocumentParams) -> None:
    workspace.open(params.text_document.uri, list(_parts(workspace, [params.text_document]).values()))


def did_change(workspace: Workspace, params: types.DidChangeTextDocumentParams) -> None:
    _apply(workspace, params.text_document, params.content_changes)


def did_close(workspace: Workspace, params: types.DidCloseTextDocumentParams) -> None:
    workspace.close(params.text_document.uri)


def did_save(workspace: Workspace, params: types.DidSaveTextDocumentParams) -> None:
    workspace.catch_up()
    workspace.on_save()


def did_open_notebook(workspace: Workspace, params: types.DidOpenNotebookDocumentParams) -> None:
    notebook = params.notebook_document
    workspace.open(notebook.uri, [], is_notebook=True)
    workspace.documents[notebook.uri].kernel_name = _kernel_in(notebook.metadata)
    everything = types.NotebookCellArrayChange(0, 0, notebook.cells)
    _rearrange(workspace, notebook.uri, everything, params.cell_text_documents)


def did_change_notebook(workspace: Workspace, params: types.DidChangeNotebookDocumentParams) -> None:
    uri, cells = params.notebook_document.uri, params.change.cells
    if uri not in workspace.documents:
        return
    if params.change.metadata is not None:
        workspace.documents[uri].kernel_name = _kernel_in(params.change.metadata)
        workspace.catch_up(force=True)
    if cells is None:
        return
    if cells.structure:
        for closed in cells.structure.did_close or ():
            workspace.documents[uri].known_cells.pop(closed.uri, None)
        _rearrange(workspace, uri, cells.structure.array, cells.structure.did_open or ())
    _note_kinds(workspace, workspace.documents[uri], cells.data or ())
    for content in cells.text_content or ():
        if content.document.uri in workspace.documents[uri].prose_cells:
            if prose := workspace.documents[uri].known_cells.get(content.document.uri):
                prose.apply(content.changes, content.document.version)  # It may become code again.
        else:
            _apply(workspace, content.document, content.changes)


def _kernel_in(metadata: Any) -> str:
    """VS Code sends the file's metadata inside its own."""
    return kernel_name(metadata) or (
        kernel_name(metadata.get("metadata")) if isinstance(metadata, dict) else ""
    )


def did_change_kernel(workspace: Workspace, params: Any) -> None:
    if notebook := path_of(params["notebook"]):
        workspace.kernels.pop(notebook, None)
        if params.get("interpreter"):
            workspace.kernels[notebook] = Path(params["interpreter"])
        workspace.catch_up(force=True)


def _rearrange(
    workspace: Workspace,
    uri: str,
    splice: types.NotebookCellArrayChange,
    opened: Iterable[types.TextDocumentItem],
) -> None:
    notebook, added = workspace.documents[uri], splice.cells or ()
    # The splice counts every cell that the editor syncs, whatever its language.
    notebook.cell_uris[splice.start : splice.start + splice.delete_count] = (cell.document for cell in added)
    python = (item for item in opened if item.language_id == "python")
    # A cell that is moved may be taken out by one change and put back, without its text, by the next.
    notebook.known_cells.update(_parts(workspace, python))
    _note_kinds(workspace, notebook, added)


def _note_kinds(workspace: Workspace, notebook: Document, cells: Iterable[types.NotebookCell]) -> None:
    for cell in cells:
        is_prose = cell.kind == types.NotebookCellKind.Markup
        (notebook.prose_cells.add if is_prose else notebook.prose_cells.discard)(cell.document)
    code = notebook.known_cells.keys() - notebook.prose_cells
    parts = [notebook.known_cells[each] for each in notebook.cell_uris if each in code]
    if parts != notebook.parts:  # Running a cell changes its data too.
        workspace.set_parts(notebook, parts)


def did_close_notebook(workspace: Workspace, params: types.DidCloseNotebookDocumentParams) -> None:
    workspace.close(params.notebook_document.uri)


def did_change_settings(workspace: Workspace, params: Any) -> None:
    settings = params.get("settings") if isinstance(params, dict) else None
    workspace.pushed_settings = settings.get("livetype") if isinstance(settings, dict) else None
    workspace.catch_up(force=True, new_settings=True)


def did_change_folders(workspace: Workspace, params: types.DidChangeWorkspaceFoldersParams) -> None:
    event = params.event
    workspace.change_folders([each.uri for each in event.added], [each.uri for each in event.removed])


def did_change_files(workspace: Workspace, params: types.DidChangeWatchedFilesParams) -> None:
    workspace.changed_on_disk([path for change in params.changes if (path := path_of(change.uri))])


HANDLERS: dict[str, Callable[[Workspace, Any], None]] = {
    types.TEXT_DOCUMENT_DID_OPEN: did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: did_change,
    types.TEXT_DOCUMENT_DID_CLOSE: did_close,
    types.TEXT_DOCUMENT_DID_SAVE: did_save,
    types.NOTEBOOK_DOCUMENT_DID_OPEN: did_open_notebook,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE: did_change_notebook,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE: did_close_notebook,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: did_change_settings,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: did_change_folders,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES: did_change_files,
    "livetype/kernel": did_change_kernel,
}
