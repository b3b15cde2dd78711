/** Which interpreter the project uses: livetype's setting, or else the Python extension's choice. */

import * as path from "node:path";
import * as vscode from "vscode";

/** The part of the Python extension's API that is used here. */
interface Environments {
  readonly known: readonly { path: string }[];
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

/** The part of the Jupyter extension's API that is used here. Older versions have neither. */
interface Kernels {
  getPythonEnvironment?(notebook: vscode.Uri): { path: string } | undefined;
  onDidChangePythonEnvironment?: vscode.Event<vscode.Uri>;
}

export class Interpreters implements vscode.Disposable {
  private python: Environments | undefined;
  private jupyter: Kernels | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly kernelChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly listeners: (vscode.Disposable | undefined)[] = [this.changed, this.kernelChanged];
  readonly onDidChange = this.changed.event;
  readonly onDidChangeKernel = this.kernelChanged.event;

  constructor(private readonly log: vscode.LogOutputChannel) {}

  dispose(): void {
    this.listeners.forEach((each) => each?.dispose());
  }

  /** Call again when extensions or trust change: both of these are disabled in an untrusted workspace. */
  async findExtensions(): Promise<boolean> {
    if (vscode.workspace.notebookDocuments.length) {
      void this.findJupyter();
    }
    const python = this.python ?? (await this.activate<{ environments: Environments }>("ms-python.python"))?.environments;
    if (!python || this.python) {
      return false;
    }
    this.python = python;
    this.listeners.push(python.onDidChangeActiveEnvironmentPath(() => this.changed.fire()));
    return true;
  }

  kernelOf(notebook: vscode.Uri): string | undefined {
    return this.jupyter?.getPythonEnvironment?.(notebook)?.path;
  }

  private async findJupyter(): Promise<void> {
    const jupyter = this.jupyter ?? (await this.activate<Kernels>("ms-toolsai.jupyter"));
    if (jupyter && !this.jupyter) {
      this.jupyter = jupyter;
      this.listeners.push(jupyter.onDidChangePythonEnvironment?.((uri) => this.kernelChanged.fire(uri)));
    }
    vscode.workspace.notebookDocuments.forEach((each) => this.kernelChanged.fire(each.uri));
  }

  private async activate<Api>(id: string): Promise<Api | undefined> {
    try {
      return await vscode.extensions.getExtension<Api>(id)?.activate();
    } catch (error) {
      this.log.warn(`${id} is not followed, since it did not start: ${error}`);
      return undefined;
    }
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

  async choose(list: (folder: vscode.Uri | undefined) => Promise<string[]>, inUse: string | undefined): Promise<void> {
    const folder = activeFolder()?.uri;
    if (this.python && !setting(folder)) {
      await vscode.commands.executeCommand("python.setInterpreter");
      return;
    }
    const automatic = { label: this.python ? "Follow the Python extension" : "Find one automatically", path: "" };
    const browse = { label: "Browse…", path: "" };
    const found = [...new Set([...(inUse ? [inUse] : []), ...(await list(folder))])].map((each) => ({
      label: environmentName(each) + (each === inUse ? " (in use)" : ""),
      description: each,
      path: each,
    }));
    const picked = await vscode.window.showQuickPick([automatic, ...found, browse], {
      title: "The project's Python interpreter",
      matchOnDescription: true,
    });
    const choice =
      picked === browse ? (await vscode.window.showOpenDialog({ openLabel: "Use" }))?.[0]?.fsPath : picked?.path;
    if (choice !== undefined) {
      const target = folder ? vscode.ConfigurationTarget.WorkspaceFolder : vscode.ConfigurationTarget.Global;
      const update = (value?: string) =>
        vscode.workspace.getConfiguration("livetype", folder).update("interpreter", value, target);
      await update(choice || undefined);
      if (!choice && setting(folder)) {
        await update(""); // Or else a wider setting, such as the user's, would show through.
      }
    }
  }
}

function setting(scope: vscode.Uri | undefined): string {
  const value = vscode.workspace.getConfiguration("livetype", scope).get("interpreter");
  return typeof value === "string" ? value : "";
}

export function activeFolder(): vscode.WorkspaceFolder | undefined {
  const active = vscode.window.activeNotebookEditor?.notebook.uri ?? vscode.window.activeTextEditor?.document.uri;
  return (active && vscode.workspace.getWorkspaceFolder(active)) ?? vscode.workspace.workspaceFolders?.[0];
}

function environmentName(executable: string): string {
  const folder = path.dirname(executable);
  return path.basename(["bin", "Scripts"].includes(path.basename(folder)) ? path.dirname(folder) : folder);
}
