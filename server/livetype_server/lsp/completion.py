"""Completion lists, as plain dicts: lsprotocol's objects would cost more than the analysis does."""

from __future__ import annotations

from typing import Any

from lsprotocol import types

from livetype.text.buffer import line_start
from livetype_server.lsp.questions import Feature
from livetype_server.lsp.scheduler import Priority
from livetype_server.lsp.view import View

# Long enough for a warm worker's chain of answers, short enough for the list to feel prompt.
_WAIT_SECONDS = 0.15
_RESOLVE_WAIT_SECONDS = 0.5

_Kind = types.CompletionItemKind
_KINDS = {
    "module": _Kind.Module.value,
    "class": _Kind.Class.value,
    "function": _Kind.Function.value,
    "method": _Kind.Method.value,
    "property": _Kind.Property.value,
    "variable": _Kind.Variable.value,
    "constant": _Kind.Constant.value,
    "field": _Kind.Field.value,
    "keyword": _Kind.Keyword.value,
    "argument": _Kind.Variable.value,
    "enum member": _Kind.EnumMember.value,
    "key": _Kind.Value.value,
}


class Completer:
    """Remembers where the last list was made, so that its items need not each carry that."""

    def __init__(self) -> None:
        self._uri = ""
        self._start = 0  # Within the file or cell.

    def features(self) -> dict[str, Feature]:
        return {
            types.TEXT_DOCUMENT_COMPLETION: Feature(
                "completion",
                self._list,
                _WAIT_SECONDS,
                Priority.KEYSTROKE,
                when_overtaken=lambda params: {"isIncomplete": True, "items": []},
            ),
            types.COMPLETION_ITEM_RESOLVE: Feature(
                "completion",
                self._resolve,
                _RESOLVE_WAIT_SECONDS,
                Priority.KEYSTROKE,
                uri=lambda item: self._uri,
                otherwise=lambda item: item,
                when_overtaken=lambda item: item,
            ),
        }

    def _list(self, view: View, params: types.CompletionParams) -> dict[str, object]:
        from livetype.ide.completion.lists import completions

        part = view.part
        found = completions(
            view.analysis,
            view.source,
            part.offset(params.position),
            companion=view.settings.companion,
            auto_import=view.settings.offers("autoImport"),
            overrides=view.settings.offers("overrideCompletion"),
            values=view.settings.offers("valueCompletion"),
        )
        self._uri, self._start = part.uri, found.start - part.start
        has_details = view.editor.capability("textDocument.completion.completionItem.labelDetailsSupport")
        items = []
        for index, each in enumerate(found.items):
            item: dict[str, Any] = {
                "label": each.label,
                "kind": _KINDS[each.kind],
                "sortText": f"{each.rank}{index:04}"
                if each.module
                else f"{each.rank}{each.label}",  # Imports come by use.
            }
            if each.kind == "key":  # It may hold spaces, where an editor's idea of a word ends.
                item["textEdit"] = types.TextEdit(
                    part.range(found.start, found.end), each.insert or each.label
                )
            elif each.insert is not None:
                item |= _insertion(view, each.insert, found.start)
            if each.module:
                item |= (
                    {"labelDetails": {"description": each.module}} if has_details else {"detail": each.module}
                )
                item["data"] = each.module
            if each.edits:
                item["additionalTextEdits"] = view.local_edits(each.edits)
            items.append(item)
        return {"isIncomplete": found.incomplete or view.analysis.pending, "items": items}

    def _resolve(self, view: View, item: types.CompletionItem) -> types.CompletionItem:
        from livetype.ide.completion.lists import resolve_completion

        offset = min(view.part.start + self._start, view.part.end)
        module = item.data if isinstance(item.data, str) else ""
        if found := resolve_completion(view.analysis, view.source, offset, item.label, module):
            item.detail = found.detail or None
            if found.markdown:
                formats = "textDocument.completion.completionItem.documentationFormat"
                item.documentation = view.markup(found.markdown, formats)
        return item


def _insertion(view: View, text: str, offset: int) -> dict[str, object]:
    """Most editors indent an item's further lines by themselves, and say so."""
    modes = (
        view.editor.capability("textDocument.completion.completionItem.insertTextModeSupport.valueSet") or ()
    )
    adjusting = types.InsertTextMode.AdjustIndentation.value
    if "\n" not in text or adjusting not in modes:
        return {"insertText": text}
    code = view.source.tree.text
    line = code[line_start(code, offset) : offset]
    indent = line[: len(line) - len(line.lstrip())]
    return {"insertText": text.replace(f"\n{indent}", "\n"), "insertTextMode": adjusting}
