"""A document's outline and the workspace's symbols.

Editors ask for the outline after each edit, and it has thousands of entries in a long file. So it is made
of plain dicts, which are quick to send, and it gives way to a keystroke.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lsprotocol import types

from livetype.engine.deadlines import Deadline
from livetype.ide.results import Symbol, SymbolKind
from livetype_server.lsp.view import Places, View
from livetype_server.lsp.workspace import Workspace


def document_symbols(view: View, params: types.DocumentSymbolParams) -> list[dict[str, object]]:
    from livetype.ide.navigation.symbols import document_symbols

    part, deadline = view.part, view.analysis.deadline

    def nested(symbol: Symbol) -> dict[str, object]:
        deadline.check()
        return {
            "name": symbol.name,
            "kind": symbol_kind(symbol.kind).value,
            "range": part.plain_range(symbol.start, symbol.end),
            "selectionRange": part.plain_range(symbol.name_start, symbol.name_end),
            "children": [nested(child) for child in symbol.children],
        }

    def flat(symbols: Iterable[Symbol], container: dict[str, str]) -> Iterator[dict[str, object]]:
        for symbol in symbols:
            deadline.check()
            place = {"uri": part.uri, "range": part.plain_range(symbol.start, symbol.end)}
            yield {
                "name": symbol.name,
                "kind": symbol_kind(symbol.kind).value,
                "location": place,
                **container,
            }
            yield from flat(symbol.children, {"containerName": symbol.name})

    found = [each for each in document_symbols(view.analysis, view.source) if part.holds(each.name_start)]
    if view.editor.capability("textDocument.documentSymbol.hierarchicalDocumentSymbolSupport"):
        return [nested(symbol) for symbol in found]
    return list(flat(found, {}))


def workspace_symbols(workspace: Workspace, query: str, deadline: Deadline) -> list[types.SymbolInformation]:
    from livetype.ide.navigation.symbols import workspace_symbols

    workspace.catch_up()
    found = []
    for session in workspace.folder_sessions():
        if session.settings.offers("symbols"):
            session.analysis.begin(deadline)
            places = Places(workspace, session)
            found += [
                types.SymbolInformation(
                    place, symbol.name, symbol_kind(symbol.kind), container_name=symbol.container or None
                )
                for symbol in workspace_symbols(session.analysis, query)
                if (place := places.location(symbol.location))
            ]
    return found


def symbol_kind(kind: SymbolKind) -> types.SymbolKind:
    return types.SymbolKind[kind.capitalize()]
