/** "Show Model Shapes": a model's layers in a panel beside the code. Each row leads to its line. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { LSPErrorCodes, type Location, ResponseError } from "vscode-languageclient/node";
import type { Server } from "./server";

interface Remark {
  text: string;
  location?: Location | null;
}

interface Shapes {
  expression: string;
  problem?: string;
  headings?: string[];
  rows?: { depth: number; cells: string[]; location?: Location | null }[];
  basis?: Remark;
  clash?: Remark;
  result?: string;
}

export class ModelShapes {
  private panel: vscode.WebviewPanel | undefined;
  private subject: { document: vscode.TextDocument; column?: vscode.ViewColumn; expression: string } | undefined;
  private places: Location[] = [];
  private turn = 0; // An answer that a later question has overtaken is dropped.
  private readonly saving = vscode.workspace.onDidSaveTextDocument(({ languageId }) => {
    return languageId === "python" && this.refresh();
  });

  constructor(private readonly server: Server) {}

  /** Of the selected expression, or else of the model at the cursor. */
  async show(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.languageId !== "python") {
      void vscode.window.showWarningMessage("Open the Python file that holds the model.");
      return;
    }
    const { document, selection, viewColumn } = editor;
    this.subject = { document, column: viewColumn, expression: document.getText(selection) };
    this.panel ??= this.open();
    this.panel.reveal(undefined, true);
    this.draw({ expression: this.subject.expression, problem: "Analysing…" });
    await this.refresh(selection.active);
  }

  dispose(): void {
    this.saving.dispose();
    this.panel?.dispose();
  }

  private open(): vscode.WebviewPanel {
    const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel("livetype.modelShapes", "Model Shapes", where, options);
    panel.onDidDispose(() => (this.panel = this.subject = undefined));
    panel.webview.onDidReceiveMessage(({ expression, place }: { expression?: string; place?: number }) => {
      if (place !== undefined) {
        return this.go(this.places[place]);
      }
      if (this.subject && expression !== undefined) {
        this.subject.expression = expression;
        return this.refresh();
      }
    });
    return panel;
  }

  private async refresh(cursor?: vscode.Position): Promise<void> {
    const subject = this.subject;
    if (!subject) {
      return;
    }
    const turn = ++this.turn;
    const { document, expression } = subject;
    const position = cursor && { line: cursor.line, character: cursor.character };
    const params = { textDocument: { uri: document.uri.toString() }, position, expression };
    let shapes: Shapes | null | undefined;
    try {
      shapes = await this.server.ask<Shapes | null>("livetype/modelShapes", params);
    } catch (error) {
      if (error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified && turn === this.turn) {
        return this.refresh(cursor);
      }
      shapes = { expression, problem: "livetype failed on this. See the log." };
    }
    if (turn === this.turn) {
      const problem = shapes === undefined ? "livetype is not running." : "Open the model's file again.";
      subject.expression = shapes?.expression ?? expression;
      this.draw(shapes ?? { expression, problem });
    }
  }

  private async go(place: Location | undefined): Promise<void> {
    if (place) {
      const { start, end } = place.range;
      const selection = new vscode.Range(start.line, start.character, end.line, end.character);
      await vscode.window.showTextDocument(vscode.Uri.parse(place.uri), { selection, viewColumn: this.subject?.column });
    }
  }

  private draw(shapes: Shapes): void {
    const places: Location[] = (this.places = []);
    const leading = (place?: Location | null) => (place ? ` tabindex="0" data-place="${places.push(place) - 1}"` : "");
    const remark = (kind: string, { text, location }: Remark) =>
      `<p class="${kind}"${leading(location)}>${escaped(text)} <span class="line">${lineOf(location)}</span></p>`;
    const rows = (shapes.rows ?? []).map(({ depth, cells: [name, ...cells], location }) => {
      const shown = ["\u00a0\u00a0".repeat(depth) + name, ...cells].map((each) => `<td>${escaped(each)}</td>`);
      return `<tr${leading(location)}>${shown.join("")}<td class="line">${lineOf(location)}</td></tr>`;
    });
    const headings = [...(shapes.headings ?? []), "line"].map((each) => `<th>${escaped(each)}</th>`);
    const body = [
      shapes.basis ? remark("basis", shapes.basis) : "",
      rows.length ? `<table><tr>${headings.join("")}</tr>${rows.join("")}</table>` : "",
      shapes.clash ? remark("clash", shapes.clash) : "",
      shapes.result ? remark("result", { text: `Result: ${shapes.result}` }) : "",
      shapes.problem ? remark("problem", { text: shapes.problem }) : "",
    ];
    if (this.panel) {
      this.panel.webview.html = page(shapes.expression, body.join(""));
    }
  }
}

function lineOf(place?: Location | null): string {
  const name = place && vscode.Uri.parse(place.uri).path.split("/").pop();
  return place ? escaped(`${name}:${place.range.start.line + 1}`) : "";
}

/** Names and messages come from the user's code. */
function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function page(expression: string, body: string): string {
  const nonce = randomUUID();
  return `<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<style nonce="${nonce}">
  body, input { font-family: var(--vscode-editor-font-family); font-size: var(--vscode-editor-font-size); }
  input { box-sizing: border-box; width: 100%; margin: 1em 0; padding: 4px; color: var(--vscode-input-foreground);
    background: var(--vscode-input-background); border: 1px solid var(--vscode-input-border, transparent); }
  table { border-collapse: collapse; }
  th, td { padding: 2px 1.2em 2px 0; text-align: left; white-space: nowrap; }
  tr > :nth-last-child(2) { text-align: right; }
  th, .line { color: var(--vscode-descriptionForeground); }
  .clash { color: var(--vscode-errorForeground); }
  [data-place] { cursor: pointer; }
  [data-place]:hover { background: var(--vscode-list-hoverBackground); }
</style>
<input aria-label="A model, or a call of one" placeholder="A model, or a call of one" value="${escaped(expression)}">
${body}
<script nonce="${nonce}">
  const editor = acquireVsCodeApi();
  function act({ target }) {
    const place = target.closest("[data-place]")?.dataset.place;
    if (place !== undefined) editor.postMessage({ place: Number(place) });
  }
  document.addEventListener("click", act);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    if (event.target.matches("input")) editor.postMessage({ expression: event.target.value });
    else act(event);
  });
</script>
</html>`;
}
