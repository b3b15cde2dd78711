"""Semantic tokens, folding ranges and selection ranges. They are plain data, which is quick to send."""

from __future__ import annotations

from typing import Any

from lsprotocol import types

from livetype.text.buffer import width
from livetype_server.lsp.questions import Feature
from livetype_server.lsp.view import View

_TYPES = {
    "module": "namespace",
    "class": "class",
    "type parameter": "typeParameter",
    "parameter": "parameter",
    "variable": "variable",
    "constant": "variable",
    "property": "property",
    "field": "property",
    "function": "function",
    "method": "method",
}
_LEGEND = list(dict.fromkeys(_TYPES.values()))
_NUMBERS = {kind: _LEGEND.index(name) for kind, name in _TYPES.items()}

CAPABILITIES = {
    "semanticTokensProvider": {
        "legend": {"tokenTypes": _LEGEND, "tokenModifiers": ["declaration", "readonly", "defaultLibrary"]},
        "full": True,
        "range": True,
    },
    "foldingRangeProvider": True,
    "selectionRangeProvider": True,
}


def semantic_tokens(view: View, params: Any) -> dict[str, list[int]]:
    from livetype.ide.structure.colours import colours

    part, asked = view.part, getattr(params, "range", None)
    start, end = (part.offset(asked.start), part.offset(asked.end)) if asked else (part.start, part.end)
    data: list[int] = []
    last_line = last_column = 0
    for each in colours(view.analysis, view.source, start, end):
        view.analysis.deadline.check()
        first, last = each.start - part.start, each.end - part.start
        line, column = part.buffer.position(first, part.encoding)
        modifiers = each.declares | (each.kind == "constant") << 1 | each.is_built_in << 2
        step = column - last_column if line == last_line else column
        data += (
            line - last_line,
            step,
            width(part.buffer.text[first:last], part.encoding),
            _NUMBERS[each.kind],
            modifiers,
        )
        last_line, last_column = line, column
    return {"data": data}


def folding_ranges(view: View, params: types.FoldingRangeParams) -> list[dict[str, object]]:
    from livetype.ide.structure.folding import folds

    buffer = view.part.buffer
    return [
        {"startLine": buffer.position(fold.start)[0], "endLine": buffer.position(fold.end)[0]}
        | ({"kind": fold.kind} if fold.kind else {})
        for fold in folds(buffer.text, view.analysis.deadline.check)
    ]


def selection_ranges(view: View, params: types.SelectionRangeParams) -> list[dict[str, object]]:
    from livetype.ide.structure.selection import selections

    part, found = view.part, []
    for position in params.positions:
        outer: dict[str, object] = {}
        for span in reversed(selections(view.source.tree, part.offset(position))):
            if (place := part.plain_range(*span)) != outer.get("range"):
                outer = {"range": place, "parent": outer} if outer else {"range": place}
        found.append(outer)
    return found


_COLOURS = Feature("semanticTokens", semantic_tokens, 0, stays_drawn=True)
FEATURES = {
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: _COLOURS,
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE: _COLOURS,
    types.TEXT_DOCUMENT_FOLDING_RANGE: Feature("folding", folding_ranges, 0),
    types.TEXT_DOCUMENT_SELECTION_RANGE: Feature("selectionRanges", selection_ranges, 0),
}
