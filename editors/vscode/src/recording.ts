/** The two commands for recordings. Both run the `livetype record` that the extension carries. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { findHostPython } from "./hostPython";
import { activeFolder, type Interpreters } from "./interpreters";

export class Recordings {
  constructor(
    private readonly home: string,
    private readonly interpreters: Interpreters,
    private readonly changed: () => unknown,
  ) {}

  async runAndRecord(interpreter: string | undefined): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (!vscode.workspace.isTrusted) {
      return refuse("Trust this workspace before you run its code.");
    }
    if (document?.uri.scheme !== "file" || document.languageId !== "python") {
      return refuse("Open a saved Python file to record it. In a notebook, run %load_ext livetype.");
    }
    const command = await this.command();
    if (!interpreter || !command) {
      return refuse("livetype has no interpreter to run this file with. Choose one first.");
    }
    if (document.isDirty && !(await document.save())) {
      return;
    }
    const folder = vscode.workspace.getWorkspaceFolder(document.uri);
    const file = document.uri.fsPath;
    const cwd = folder?.uri.fsPath ?? path.dirname(file);
    // No shell comes between, so a name stays a name. With "./", one that starts with "-" is no option.
    const words = [...command.slice(1), "--", interpreter, `.${path.sep}${path.relative(cwd, file)}`];
    const process = new vscode.ProcessExecution(command[0], words, { cwd });
    const scope = folder ?? vscode.TaskScope.Workspace;
    const task = new vscode.Task({ type: "process" }, scope, `Record ${path.basename(file)}`, "livetype", process);
    const ending = vscode.tasks.onDidEndTask(({ execution }) => {
      if (execution.task.name === task.name) {
        ending.dispose();
        this.changed();
      }
    });
    await vscode.tasks.executeTask(task);
  }

  async clear(): Promise<void> {
    const file = vscode.window.activeTextEditor?.document.uri;
    const cwd = activeFolder()?.uri.fsPath ?? (file?.scheme === "file" ? path.dirname(file.fsPath) : undefined);
    const command = await this.command();
    if (!cwd || !command) {
      return refuse(cwd ? "livetype needs Python 3.11 or newer." : "Open the project whose recordings are to go.");
    }
    const { stdout } = await promisify(execFile)(command[0], [...command.slice(1), "--clear"], { cwd, windowsHide: true });
    this.changed();
    // The rest of the line is a path, in which a notification would find links.
    void vscode.window.showInformationMessage(`${stdout.split(" of ")[0]}.`);
  }

  private async command(): Promise<[string, ...string[]] | undefined> {
    const python = await findHostPython(this.home, await this.interpreters.known());
    return python ? [python, "-I", "-S", path.join(this.home, "serve.py"), "record"] : undefined;
  }
}

function refuse(message: string): void {
  void vscode.window.showWarningMessage(message);
}
