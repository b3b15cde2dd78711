/** Start, stop and talk to the language server. */

import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient, type LanguageClientOptions, State, type WorkspaceEdit } from "vscode-languageclient/node";
import type { ClosedNotebooks } from "./closedNotebooks";
import { explainDoubts } from "./doubts";
import { findHostPython } from "./hostPython";
import { askUntilAnswered, shieldImports } from "./completion";
import type { Interpreters } from "./interpreters";
import type { Report, Status } from "./status";

const EDITING = ["textDocument/rename", "workspace/willRenameFiles"];

export class Server {
  private client: LanguageClient | undefined;
  // Restarts take turns, so that two of them never leave two servers.
  private turn: Promise<void> = Promise.resolve();

  constructor(
    private readonly home: string,
    private readonly interpreters: Interpreters,
    private readonly status: Status,
    private readonly log: vscode.LogOutputChannel,
    private readonly notebooks: ClosedNotebooks,
  ) {}

  restart(): Promise<void> {
    this.turn = this.turn
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error) => {
        this.log.error(`livetype did not start: ${error}`);
        this.status.fail("It did not start. See the log.");
      });
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error) => this.log.warn(`livetype did not stop in good order: ${error}`));
  }

  async settingsChanged(): Promise<void> {
    if (this.client?.isRunning()) {
      await this.client.sendNotification("workspace/didChangeConfiguration", { settings: null });
    } else {
      await this.restart(); // The change may have brought a Python that can run it.
    }
  }

  async kernelChanged(notebook: vscode.Uri): Promise<void> {
    if (this.client?.isRunning()) {
      const params = { notebook: notebook.toString(), interpreter: this.interpreters.kernelOf(notebook) };
      await this.client.sendNotification("livetype/kernel", params);
    }
  }

  async listInterpreters(folder: vscode.Uri | undefined): Promise<string[]> {
    const params = { folder: folder?.toString() };
    return this.client?.isRunning() ? this.client.sendRequest<string[]>("livetype/interpreters", params) : [];
  }

  /** Undefined while the server is not running. */
  async ask<T>(method: string, params: object): Promise<T | undefined> {
    return this.client?.isRunning() ? this.client.sendRequest<T>(method, params) : undefined;
  }

  async clearCache(): Promise<boolean> {
    if (!this.client?.isRunning()) {
      void vscode.window.showWarningMessage("livetype is not running, so its cache was not cleared.");
      return false;
    }
    await this.client.sendRequest("livetype/clearCache", {});
    return true;
  }

  private async start(): Promise<void> {
    this.status.start();
    await this.interpreters.findExtensions();
    const python = await findHostPython(this.home, await this.interpreters.known());
    if (!python) {
      this.log.error("No Python 3.11 or newer was found to run livetype on.");
      this.status.fail("It needs Python 3.11 or newer.");
      void askForPython();
      return;
    }
    this.log.info(`Running livetype on ${python}`);
    const command = {
      command: python,
      args: ["-I", "-S", path.join(this.home, "serve.py")],
      options: { cwd: this.home },
    };
    const client = (this.client = new LanguageClient("livetype", "livetype", command, this.options()));
    client.registerFeature({
      fillClientCapabilities: (capabilities) => {
        capabilities.experimental = { ...(capabilities.experimental as object), livetypeStatus: true };
      },
      initialize: () => {},
      getState: () => ({ kind: "static" }),
      clear: () => {},
    });
    client.onNotification("livetype/status", (report: Report) => this.status.update(report));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Starting) {
        this.status.start();
      } else if (newState === State.Running) {
        setTimeout(() => vscode.workspace.notebookDocuments.forEach((each) => this.kernelChanged(each.uri)));
      } else if (newState === State.Stopped && client === this.client) {
        this.status.fail("It has stopped. See the log.");
      }
    });
    await client.start();
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({ scheme, language: "python" })),
      initializationOptions: { trusted: vscode.workspace.isTrusted },
      outputChannel: this.log,
      middleware: {
        provideCompletionItem: async (document, position, context, token, next) => {
          const list = await askUntilAnswered(document, token, () => next(document, position, context, token));
          return shieldImports(list, document, position);
        },
        sendRequest: async (type, params, token, next) => {
          const result = await next(type, params, token);
          if (EDITING.includes(typeof type === "string" ? type : type.method)) {
            void explainDoubts(result as WorkspaceEdit | null);
          }
          return result;
        },
        provideRenameEdits: async (document, position, name, token, next) =>
          this.notebooks.expect(await next(document, position, name, token)),
        workspace: {
          willRenameFiles: async (event, next) =>
            this.notebooks.expect(await next(event), event.files.map(({ oldUri }) => oldUri)),
          configuration: ({ items }) =>
            Promise.all(
              items.map(async ({ scopeUri }) => {
                const scope = scopeUri ? vscode.Uri.parse(scopeUri) : undefined;
                const section = vscode.workspace.getConfiguration(undefined, scope).get<object>("livetype");
                return { ...section, interpreter: await this.interpreters.chosen(scope) };
              }),
            ),
        },
      },
    };
  }
}

async function askForPython(): Promise<void> {
  const setPath = "Set Its Path";
  const retry = "Try Again";
  const answer = await vscode.window.showErrorMessage(
    "livetype needs Python 3.11 or newer to run, and found none. Install one, or give its path in " +
      "livetype.serverPython. Your project can stay on an older Python.",
    setPath,
    retry,
  );
  if (answer === setPath) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "livetype.serverPython");
  } else if (answer === retry) {
    await vscode.commands.executeCommand("livetype.restart");
  }
}
