const vscode = require("vscode");

exports.activate = () => {
  const changed = new vscode.EventEmitter();
  let path = "python";
  vscode.commands.registerCommand("python.setInterpreter", () => {
    path = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "../followed/bin/python").fsPath;
    changed.fire();
  });
  const getActiveEnvironmentPath = () => ({ path });
  return { environments: { known: [], getActiveEnvironmentPath, onDidChangeActiveEnvironmentPath: changed.event } };
};
