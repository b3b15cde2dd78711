"""Convert between LSP's requests and the analysis's questions. Each question is imported on first use."""

from __future__ import annotations

from lsprotocol import types

from livetype.text.buffer import width
from livetype_server.lsp.diagnostics import as_lsp
from livetype_server.lsp.questions import Feature
from livetype_server.lsp.scheduler import Priority
from livetype_server.lsp.symbols import document_symbols
from livetype_server.lsp.view import View

# Someone who points at a name would rather wait a moment than be told less. Imports are never awaited.
_POINTING_SECONDS = 2.0
# Signature help follows the keys, so it may not hold up the next one for long.
_TYPING_SECONDS = 0.3
# What is not known by then is drawn when it arrives.
_HINT_SECONDS = 1.0


def hover(view: View, params: types.HoverParams) -> types.Hover | None:
    from livetype.ide.display.hover import hover

    offset = view.part.offset(params.position)
    found = hover(view.analysis, view.source, offset, companion=view.settings.companion)
    if found is None:
        return None
    contents = view.markup(found.markdown, "textDocument.hover.contentFormat")
    return types.Hover(contents, view.part.range(found.start, found.end))


def signature_help(view: View, params: types.SignatureHelpParams) -> types.SignatureHelp | None:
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

    signatures = [
        types.SignatureInformation(
            each.label,
            view.markup(each.markdown, f"{abilities}.documentationFormat") if each.markdown else None,
            [parameter(each.label, *span) for span in each.parameters],
            # Leaving it out would mean the first parameter. One past the last means none.
            len(each.parameters) if each.active_parameter is None else each.active_parameter,
        )
        for each in found.signatures
    ]
    return types.SignatureHelp(signatures, found.active, signatures[found.active].active_parameter)


def definition(view: View, params: types.DefinitionParams) -> list[types.Location]:
    from livetype.ide.navigation.definitions import definitions

    return view.locations(definitions(view.analysis, view.source, view.part.offset(params.position)))


def type_definition(view: View, params: types.TypeDefinitionParams) -> list[types.Location]:
    from livetype.ide.navigation.definitions import type_definitions

    return view.locations(type_definitions(view.analysis, view.source, view.part.offset(params.position)))


def inlay_hints(view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
    from livetype.ide.display.hints import inlay_hints

    part, settings = view.part, view.settings
    found = inlay_hints(
        view.analysis,
        view.source,
        part.offset(params.range.start),
        part.offset(params.range.end),
        types=settings.offers("typeHints"),
        shapes=settings.offers("shapeHints"),
        companion=settings.companion,
    )
    return [
        types.InlayHint(part.position(hint.offset), hint.label, types.InlayHintKind.Type)
        for hint in found
        if part.holds(hint.offset)
    ]


def references(view: View, params: types.ReferenceParams) -> list[types.Location]:
    from livetype.ide.navigation.references import references

    offset, declaration = view.part.offset(params.position), params.context.include_declaration
    return view.locations(references(view.analysis, view.source, offset, include_declaration=declaration))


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
    return view.workspace_edit(rename(view.analysis, view.source, offset, params.new_name))


def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    from livetype.ide.diagnostics.fixes import quick_fixes

    context, part, kind = params.context, view.part, types.CodeActionKind.QuickFix
    # Editors ask at every move of the cursor. There is nothing to fix where they show no diagnostic.
    is_idle = context.trigger_kind == types.CodeActionTriggerKind.Automatic and not context.diagnostics
    if is_idle or (context.only and kind not in context.only):
        return []
    start, end = part.offset(params.range.start), part.offset(params.range.end)
    return [
        types.CodeAction(
            fix.title,
            kind,
            [as_lsp(view, fix.diagnostic)],
            fix.preferred,
            edit=types.WorkspaceEdit(changes={part.uri: view.local_edits(fix.edits)}),
        )
        for fix in quick_fixes(view.analysis, view.source, start, end)
    ]


FEATURES = {
    types.TEXT_DOCUMENT_HOVER: Feature("hover", hover, _POINTING_SECONDS),
    types.TEXT_DOCUMENT_SIGNATURE_HELP: Feature(
        "signatureHelp", signature_help, _TYPING_SECONDS, is_typing=True
    ),
    types.TEXT_DOCUMENT_DEFINITION: Feature("definition", definition, _POINTING_SECONDS),
    types.TEXT_DOCUMENT_TYPE_DEFINITION: Feature("definition", type_definition, _POINTING_SECONDS),
    types.TEXT_DOCUMENT_INLAY_HINT: Feature(
        None, inlay_hints, _HINT_SECONDS, Priority.REQUESTED, stays_drawn=True
    ),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: Feature("symbols", document_symbols, 0, Priority.REQUESTED),
    types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT: Feature("references", highlights, 0, Priority.REQUESTED),
    types.TEXT_DOCUMENT_CODE_ACTION: Feature(
        "quickFixes", code_actions, _POINTING_SECONDS, Priority.REQUESTED
    ),
    # These must be complete, so they wait for every library.
    types.TEXT_DOCUMENT_REFERENCES: Feature("references", references, None, Priority.REQUESTED),
    types.TEXT_DOCUMENT_PREPARE_RENAME: Feature("rename", prepare_rename, None, Priority.REQUESTED),
    types.TEXT_DOCUMENT_RENAME: Feature("rename", rename, None, Priority.REQUESTED),
}
