/** The status bar item: the active file's environment, what is loading, and whether the project is being analysed. */

import * as path from "node:path";
import * as vscode from "vscode";
import { Problems } from "./problems";

interface Environment {
  folder: string;
  own: string | null; // Set if this is the environment of a notebook or a script, and not its folder's.
  problem: string;
  interpreter: string | null;
  version: string | null;
  prefix: string | null;
  live: boolean;
}

/** The parameters of `livetype/status`. */
export type Report =
  | Environment
  | { loading: string[] }
  | { solving: boolean }
  | { file: string; own: string | null }
  | { folder: string; own: string | null; gone: true };

export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("livetype", vscode.StatusBarAlignment.Right, 100);
  private readonly listener = vscode.window.onDidChangeActiveTextEditor(() => this.draw());
  private readonly environments = new Map<string, Environment>();
  private readonly ownInterpreters = new Map<string, string | null>();
  private readonly problems = new Problems();
  private loading: string[] = [];
  private solving = false;
  private failure = "";

  constructor() {
    this.item.name = "livetype";
    this.item.command = "livetype.showMenu";
  }

  dispose(): void {
    this.item.dispose();
    this.listener.dispose();
    this.problems.set([]);
  }

  start(): void {
    this.environments.clear();
    this.loading = [];
    this.solving = false;
    this.fail("");
  }

  fail(reason: string): void {
    this.failure = reason;
    this.draw();
  }

  update(report: Report): void {
    if ("loading" in report) {
      this.loading = report.loading;
    } else if ("solving" in report) {
      this.solving = report.solving;
    } else if ("file" in report) {
      this.ownInterpreters.set(report.file, report.own);
    } else if ("gone" in report) {
      this.environments.delete(`${report.folder}\0${report.own}`);
    } else {
      this.environments.set(`${report.folder}\0${report.own}`, report);
    }
    this.draw();
  }

  /** That of the active file's folder. */
  interpreterInUse(): string | undefined {
    return this.environmentOf(vscode.window.activeTextEditor?.document.uri.fsPath ?? "", null)?.interpreter ?? undefined;
  }

  private draw(): void {
    this.problems.set([...this.environments.values()].map((each) => each.problem).filter(Boolean));
    const document = vscode.window.activeTextEditor?.document;
    if (document && document.languageId !== "python") {
      this.item.hide();
      return;
    }
    const isCell = document?.uri.scheme === "vscode-notebook-cell";
    const file = (isCell ? vscode.window.activeNotebookEditor?.notebook : document)?.uri.fsPath ?? "";
    [this.item.text, this.item.tooltip] = this.describe(this.environmentOf(file, this.ownInterpreters.get(file) ?? null));
    this.item.show();
  }

  private describe(environment: Environment | undefined): [text: string, tooltip: string] {
    if (this.failure) {
      return ["$(error) livetype", this.failure];
    }
    if (this.loading.length) {
      return [`$(loading~spin) livetype: loading ${this.loading.join(", ")}`, "Stubs and source answer meanwhile."];
    }
    if (this.solving) {
      return ["$(loading~spin) livetype: analysing the project", "Hints and diagnostics refresh when it ends."];
    }
    if (!environment) {
      return ["livetype", "Starting."];
    }
    if (!vscode.workspace.isTrusted) {
      return ["$(shield) livetype: restricted", "Trust this workspace to get shapes and live types."];
    }
    if (!environment.interpreter) {
      return ["$(warning) livetype: no interpreter", `${environment.problem}\nClick to choose one.`];
    }
    const name = path.basename(environment.prefix ?? "");
    const text = `livetype: ${environment.version}${name === environment.version ? "" : ` (${name})`}`;
    return [text, environment.interpreter + (environment.live ? "" : "\nLive inspection is off.")];
  }

  private environmentOf(file: string, own: string | null): Environment | undefined {
    const candidates = [...this.environments.values()].filter((each) => each.own === own);
    const deepestFirst = candidates.sort((a, b) => b.folder.length - a.folder.length);
    return deepestFirst.find((each) => file.startsWith(each.folder + path.sep)) ?? deepestFirst[0];
  }
}
