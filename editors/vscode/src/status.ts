/** The status bar item: the active file's environment, and what is loading. */

import * as path from "node:path";
import * as vscode from "vscode";

interface Environment {
  folder: string;
  interpreter: string | null;
  version: string | null;
  prefix: string | null;
  live: boolean;
}

/** The parameters of `livetype/status`. */
export type Report = Environment | { loading: string[] };

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("livetype", vscode.StatusBarAlignment.Right, 100);
  private readonly listener = vscode.window.onDidChangeActiveTextEditor(() => this.draw());
  private readonly environments = new Map<string, Environment>();
  private loading: string[] = [];
  private failure = "";

  constructor() {
    this.item.name = "livetype";
    this.item.command = "livetype.showMenu";
  }

  dispose(): void {
    this.item.dispose();
    this.listener.dispose();
  }

  start(): void {
    this.environments.clear();
    this.loading = [];
    this.fail("");
  }

  fail(reason: string): void {
    this.failure = reason;
    this.draw();
  }

  update(report: Report): void {
    if ("loading" in report) {
      this.loading = report.loading;
    } else {
      this.environments.set(report.folder, report);
    }
    this.draw();
  }

  private draw(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document && document.languageId !== "python") {
      this.item.hide();
      return;
    }
    [this.item.text, this.item.tooltip] = this.describe(this.environmentOf(document?.uri.fsPath ?? ""));
    this.item.show();
  }

  private describe(environment: Environment | undefined): [text: string, tooltip: string] {
    if (this.failure) {
      return ["$(error) livetype", this.failure];
    }
    if (this.loading.length) {
      return [`$(loading~spin) livetype: loading ${this.loading.join(", ")}`, "Stubs and source answer meanwhile."];
    }
    if (!environment) {
      return ["livetype", "Starting."];
    }
    if (!vscode.workspace.isTrusted) {
      return ["$(shield) livetype: restricted", "Trust this workspace to get shapes and live types."];
    }
    if (!environment.interpreter) {
      return ["$(warning) livetype: no interpreter", "Click to choose one."];
    }
    const name = path.basename(environment.prefix ?? "");
    const text = `livetype: ${environment.version}${name === environment.version ? "" : ` (${name})`}`;
    return [text, environment.interpreter + (environment.live ? "" : "\nLive inspection is off.")];
  }

  private environmentOf(file: string): Environment | undefined {
    const deepestFirst = [...this.environments.values()].sort((a, b) => b.folder.length - a.folder.length);
    return deepestFirst.find((each) => file.startsWith(each.folder + path.sep)) ?? deepestFirst[0];
  }
}
