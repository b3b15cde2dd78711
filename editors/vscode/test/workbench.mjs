// Run code-server with livetype.vsix installed, on a copy of the sample project, and drive it with Chromium.
// EDITOR_PREFIX is where code-server is installed. CHROMIUM names the browser, if it is not on PATH.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const EXTENSION = fileURLToPath(new URL("..", import.meta.url));
// Only a failure waits this long. A cold start of the editor and of PyTorch on two busy cores must fit.
const PATIENCE = Number(process.env.PATIENCE_SECONDS ?? 120) * 1000;

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.wordBasedSuggestions": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "window.dialogStyle": "custom",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};
const OFFLINE_BROWSER = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export class Workbench {
  home = fs.mkdtempSync(path.join(tmpdir(), "livetype-vscode-"));
  project = path.join(this.home, "project");

  /** `extensions` are folders to install beside livetype. */
  async start({ settings = {}, trusted = true, extensions = [], viewport = { width: 1280, height: 800 }, scale = 1 } = {}) {
    fs.cpSync(path.join(EXTENSION, "../tests/project"), this.project, { recursive: true });
    fs.mkdirSync(path.join(this.home, "data/User"), { recursive: true });
    const settingsFile = path.join(this.home, "data/User/settings.json");
    fs.writeFileSync(settingsFile, JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
    for (const folder of extensions) {
      fs.cpSync(folder, path.join(this.home, "extensions", path.basename(folder)), { recursive: true });
    }
    const address = await this.#serve(trusted);
    this.browser = await chromium.launch({ executablePath: findBrowser(), args: OFFLINE_BROWSER });
    const context = await this.browser.newContext({ viewport, deviceScaleFactor: scale });
    await context.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
    this.page = await context.newPage();
    this.page.setDefaultTimeout(PATIENCE);
    await this.page.goto(`${address}?folder=${this.project}`);
    // Before this, a notebook would open as JSON.
    await this.until("the extension host", () => this.log("remoteexthost.log").includes("Eager extensions activated"));
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null && !this.server.signalCode) {
      process.kill(-this.server.pid, "SIGTERM");
      await once(this.server, "exit");
    }
    // A worker has a session of its own, and may write to the cache until it finds the server gone.
    await this.until("the end of livetype's processes", () => !isNamedByProcess(this.home));
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(path.join(this.project, name)), { recursive: true });
    fs.writeFileSync(path.join(this.project, name), text);
  }

  read(name) {
    return fs.readFileSync(path.join(this.project, name), "utf8");
  }

  async create(name, text) {
    this.write(name, text);
    await this.open(name);
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  log(name) {
    const folder = path.join(this.home, "data/logs");
    const files = fs.readdirSync(folder, { recursive: true }).filter((each) => path.basename(each) === name);
    return files.map((each) => fs.readFileSync(path.join(folder, each), "utf8")).join("");
  }

  async until(what, holds) {
    for (const deadline = Date.now() + PATIENCE; !(await holds()); await sleep(200)) {
      if (Date.now() > deadline) {
        throw new Error(`${what} never came`);
      }
    }
  }

  /** Waits for it. The editor draws spaces as U+00A0, which Playwright's match by string allows for. */
  async see(selector, text) {
    const found = this.page.locator(selector, { hasText: text }).first();
    await found.waitFor({ state: "attached" });
    return found;
  }

  async open(name) {
    await (await this.see(".explorer-folders-view .monaco-list-row", name)).dblclick();
    await this.see(".tab.active", name);
  }

  async command(title) {
    // The palette closes if something else takes the focus meanwhile.
    await this.until(title, async () => {
      const briefly = { timeout: 10_000 };
      try {
        await this.page.keyboard.press("F1");
        await this.page.locator(".quick-input-box input").fill(`>${title}`, briefly);
        await this.page.locator(".quick-input-widget:visible .monaco-list-row", { hasText: title }).first().click(briefly);
        return true;
      } catch {
        return false;
      }
    });
  }

  async pick(label) {
    await this.page.mouse.move(0, 0); // Or else another row's tooltip may cover this one.
    await (await this.see(".quick-input-widget:visible .monaco-list-row", label)).click();
  }

  async goTo(line, column) {
    await this.page.keyboard.press("Control+G");
    await this.page.locator(".quick-input-box input").fill(`:${line}:${column}`);
    await this.page.keyboard.press("Enter");
  }

  async hover(line, column) {
    await this.goTo(line, column);
    for (const key of ["Control+K", "Control+I"]) {
      await this.page.keyboard.press(key);
    }
  }

  async #serve(trusted) {
    const prefix = process.env.EDITOR_PREFIX;
    // bin/code-server would take any node on PATH, and leave a shell between us and the server.
    const node = path.join(prefix, "bin/node");
    const common = [
      path.join(prefix, "share/code-server/out/node/entry.js"),
      ...["--user-data-dir", path.join(this.home, "data"), "--extensions-dir", path.join(this.home, "extensions")],
      ...["--disable-telemetry", "--disable-update-check"],
    ];
    const env = { ...process.env, HOME: this.home, XDG_CACHE_HOME: path.join(this.home, "cache"), EXTENSIONS_GALLERY: "{}" };
    delete env.XDG_DATA_HOME; // Recordings then go under this home too.
    execFileSync(node, [...common, "--install-extension", path.join(EXTENSION, "livetype.vsix")], { env });
    const options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-getting-started-override", "--disable-proxy"];
    this.server = spawn(node, [...common, ...options, ...(trusted ? ["--disable-workspace-trust"] : [])], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    // It has a process group of its own, which an interrupted test run would leave behind.
    for (const signal of ["SIGINT", "SIGTERM"]) {
      process.once(signal, () => this.stop().finally(() => process.exit(1)));
    }
    for await (const line of createInterface({ input: this.server.stdout })) {
      const address = line.match(/listening on (http:\S+)/)?.[1];
      if (address) {
        setImmediate(() => this.server.stdout.resume());
        return address;
      }
    }
    throw new Error("code-server did not start");
  }
}

function isNamedByProcess(folder) {
  return fs.readdirSync("/proc").some((id) => {
    try {
      return /^\d+$/.test(id) && fs.readFileSync(`/proc/${id}/cmdline`, "utf8").includes(folder);
    } catch {
      return false; // It has just ended.
    }
  });
}

function findBrowser() {
  const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const found = process.env.CHROMIUM ?? onPath.find(fs.existsSync);
  if (!found) {
    throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM.");
  }
  return found;
}
