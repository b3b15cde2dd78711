/** Find a Python that can run the server. It need not be the project's. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const NAMES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const PROBE = "import sys; sys.version_info >= (3, 11) and sys.stdout.buffer.write(sys.executable.encode())";
// A first start can be slow behind a virus scanner.
const PROBE_MILLISECONDS = 15_000;

/** `others` are tried last. Probes run in `cwd`, since Windows looks for a command in the current folder. */
export async function findHostPython(cwd: string, others: string[]): Promise<string | undefined> {
  const named = vscode.workspace.getConfiguration("livetype").get<string>("serverPython");
  const candidates = named ? [named] : [...NAMES, ...(vscode.workspace.isTrusted ? others : [])];
  const env = vscode.workspace.isTrusted ? process.env : { ...process.env, PATH: pathOutsideWorkspace() };
  for (const candidate of candidates) {
    const options = { cwd, env, timeout: PROBE_MILLISECONDS, windowsHide: true };
    const result = await promisify(execFile)(candidate, ["-I", "-S", "-c", PROBE], options).catch(() => undefined);
    if (result?.stdout) {
      return result.stdout;
    }
  }
  return undefined;
}

function pathOutsideWorkspace(): string {
  const isOutside = (folder: string) => !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder));
  return (process.env.PATH ?? "").split(path.delimiter).filter(isOutside).join(path.delimiter);
}
