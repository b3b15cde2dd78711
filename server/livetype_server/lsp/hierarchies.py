"""Go to implementation, and the call and type hierarchies.

An item may lie in a closed file. Its `data` says which folder's session found it, and where its name was.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from livetype.engine.deadlines import Deadline
from livetype.ide.results import HierarchyItem
from livetype_server.lsp.questions import POINTING_SECONDS, Feature
from livetype_server.lsp.symbols import symbol_kind
from livetype_server.lsp.view import Places, View
from livetype_server.lsp.workspace import Workspace

if TYPE_CHECKING:
    from livetype.ide.session import Session

CAPABILITIES = {"implementationProvider": True, "callHierarchyProvider": True, "typeHierarchyProvider": True}


def implementations(view: View, params: types.ImplementationParams) -> list[dict[str, object]]:
    from livetype.ide.navigation.hierarchies import implementations
    from livetype.ide.navigation.search import WorkspaceSearch

    search = WorkspaceSearch(view.analysis, view.on_progress)
    return view.locations(implementations(search, view.source, view.part.offset(params.position)))


def _prepare(question: str, view: View, params: Any) -> list[dict[str, object]] | None:
    from livetype.ide.navigation import hierarchies

    found = getattr(hierarchies, question)(view.analysis, view.source, view.part.offset(params.position))
    return _items(view, view.session, found) or None


def _expand(
    switch: str, question: str, workspace: Workspace, params: Any, deadline: Deadline
) -> list[dict[str, object]]:
    from livetype.ide.navigation import hierarchies
    from livetype.ide.navigation.search import WorkspaceSearch

    match params.item.data:
        case {"root": str(root), "path": str(path), "offset": int(offset)}:
            session = next((each for each in workspace.folder_sessions() if str(each.root) == root), None)
        case _:
            raise JsonRpcInvalidParams("The item is not one that livetype gave")
    source = session and session.project.source(Path(path))
    if not session or not source or not session.settings.offers(switch):
        return []
    if document := workspace.parts.get(params.item.uri):  # Editors may keep an item's range up to date.
        offset = document[1].offset(params.item.selection_range.start)
    session.analysis.begin(deadline)
    places = Places(workspace, session)
    found = getattr(hierarchies, question)(
        WorkspaceSearch(session.analysis), source, min(max(offset, 0), len(source.tree.text))
    )
    if switch == "typeHierarchy":
        return _items(places, session, found)
    return [
        {
            "from" if question == "incoming_calls" else "to": _marked(item, calls.doubt),
            "fromRanges": [each["range"] for each in places.locations(calls.places)],
        }
        for calls in found
        for item in _items(places, session, [calls.item])
    ]


def _marked(item: dict[str, object], doubt: str) -> dict[str, object]:
    return {**item, "detail": f"Possible caller. {doubt}"} if doubt else item


def _items(places: Places, session: Session, found: Iterable[HierarchyItem]) -> list[dict[str, object]]:
    items: list[dict[str, object]] = []
    for each in found:
        if name := places.location(each.location):
            whole = places.location(each.whole) or name
            items.append(
                {
                    "name": each.name,
                    "kind": symbol_kind(each.kind).value,
                    "detail": each.container,
                    "uri": name.uri,
                    "range": whole.range,
                    "selectionRange": name.range,
                    "data": {
                        "root": str(session.root),
                        "path": str(each.location.path),
                        "offset": each.location.start,
                    },
                }
            )
    return items


FEATURES = {
    types.TEXT_DOCUMENT_IMPLEMENTATION: Feature(
        "implementation", implementations, None, progress="Finding implementations"
    ),
    types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY: Feature(
        "callHierarchy", partial(_prepare, "prepare_calls"), POINTING_SECONDS
    ),
    types.TEXT_DOCUMENT_PREPARE_TYPE_HIERARCHY: Feature(
        "typeHierarchy", partial(_prepare, "prepare_types"), POINTING_SECONDS
    ),
}
WORKSPACE_QUESTIONS: dict[str, Callable[[Workspace, Any, Deadline], object]] = {
    types.CALL_HIERARCHY_INCOMING_CALLS: partial(_expand, "callHierarchy", "incoming_calls"),
    types.CALL_HIERARCHY_OUTGOING_CALLS: partial(_expand, "callHierarchy", "outgoing_calls"),
    types.TYPE_HIERARCHY_SUPERTYPES: partial(_expand, "typeHierarchy", "supertypes"),
    types.TYPE_HIERARCHY_SUBTYPES: partial(_expand, "typeHierarchy", "subtypes"),
}
