/** The extension's entry point: the commands, and the events that concern the server. */

import * as vscode from "vscode";
import { ClosedNotebooks } from "./closedNotebooks";
import { Interpreters } from "./interpreters";
import { ModelShapes } from "./modelShapes";
import { Recordings } from "./recording";
import { Server } from "./server";
import { Status } from "./status";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("livetype", { log: true });
  const status = new Status();
  const interpreters = new Interpreters(log);
  const notebooks = new ClosedNotebooks();
  const running = (server = new Server(context.extensionPath, interpreters, status, log, notebooks));
  const recordings = new Recordings(context.extensionPath, interpreters, () => running.settingsChanged());
  const shapes = new ModelShapes(running);

  const findExtensions = async () => (await interpreters.findExtensions()) && running.settingsChanged();

  const commands: Record<string, () => unknown> = {
    restart: () => running.restart(),
    chooseInterpreter: () => interpreters.choose((folder) => running.listInterpreters(folder), status.interpreterInUse()),
    showLog: () => log.show(),
    clearCache: async () => {
      if (await running.clearCache()) {
        void vscode.window.showInformationMessage("livetype's cache is cleared.");
      }
    },
    runAndRecord: () => recordings.runAndRecord(status.interpreterInUse()),
    clearRecordings: () => recordings.clear(),
    showModelShapes: () => shapes.show(),
    showMenu: () => showMenu(context),
  };
  context.subscriptions.push(
    log,
    status,
    interpreters,
    notebooks,
    shapes,
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`livetype.${name}`, run)),
    interpreters.onDidChange(() => running.settingsChanged()),
    interpreters.onDidChangeKernel((notebook) => running.kernelChanged(notebook)),
    vscode.extensions.onDidChange(findExtensions),
    vscode.workspace.onDidOpenNotebookDocument(findExtensions),
    vscode.workspace.onDidGrantWorkspaceTrust(() => running.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("livetype.serverPython")) {
        await running.restart();
      } else if (change.affectsConfiguration("livetype")) {
        await running.settingsChanged();
      }
    }),
  );
  await running.restart();
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop();
}

async function showMenu(context: vscode.ExtensionContext): Promise<void> {
  const commands: { command: string; title: string }[] = context.extension.packageJSON.contributes.commands;
  const items = commands.map(({ command, title }) => ({ command, label: title }));
  const picked = await vscode.window.showQuickPick(items, { title: "livetype" });
  if (picked) {
    await vscode.commands.executeCommand(picked.command);
  }
}
