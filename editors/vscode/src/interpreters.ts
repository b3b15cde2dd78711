/** Which interpreter the project uses: livetype's setting, or else the choice made in VS Code's Python extensions. */

import * as path from "node:path";
import * as vscode from "vscode";

/** The part of the Python extension's API that is used here. */
interface Environments {
  readonly known: readonly { path: string }[];
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

/** The part of the Python Environments extension's API that is used here. It has none while it is turned off. */
interface Manager {
  getEnvironment(scope: vscode.Uri | undefined): Promise<{ execInfo: { run: { executable: string } } } | undefined>;
  onDidChangeEnvironment: vscode.Event<unknown>;
}

// It may be searching the disk. Its answer is asked for again once it has one.
const MANAGER_MILLISECONDS = 1000;

/** The part of the Jupyter extension's API that is used here. Older versions have neither. */
interface Kernels {
  getPythonEnvironment?(notebook: vscode.Uri): { path: string } | undefined;
  onDidChangePythonEnvironment?: vscode.Event<vscode.Uri>;
}

export class Interpreters implements vscode.Disposable {
  private python: Environments | undefined;
  private manager: Manager | undefined;
  private readonly logged = new Map<string, string>();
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

  /** Call again when extensions or trust change: all of these are disabled in an untrusted workspace. */
  async findExtensions(): Promise<boolean> {
    if (vscode.workspace.notebookDocuments.length) {
      void this.findJupyter();
    }
    const [python, manager] = await Promise.all([
      this.activate<{ environments: Environments }>("ms-python.python"),
      this.activate<Manager>("ms-python.vscode-python-envs"),
    ]);
    const known = this.listeners.length;
    if (python && !this.python) {
      this.python = python.environments;
      this.listeners.push(this.python.onDidChangeActiveEnvironmentPath(() => this.changed.fire()));
    }
    if (manager && !this.manager) {
      this.manager = manager;
      this.listeners.push(manager.onDidChangeEnvironment(() => this.changed.fire()));
    }
    return this.listeners.length > known;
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
  async chosen(scope: vscode.Uri | undefined): Promise<string> {
    const folder = scope && vscode.workspace.getWorkspaceFolder(scope);
    const named = setting(scope).replaceAll("${workspaceFolder}", folder?.uri.fsPath ?? ".");
    const older = ["the Python extension", () => this.python?.getActiveEnvironmentPath(scope).path] as const;
    const newer = ["the Python Environments extension", () => this.managed(scope)] as const;
    let [found, chooser] = [named, "the setting livetype.interpreter"];
    for (const [name, ask] of this.managerLeads(scope) ? [newer, older] : [older, newer]) {
      // With nothing selected, the Python extension answers with the bare word "python".
      const answer = found ? "" : ((await ask()) ?? "");
      if (path.isAbsolute(answer)) {
        [found, chooser] = [answer, name];
      }
    }
    const place = scope?.fsPath ?? "This window";
    if (found && this.logged.get(place) !== found) {
      this.log.info(`${place}: ${chooser} chooses ${found}`);
    }
    this.logged.set(place, found);
    return found;
  }

  /** It runs unless it is turned off, but the Python extension hands over to it only when it is turned on. */
  private managerLeads(scope: vscode.Uri | undefined): boolean {
    const isOn = vscode.workspace.getConfiguration("python", scope).get("useEnvironmentsExtension") === true;
    return !!this.manager && (isOn || !this.python);
  }

  private async managed(scope: vscode.Uri | undefined): Promise<string | undefined> {
    const answer = this.manager?.getEnvironment(scope).then(
      (found) => found?.execInfo.run.executable,
      (error) => void this.log.warn(`The Python Environments extension gave no environment: ${error}`),
    );
    const late = new Promise<null>((resolve) => setTimeout(resolve, MANAGER_MILLISECONDS, null));
    const found = await Promise.race([answer, late]);
    if (found === null) {
      void answer?.then(() => this.changed.fire());
    }
    return found ?? undefined;
  }

  async known(): Promise<string[]> {
    const chosen = await this.chosen(vscode.workspace.workspaceFolders?.[0]?.uri);
    return [chosen, ...(this.python?.known ?? []).map((each) => each.path)].filter(path.isAbsolute);
  }

  async choose(list: (folder: vscode.Uri | undefined) => Promise<string[]>, inUse: string | undefined): Promise<void> {
    const folder = activeFolder()?.uri;
    const follows = this.python ?? this.manager;
    if (follows && !setting(folder)) {
      await vscode.commands.executeCommand(this.managerLeads(folder) ? "python-envs.set" : "python.setInterpreter");
      return;
    }
    const automatic = { label: follows ? "Follow the Python extension" : "Find one automatically", path: "" };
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
