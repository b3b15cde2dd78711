/** Say why an edit's preview has unticked rows. VS Code itself gives the reason only in a tooltip. */

import * as vscode from "vscode";
import type { WorkspaceEdit } from "vscode-languageclient/node";

export async function explainDoubts(edit: WorkspaceEdit | null): Promise<void> {
  const doubts = Object.values(edit?.changeAnnotations ?? {}).filter((each) => each.needsConfirmation);
  if (!doubts.length) {
    return;
  }
  const count =
    doubts.length === 1
      ? "1 row of the preview is unticked, and its code stays as it is unless you tick it."
      : `${doubts.length} rows of the preview are unticked, and their code stays as it is unless you tick them.`;
  // Code that the reason quotes must not become a link to a command.
  const reason = doubts[0]?.description?.replaceAll("](", "] (");
  if (await vscode.window.showWarningMessage(`livetype: ${count} ${reason}`, "Group Rows by Reason")) {
    await vscode.commands.executeCommand("refactorPreview.groupByType");
  }
}
