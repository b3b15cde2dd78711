"""Code actions, as literals or, for an editor that takes none, as commands that apply their edit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from livetype.ide.results import Edit
from livetype_server.lsp.connection import Request
from livetype_server.lsp.editor import Editor
from livetype_server.lsp.questions import POINTING_SECONDS, Feature
from livetype_server.lsp.view import View

APPLY_EDIT = "livetype.applyEdit"
_LITERALS = "textDocument.codeAction.codeActionLiteralSupport"
_QUICK_FIX = types.CodeActionKind.QuickFix.value
_REWRITE = types.CodeActionKind.RefactorRewrite.value
_REMOVE_IMPORTS = "source.removeUnusedImports"


def capabilities(editor: Editor) -> dict[str, object]:
    if editor.capability(_LITERALS):
        return {"codeActionProvider": {"codeActionKinds": [_QUICK_FIX, _REWRITE, _REMOVE_IMPORTS]}}
    return {"codeActionProvider": True, "executeCommandProvider": {"commands": [APPLY_EDIT]}}


def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction] | list[types.Command]:
    actions = list(_actions(view, params))
    if view.editor.capability(_LITERALS):
        return actions
    return [types.Command(each.title, APPLY_EDIT, arguments=[each.edit]) for each in actions]


def execute_command(editor: Editor, request: Request, params: types.ExecuteCommandParams) -> None:
    arguments: Any = params.arguments
    if params.command != APPLY_EDIT or not arguments or not isinstance(arguments[0], dict):
        raise JsonRpcInvalidParams(f"The only command is {APPLY_EDIT}, and it takes an edit")
    asked = editor.connection.typed(types.WORKSPACE_APPLY_EDIT, {"edit": arguments[0]})
    applied = editor.connection.send_request(types.WORKSPACE_APPLY_EDIT, asked)
    applied.add_done_callback(lambda _: request.reply(None))


def _actions(view: View, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    context, offers = params.context, view.settings.offers
    start, end = view.part.offset(params.range.start), view.part.offset(params.range.end)

    def is_asked(kind: str) -> bool:
        return any(
            f"{kind}.".startswith(f"{each}.")
            for each in (str(getattr(each, "value", each)) for each in context.only or ())
        )

    # Editors ask at every move of the cursor. There is nothing to fix where they show no diagnostic.
    is_automatic = context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if (not is_automatic or context.diagnostics) and (not context.only or is_asked(_QUICK_FIX)):
        yield from _quick_fixes(view, start, end) if offers("quickFixes") else ()
        yield from _removals(view, _QUICK_FIX, (start, end)) if offers("removeUnusedImports") else ()
    if is_asked(_REMOVE_IMPORTS) and offers("removeUnusedImports"):
        yield from _removals(view, _REMOVE_IMPORTS, None)
    if not is_automatic and (not context.only or is_asked(_REWRITE)) and offers("writeAnnotations"):
        from livetype.ide.refactoring.annotations import annotation_at
        from livetype.ide.refactoring.shape_comments import shape_comment_at

        for offer in (annotation_at, shape_comment_at):
            if found := offer(view.analysis, view.source, start):
                yield types.CodeAction(found.title, _REWRITE, edit=_local(view, found.edits))


def _quick_fixes(view: View, start: int, end: int) -> Iterator[types.CodeAction]:
    from livetype.ide.diagnostics.fixes import quick_fixes

    for fix in quick_fixes(view.analysis, view.source, start, end):
        edit = _local(view, fix.edits)
        yield types.CodeAction(
            fix.title, _QUICK_FIX, [view.diagnostic(fix.diagnostic)], fix.preferred, edit=edit
        )


def _removals(view: View, kind: str, near: tuple[int, int] | None) -> Iterator[types.CodeAction]:
    from livetype.ide.imports.removal import import_removals

    for each in import_removals(view.analysis, view.source, near):
        yield types.CodeAction(each.title, kind, edit=view.workspace_edit({view.source.path: each.edits}))


def _local(view: View, edits: Iterable[Edit]) -> types.WorkspaceEdit:
    return types.WorkspaceEdit(changes={view.part.uri: view.local_edits(edits)})


FEATURES = {types.TEXT_DOCUMENT_CODE_ACTION: Feature(None, code_actions, POINTING_SECONDS)}
