/** Keep Enter from adding an import that the user did not pick. */

import * as vscode from "vscode";

type List = vscode.CompletionList | vscode.CompletionItem[] | null | undefined;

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
