/** Fit the server's completion lists to how VS Code asks for them, and selects in them. */

import * as vscode from "vscode";

type List = vscode.CompletionList | vscode.CompletionItem[] | null | undefined;

/** The server drops a slow request that typing has overtaken, but VS Code asks only once for each word. */
export async function askUntilAnswered(
  document: vscode.TextDocument,
  token: vscode.CancellationToken,
  ask: () => vscode.ProviderResult<List>,
): Promise<List> {
  for (;;) {
    const version = document.version;
    const list = await ask();
    const isDropped = list && !Array.isArray(list) && list.isIncomplete && !list.items.length;
    if (!isDropped || document.version === version || token.isCancellationRequested) {
      return list;
    }
  }
}

/** VS Code always selects the best match. Where that would be an import, the word as typed goes before it. */
export function shieldImports(list: List, document: vscode.TextDocument, position: vscode.Position): List {
  const items = Array.isArray(list) ? list : (list?.items ?? []);
  const word = document.getWordRangeAtPosition(position);
  const typed = word ? document.getText(word.with({ end: position })) : "";
  const label = (item: vscode.CompletionItem) => (typeof item.label === "string" ? item.label : item.label.label);
  const isImport = (item: vscode.CompletionItem) => typeof item.label !== "string" && Boolean(item.label.description);
  if (typed && items.some(isImport) && !items.some((item) => !isImport(item) && label(item).startsWith(typed))) {
    const asTyped = new vscode.CompletionItem(typed, vscode.CompletionItemKind.Text);
    items.push(Object.assign(asTyped, { sortText: "0", preselect: true }));
  }
  return list;
}
