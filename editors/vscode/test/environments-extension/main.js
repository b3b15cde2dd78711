const vscode = require("vscode");

exports.activate = () => {
  const changed = new vscode.EventEmitter();
  let environment;
  vscode.commands.registerCommand("python-envs.set", () => {
    const uri = vscode.workspace.workspaceFolders[0].uri;
    environment = { execInfo: { run: { executable: vscode.Uri.joinPath(uri, "../managed/bin/python").fsPath } } };
    changed.fire({ uri, new: environment });
  });
  return { getEnvironment: async () => environment, onDidChangeEnvironment: changed.event };
};
