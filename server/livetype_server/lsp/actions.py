"""Code actions, as literals or, for an editor that takes none, as commands that apply their edit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from livetype_server.lsp.connection import Request
from livetype_server.lsp.editor import Editor
from livetype_server.lsp.questions import POINTING_SECONDS, Feature
from livetype_server.lsp.view import View

APPLY_EDIT = "livetype.applyEdit"
_LITERALS = "textDocument.codeAction.codeActionLiteralSupport"
_QUICK_FIX = types.CodeActionKind.QuickFix.value


def capabilities(editor: Editor) -> dict[str, object]:
    if editor.capability(_LITERALS):
        return {"codeActionProvider": {"codeActionKinds": [_QUICK_FIX]}}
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
    from livetype.ide.diagnostics.fixes import quick_fixes

    context, part = params.context, view.part
    # Editors ask at every move of the cursor. There is nothing to fix where they show no diagnostic.
    is_idle = context.trigger_kind == types.CodeActionTriggerKind.Automatic and not context.diagnostics
    if is_idle or (context.only and _QUICK_FIX not in context.only):
        return
    start, end = part.offset(params.range.start), part.offset(params.range.end)
    for fix in quick_fixes(view.analysis, view.source, start, end):
        edit = types.WorkspaceEdit(changes={part.uri: view.local_edits(fix.edits)})
        yield types.CodeAction(
            fix.title, _QUICK_FIX, [view.diagnostic(fix.diagnostic)], fix.preferred, edit=edit
        )


FEATURES = {types.TEXT_DOCUMENT_CODE_ACTION: Feature("quickFixes", code_actions, POINTING_SECONDS)}
