/** Save the closed notebooks that the server edits. VS Code edits one as JSON, in a buffer that no tab shows. */

import * as vscode from "vscode";

export class ClosedNotebooks implements vscode.Disposable {
  // They stay here after a save, since Undo changes the same hidden buffer.
  private readonly edited = new Set<string>();
  // Saving one of these before it has moved could leave a copy behind.
  private travelling: readonly vscode.Uri[] = [];
  private readonly listeners = [
    vscode.workspace.onDidChangeTextDocument(({ document }) => this.save(document)),
    vscode.workspace.onDidRenameFiles(({ files }) => this.moved(files)),
  ];

  /** For an edit that is about to be applied, before the files in `travelling` move. */
  expect<T extends vscode.WorkspaceEdit | null | undefined>(edit: T, travelling: readonly vscode.Uri[] = []): T {
    this.travelling = travelling;
    for (const [uri] of edit?.entries() ?? []) {
      if (uri.scheme === "file" && uri.path.endsWith(".ipynb")) {
        this.edited.add(uri.path);
        // Once saved, a buffer that nothing holds is dropped, and Undo would pass it by.
        vscode.workspace.openTextDocument(uri).then(undefined, () => this.edited.delete(uri.path));
      }
    }
    return edit;
  }

  dispose(): void {
    this.listeners.forEach((each) => each.dispose());
  }

  private async moved(files: vscode.FileRenameEvent["files"]): Promise<void> {
    this.travelling = [];
    for (const { oldUri, newUri } of files) {
      for (const path of [...this.edited].filter((each) => holds(oldUri, each))) {
        const uri = newUri.with({ path: newUri.path + path.slice(oldUri.path.length) });
        this.edited.delete(path);
        this.edited.add(uri.path);
        await this.save(await vscode.workspace.openTextDocument(uri));
      }
    }
  }

  private async save(document: vscode.TextDocument): Promise<void> {
    const { scheme, path } = document.uri;
    const isOurs = scheme === "file" && this.edited.has(path) && !this.travelling.some((each) => holds(each, path));
    if (isOurs && document.isDirty && !isShownAsText(path) && !(await document.save()) && document.isDirty) {
      const name = vscode.workspace.asRelativePath(document.uri);
      void vscode.window.showWarningMessage(`livetype could not save its edit to ${name}.`);
    }
  }
}

function holds(place: vscode.Uri, path: string): boolean {
  return `${path}/`.startsWith(`${place.path}/`);
}

function isShownAsText(path: string): boolean {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.path === path);
}
