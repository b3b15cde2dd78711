/** Which interpreter the project uses: livetype's setting, or else the Python extension's choice. */

import * as path from "node:path";
import * as vscode from "vscode";

/** The part of the Python extension's API that is used here. */
interface Environments {
  readonly known: readonly { path: string }[];
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

export class Interpreters {
  private constructor(private readonly python: Environments | undefined) {}

  static async create(log: vscode.LogOutputChannel): Promise<Interpreters> {
    try {
      const extension = vscode.extensions.getExtension<{ environments: Environments }>("ms-python.python");
      return new Interpreters((await extension?.activate())?.environments);
    } catch (error) {
      log.warn(`The Python extension is not followed, since it did not start: ${error}`);
      return new Interpreters(undefined);
    }
  }

  onDidChange(listener: () => unknown): vscode.Disposable {
    return this.python?.onDidChangeActiveEnvironmentPath(listener) ?? vscode.Disposable.from();
  }

  /** Empty if the server is to find one itself. */
  chosen(scope: vscode.Uri | undefined): string {
    const folder = scope && vscode.workspace.getWorkspaceFolder(scope);
    const named = setting(scope).replaceAll("${workspaceFolder}", folder?.uri.fsPath ?? ".");
    // With nothing selected, the Python extension answers with the bare word "python".
    const followed = this.python?.getActiveEnvironmentPath(scope).path ?? "";
    return named || (path.isAbsolute(followed) ? followed : "");
  }

  known(): string[] {
    const chosen = this.chosen(vscode.workspace.workspaceFolders?.[0]?.uri);
    return [chosen, ...(this.python?.known ?? []).map((each) => each.path)].filter(path.isAbsolute);
  }

  async choose(list: (folder: vscode.Uri | undefined) => Promise<string[]>): Promise<void> {
    const folder = activeFolder()?.uri;
    if (this.python && !setting(folder)) {
      await vscode.commands.executeCommand("python.setInterpreter");
      return;
    }
    const automatic = { label: this.python ? "Follow the Python extension" : "Find one automatically", path: "" };
    const browse = { label: "Browse…", path: "" };
    const found = (await list(folder)).map((each) => ({ label: environmentName(each), description: each, path: each }));
    const picked = await vscode.window.showQuickPick([automatic, ...found, browse], {
      title: "The project's Python interpreter",
      matchOnDescription: true,
    });
    const choice =
      picked === browse ? (await vscode.window.showOpenDialog({ openLabel: "Use" }))?.[0]?.fsPath : picked?.path;
    if (choice !== undefined) {
      const target = folder ? vscode.ConfigurationTarget.WorkspaceFolder : vscode.ConfigurationTarget.Global;
      await vscode.workspace.getConfiguration("livetype", folder).update("interpreter", choice || undefined, target);
    }
  }
}

function setting(scope: vscode.Uri | undefined): string {
  const value = vscode.workspace.getConfiguration("livetype", scope).get("interpreter");
  return typeof value === "string" ? value : "";
}

function activeFolder(): vscode.WorkspaceFolder | undefined {
  const active = vscode.window.activeNotebookEditor?.notebook.uri ?? vscode.window.activeTextEditor?.document.uri;
  return (active && vscode.workspace.getWorkspaceFolder(active)) ?? vscode.workspace.workspaceFolders?.[0];
}

function environmentName(executable: string): string {
  const folder = path.dirname(executable);
  return path.basename(["bin", "Scripts"].includes(path.basename(folder)) ? path.dirname(folder) : folder);
}
