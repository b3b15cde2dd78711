"""Update imports when the editor is about to rename or move files."""

from __future__ import annotations

import logging
from pathlib import Path

from lsprotocol import types

from livetype.engine.deadlines import Deadline
from livetype.ide.results import Edit
from livetype_server.lsp.view import Places
from livetype_server.lsp.workspace import Workspace, path_of

logger = logging.getLogger(__name__)

_FILTERS = {
    "filters": [
        {"scheme": "file", "pattern": {"glob": "**/*.{py,pyi,ipynb}", "matches": "file"}},
        {"scheme": "file", "pattern": {"glob": "**", "matches": "folder"}},
    ]
}
FILE_OPERATIONS = {"willRename": _FILTERS, "didRename": _FILTERS}
# As many as a pop-up shows. The log has them all.
MOST_WARNINGS_SHOWN = 3


def will_rename(
    workspace: Workspace, params: types.RenameFilesParams, deadline: Deadline
) -> types.WorkspaceEdit | None:
    from livetype.ide.navigation.search import WorkspaceSearch
    from livetype.ide.refactoring.moves import import_updates

    moves = _moves(params)
    edits: dict[Path, list[Edit]] = {}
    warnings: list[str] = []
    # Of nested folders, the innermost knows best what its own files import.
    sessions = sorted(workspace.folder_sessions(), key=lambda each: len(each.root.parts) if each.root else 0)
    for session in sessions:
        if session.settings.offers("updateImports"):
            session.analysis.begin(deadline)
            edits |= import_updates(WorkspaceSearch(session.analysis), moves, warnings.append)
    if not workspace.editor.confirms_edits:
        doubts = (each.doubt for listed in edits.values() for each in listed if each.doubt)
        warnings += (f"{doubt} It is left as it is." for doubt in doubts)
        edits = {path: [each for each in listed if not each.doubt] for path, listed in edits.items()}
    _tell(workspace, list(dict.fromkeys(warnings)))
    return Places(workspace, sessions[0]).workspace_edit(edits) if any(edits.values()) else None


def _tell(workspace: Workspace, warnings: list[str]) -> None:
    if not warnings:
        return
    shown, rest = warnings[:MOST_WARNINGS_SHOWN], warnings[MOST_WARNINGS_SHOWN:]
    for each in rest:
        logger.warning("%s", each)
    message = " ".join(
        ["This move may break code.", *shown, *[f"The log has {len(rest)} more."] * bool(rest)]
    )
    workspace.editor.withdraw(message)  # The same move may be undone, and made again.
    workspace.editor.warn(message)


def did_rename(workspace: Workspace, params: types.RenameFilesParams) -> None:
    """Watchers of Python files say nothing of a folder."""
    workspace.changed_on_disk([path for pair in _moves(params).items() for path in pair])


def _moves(params: types.RenameFilesParams) -> dict[Path, Path]:
    pairs = ((path_of(each.old_uri), path_of(each.new_uri)) for each in params.files)
    return {old: new for old, new in pairs if old and new}
