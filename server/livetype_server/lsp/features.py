"""Convert between LSP's requests and the analysis's questions. Each question is imported on first use."""

from __future__ import annotations

from lsprotocol import types

from livetype.text.buffer import width
from livetype_server.lsp.questions import POINTING_SECONDS, Feature
from livetype_server.lsp.scheduler import Priority
from livetype_server.lsp.symbols import document_symbols
from livetype_server.lsp.view import View

# Signature help follows the keys, so it may not hold up the next one for long.
_TYPING_SECONDS = 0.3
# What is not known by then is drawn when it arrives.
_HINT_SECONDS = 1.0


def hover(view: View, params: types.HoverParams) -> types.Hover | None:
    from livetype.ide.cursor.lexing import word_start
    from livetype.ide.display.hover import hover

    offset = view.part.offset(params.position)
    kept = view.session.prepared.of(view.source)
    found = kept.hovers.get(word_start(view.source.tree.text, offset)) if kept else None
    found = found or hover(view.analysis, view.source, offset, companion=view.settings.companion)
    if found is None:
        return None
    contents = view.markup(found.markdown, "textDocument.hover.contentFormat")
    return types.Hover(contents, view.part.range(found.start, found.end))


def signature_help(view: View, params: types.SignatureHelpParams) -> dict[str, object] | None:
    from livetype.ide.display.signature_help import signature_help

    found = signature_help(view.analysis, view.source, view.part.offset(params.position))
    if found is None:
        return None
    abilities = "textDocument.signatureHelp.signatureInformation"
    takes_offsets = view.editor.capability(f"{abilities}.parameterInformation.labelOffsetSupport")

    def parameter(label: str, start: int, end: int) -> types.ParameterInformation:
        if not takes_offsets:
            return types.ParameterInformation(label[start:end])
        # These offsets count UTF-16 units, whichever encoding positions have.
        return types.ParameterInformation((width(label[:start], "utf-16"), width(label[:end], "utf-16")))

    takes_null = view.editor.capability(f"{abilities}.noActiveParameterSupport")
    signatures = []
    for each in found.signatures:
        signature: dict[str, object] = {"label": each.label}
        if each.markdown:
            signature["documentation"] = view.markup(each.markdown, f"{abilities}.documentationFormat")
        # Before LSP 3.18 some parameter is always marked, so the only way to mark none is to list none.
        if each.active_parameter is not None or takes_null:
            signature["parameters"] = [parameter(each.label, *span) for span in each.parameters]
            signature["activeParameter"] = each.active_parameter
        signatures.append(signature)
    active = {name: value for name, value in signatures[found.active].items() if name == "activeParameter"}
    return {"signatures": signatures, "activeSignature": found.active, **active}


def definition(view: View, params: types.DefinitionParams) -> list[dict[str, object]]:
    from livetype.ide.navigation.definitions import definitions

    return view.locations(definitions(view.analysis, view.source, view.part.offset(params.position)))


def type_definition(view: View, params: types.TypeDefinitionParams) -> list[dict[str, object]]:
    from livetype.ide.navigation.definitions import type_definitions

    return view.locations(type_definitions(view.analysis, view.source, view.part.offset(params.position)))


def inlay_hints(view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
    from livetype.ide.prepared.preparing import hints_between

    part = view.part
    start, end = part.offset(params.range.start), part.offset(params.range.end)
    if kept := view.session.prepared.of(view.source):
        found = [each for each in kept.hints if start <= each.offset <= end]
    else:
        found = hints_between(view.session, view.source, start, end)
    return [
        types.InlayHint(
            part.position(hint.offset),
            hint.label,
            types.InlayHintKind.Type,
            view.local_edits(hint.edits) or None,
        )
        for hint in found
        if part.holds(hint.offset)
    ]


def references(view: View, params: types.ReferenceParams) -> list[dict[str, object]]:
    from livetype.ide.navigation.references import references

    offset, declaration = view.part.offset(params.position), params.context.include_declaration
    found = references(
        view.analysis,
        view.source,
        offset,
        include_declaration=declaration,
        others=view.other_sessions(),
        on_progress=view.on_progress,
    )
    return view.locations(found)


def highlights(view: View, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    from livetype.ide.navigation.references import highlights

    part, kinds = view.part, types.DocumentHighlightKind
    return [
        types.DocumentHighlight(part.range(each.start, each.end), kinds.Write if each.writes else kinds.Read)
        for each in highlights(view.analysis, view.source, part.offset(params.position))
        if part.holds(each.start)
    ]


def prepare_rename(view: View, params: types.PrepareRenameParams) -> types.Range:
    from livetype.ide.navigation.rename import prepare_rename

    name = prepare_rename(view.analysis, view.source, view.part.offset(params.position))
    return view.part.range(name.start, name.end)


def rename(view: View, params: types.RenameParams) -> types.WorkspaceEdit:
    from livetype.ide.navigation.rename import rename

    offset = view.part.offset(params.position)
    edits = rename(
        view.analysis,
        view.source,
        offset,
        params.new_name,
        may_confirm=view.editor.confirms_edits,
        others=view.other_sessions(),
        on_progress=view.on_progress,
    )
    return view.workspace_edit(edits)


FEATURES = {
    types.TEXT_DOCUMENT_HOVER: Feature("hover", hover, POINTING_SECONDS, Priority.POINTING),
    types.TEXT_DOCUMENT_SIGNATURE_HELP: Feature(
        "signatureHelp", signature_help, _TYPING_SECONDS, Priority.KEYSTROKE
    ),
    types.TEXT_DOCUMENT_DEFINITION: Feature("definition", definition, POINTING_SECONDS, Priority.POINTING),
    types.TEXT_DOCUMENT_TYPE_DEFINITION: Feature(
        "definition", type_definition, POINTING_SECONDS, Priority.POINTING
    ),
    types.TEXT_DOCUMENT_INLAY_HINT: Feature(None, inlay_hints, _HINT_SECONDS, stays_drawn=True),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: Feature("symbols", document_symbols, 0),
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: Feature("references", highlights, 0),
    # These must be complete, so they wait for every library.
    types.TEXT_DOCUMENT_REFERENCES: Feature("references", references, None, progress="Finding references"),
    types.TEXT_DOCUMENT_PREPARE_RENAME: Feature("rename", prepare_rename, None),
    types.TEXT_DOCUMENT_RENAME: Feature("rename", rename, None, progress="Renaming"),
}
