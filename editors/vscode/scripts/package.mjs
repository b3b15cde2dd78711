// Build livetype.vsix: the client, and the server with its dependencies. PYTHON names a Python 3.11+ with pip.

import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const run = (command, ...args) => execFileSync(command, args, { stdio: "inherit" });

run(process.execPath, "node_modules/typescript/bin/tsc", "-p", ".");
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  external: ["vscode"],
  format: "cjs",
  platform: "node",
  target: "node20",
});

// Each package's licence comes along in its .dist-info folder.
rmSync("bundled", { recursive: true, force: true });
const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const quiet = ["--quiet", "--disable-pip-version-check", "--root-user-action=ignore", "--no-warn-conflicts"];
run(python, "-m", "pip", "install", ...quiet, "--no-compile", "--target", "bundled", "../..");
for (const name of readdirSync("bundled", { recursive: true })) {
  if (/\.(so|pyd|dylib)$/.test(name)) {
    throw new Error(`${name} is compiled, and one .vsix has to serve every platform and Python`);
  }
  if (name.endsWith("direct_url.json")) {
    rmSync(`bundled/${name}`); // It holds the path of this checkout.
  }
}

await createVSIX({ packagePath: "livetype.vsix", dependencies: false, allowMissingRepository: true, skipLicense: true });
