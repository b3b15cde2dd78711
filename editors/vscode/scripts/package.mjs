// Build livetype.vsix: the client, and the server with its dependencies. PYTHON names a Python 3.11+ with pip.

import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { notices } from "./notices.mjs";

const OLDEST_PYTHON = "3.11";
const UV = "node_modules/.cache/uv";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const run = (command, ...args) => execFileSync(command, args, { stdio: "inherit" });

run(process.execPath, "node_modules/typescript/bin/tsc", "-p", ".");
const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  metafile: true,
  external: ["vscode"],
  format: "cjs",
  platform: "node",
  target: "node20",
});

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const quiet = ["--quiet", "--disable-pip-version-check", "--root-user-action=ignore", "--no-warn-conflicts"];
const install = (folder, ...packages) => {
  rmSync(folder, { recursive: true, force: true });
  run(python, "-m", "pip", "install", ...quiet, "--no-compile", "--no-deps", "--target", folder, ...packages);
};

// pip would take only what this Python needs. uv lists what any supported Python and platform does.
install(UV, "uv");
const universal = ["--universal", "--python", python, "--python-version", OLDEST_PYTHON, "--fork-strategy", "fewest"];
const resolved = execFileSync(
  python,
  ["-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", ...universal, "../../pyproject.toml"],
  { env: { ...process.env, PYTHONPATH: UV }, encoding: "utf8" },
);
const pins = resolved.trim().split("\n").map((line) => line.split(";")[0].trim());
install("bundled", "--ignore-requires-python", "../..", ...pins);
for (const name of readdirSync("bundled", { recursive: true })) {
  if (/\.(so|pyd|dylib)$/.test(name)) {
    throw new Error(`${name} is compiled, and one .vsix has to serve every platform and Python`);
  }
  if (name.endsWith("direct_url.json")) {
    rmSync(`bundled/${name}`); // It holds the path of this checkout.
  }
}

copyFileSync("../../LICENSE", "LICENSE.txt");
writeFileSync("ThirdPartyNotices.txt", notices(Object.keys(metafile.inputs), "bundled"));
await createVSIX({ packagePath: "livetype.vsix", dependencies: false, allowMissingRepository: true });
