// The packaged extension in real VS Code. Each suite's tests run in order, in one window.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Workbench } from "./workbench.mjs";

const STATUS = ".statusbar-item[id='livetype.livetype.livetype']";
const SUGGESTION = ".suggest-widget.visible .monaco-list-row .label-name";

/** A window for the suite. Leaves a picture of each test's end in test-results/. */
function window(optionsFor = () => ({})) {
  const bench = new Workbench();
  before(() => bench.start(optionsFor(bench)));
  afterEach((done) => bench.page?.screenshot({ path: `test-results/${done.name.replace(/\W+/g, "-")}.png` }));
  after(async () => {
    const log = bench.log("livetype.log");
    await bench.stop();
    fs.appendFileSync("test-results/livetype.log", log);
    assert.doesNotMatch(log, /Traceback/);
  });
  return bench;
}

function makeEnvironment(folder) {
  execFileSync("python3", ["-m", "venv", "--without-pip", folder]);
}

function notebook(...cells) {
  const code = (source) => ({ cell_type: "code", source, metadata: {}, outputs: [], execution_count: null });
  const metadata = { language_info: { name: "python" } };
  return JSON.stringify({ nbformat: 4, nbformat_minor: 2, metadata, cells: cells.map(code) });
}

describe("a trusted workspace", () => {
  const bench = window(() => ({ settings: { "livetype.interpreter": process.env.VIRTUAL_ENV } }));
  const errors = (count) => bench.see("[id='status.problems']", new RegExp(`^\\s*${count}\\s`));

  test("an inlay hint gives a shape", async () => {
    await bench.open("model.py");
    await bench.see(".view-line", "pooled: float32[4, 16, 7, 7] =");
    await bench.see(STATUS, /livetype: 3\.\d+/);
  });

  test("hover gives the class and the shape", async () => {
    await bench.hover(19, 2);
    await bench.see(".monaco-hover:visible", "logits: torch.Tensor # float32[4, 10]");
  });

  test("a shape error is underlined", async () => {
    await bench.see(".squiggly-error");
    await bench.hover(21, 17);
    await bench.see(".monaco-hover:visible", "cannot multiply float32[4, 10] by float32[12, 3]");
  });

  test("suggestions list a tensor's methods", async () => {
    await bench.page.keyboard.press("Control+End");
    await bench.page.keyboard.type("labels.unsq");
    await bench.see(SUGGESTION, /^unsqueeze$/);
  });

  test("signature help follows", async () => {
    await bench.page.keyboard.press("Enter");
    await bench.page.keyboard.type("(");
    await bench.see(".parameter-hints-widget.visible .parameter.active", "dim");
  });

  test("typing shows no error until it pauses", async () => {
    await bench.page.keyboard.press("Escape");
    await bench.command("File: Revert File");
    await bench.command("View: Close All Editors");
    await bench.create("typed.py", "");
    await bench.page.evaluate(() => {
      const count = () => (window.flashes += document.querySelectorAll(".squiggly-error").length);
      new MutationObserver(count).observe(document.body, { childList: true, subtree: true });
    });
    // A busy machine may stall for as long as a pause, so one clean round is enough.
    await bench.until("typing without an error", async () => {
      await errors(0);
      await bench.page.evaluate(() => (window.flashes = 0));
      for (const line of ["import math", "math.sqrt(2)"]) {
        await bench.page.keyboard.type(line, { delay: 80 });
        // Enter would accept a suggestion, and a list may come late on a busy machine.
        await bench.page.keyboard.press("Escape");
        await bench.page.keyboard.insertText("\n");
      }
      return (await bench.page.evaluate(() => window.flashes)) === 0;
    });
    await bench.page.keyboard.type("\nimpo ");
    await errors(1);
  });

  test("Enter accepts no import that was not picked", async () => {
    await bench.until("an import to offer", async () => {
      await bench.page.keyboard.type("\nresetw", { delay: 100 });
      await bench.page.waitForTimeout(2500);
      return (await bench.page.locator(SUGGESTION, { hasText: "resetwarnings" }).count()) > 0;
    });
    await bench.see(".suggest-widget.visible .monaco-list-row.focused .label-name", /^resetw$/);
    await bench.page.keyboard.press("Escape");
    await bench.command("File: Revert File");
  });

  test("names are coloured by meaning, faded and struck through", async () => {
    const code = [
      "import os",
      "from datetime import datetime",
      "from decimal import Decimal, getcontext",
      "class Item:",
      "    def cost(self, count):",
      "        return Decimal, getcontext, count, datetime.utcnow()",
    ];
    await bench.create("items.py", `${code.join("\n")}\n`);
    // The grammar gives all three of these one colour.
    const colour = (word) =>
      bench.page
        .locator(".view-line", { hasText: "return" })
        .locator("span > span", { hasText: word })
        .evaluate((span) => getComputedStyle(span).color);
    const words = ["Decimal", "getcontext", "count"];
    await bench.until("three colours", async () => new Set(await Promise.all(words.map(colour))).size === 3);
    await bench.see(".squiggly-inline-unnecessary", "os");
    await bench.see(".squiggly-inline-deprecated", "utcnow");
  });

  test("a rename reaches closed files and notebooks", async () => {
    const use = "from items import Item\nItem().cost(1)\n";
    const patched = 'from unittest import mock\nmock.patch("items.Item.cost")\n';
    bench.write("cart.py", use + patched);
    bench.write("prices.ipynb", notebook(use));
    await bench.goTo(5, 10);
    await bench.page.keyboard.press("F2");
    await bench.page.locator(".rename-box input:visible").fill("price");
    await bench.page.keyboard.press("Enter");
    await bench.see(".view-line", "def price");
    await bench.command("File: Save All Files");
    const renamed = use.replace("cost", "price");
    await bench.until("the closed file", () => bench.read("cart.py") === renamed + patched.replace("cost", "price"));
    await bench.until("the notebook", () => bench.read("prices.ipynb") === notebook(renamed));
  });

  test("imports follow a file that is renamed", async () => {
    // Rows that come late would move under the click.
    for (const name of ["cart.py", "prices.ipynb"]) {
      await bench.see(".explorer-folders-view .monaco-list-row", name);
    }
    await (await bench.see(".explorer-folders-view .monaco-list-row", "items.py")).click();
    await bench.page.keyboard.press("F2");
    await bench.page.locator(".explorer-folders-view input").fill("goods.py");
    await bench.page.keyboard.press("Enter");
    await (await bench.see(".monaco-dialog-box .monaco-button", /^OK$/)).click();
    await bench.see(".tab", "goods.py");
    await bench.command("File: Save All Files");
    await bench.until("the import", () => bench.read("cart.py").startsWith("from goods import Item"));
  });

  test("an override is completed with its body", async () => {
    bench.write("base.py", "class Item:\n    def price(self, count): ...\n");
    await bench.create("special.py", "from base import Item\nclass Special(Item):\n    rate = 2\n    def ");
    await bench.page.keyboard.press("Control+End");
    await bench.page.keyboard.type("pri", { delay: 100 });
    await bench.see(SUGGESTION, /^price$/);
    await bench.page.keyboard.press("Enter");
    await bench.command("File: Save All Files");
    const method = "    def price(self, count):\n        return super().price(count)";
    await bench.until("the method", () => bench.read("special.py").endsWith(method));
    await bench.command("View: Close All Editors");
    await bench.open("model.py");
  });

  test("a model's shapes are shown beside it, and a row leads to its line", async () => {
    await bench.command("livetype: Show Model Shapes");
    const panel = bench.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await panel.locator("tr", { hasText: /head.*float32\[4, 784\].*float32\[4, 10\].*7,850/ }).click();
    await bench.see("[id='status.editor.selection']", "Ln 15,");
    await panel.locator("input").fill("model(torch.ones(1, 3, 64, 64))");
    await panel.locator("input").press("Enter");
    await panel.locator(".clash", { hasText: "head takes 784 features" }).waitFor();
    await bench.command("View: Close All Editor Groups");
    await bench.open("model.py");
  });

  test("restarting and clearing the cache bring the same answers", async () => {
    await bench.command("File: Revert File");
    await bench.command("livetype: Restart");
    await bench.until("a restart", () => bench.log("livetype.log").split("Running livetype on").length === 3);
    await bench.see(STATUS, /livetype: 3\.\d+/);
    await bench.command("livetype: Clear Cache");
    await bench.see(".notification-list-item", "cache is cleared");
    await bench.see(STATUS, "loading torch");
    await errors(1);
    await bench.command("View: Close All Editors");
    await errors(0);
  });

  test("a recorded run gives a hint, until recordings are cleared", async () => {
    const code = 'import os\nimport numpy as np\n\nstored = eval(os.getenv("ABSENT", "np.zeros((3, 5))"))\n';
    fs.writeFileSync(path.join(bench.project, "stored.py"), code);
    await bench.open("stored.py");
    await bench.see(STATUS, /livetype: 3\.\d+/);
    await bench.command("livetype: Run and Record This File");
    await bench.see(".view-line", "stored: float64[3, 5] =");
    await bench.command("livetype: Clear Recordings");
    await bench.see(".notification-list-item", "Cleared 1 recording.");
    await bench.see(".view-line", "stored = eval");
    await bench.command("Terminal: Kill All Terminals");
    await bench.command("View: Close All Editors");
  });

  test("names flow into a later notebook cell", async () => {
    const cells = ["%matplotlib inline\nimport numpy as np", "grid = np.zeros((4, 10))\n!ls", "print(later)"];
    fs.writeFileSync(path.join(bench.project, "study.ipynb"), notebook(...cells));
    await bench.open("study.ipynb");
    await bench.see(".notebookOverlay .view-line", "grid: float64[4, 10] =");
    await errors(1);
    await (await bench.see(".notebookOverlay .code-cell-row .view-line", "!ls")).click();
    await bench.page.keyboard.press("End");
    await bench.page.keyboard.type("\nlater = 1\n");
    await errors(0);
    await (await bench.see(".notebookOverlay .code-cell-row .view-line", "print")).click();
    await bench.page.keyboard.press("End");
    await bench.page.keyboard.type("\ngrid.resh");
    await bench.see(SUGGESTION, /^reshape$/);
  });

  test("the picker changes the interpreter", async () => {
    await bench.page.keyboard.press("Escape");
    await bench.command("File: Revert File");
    await bench.command("View: Close All Editors");
    makeEnvironment(path.join(bench.project, "venv"));
    await bench.open("wide.py");
    await (await bench.see(STATUS, "livetype")).click();
    await bench.pick("Choose Interpreter");
    await bench.pick("project/venv/bin");
    await bench.see(STATUS, "(venv)");
    await bench.command("View: Focus Problems");
    await bench.see(".markers-panel .monaco-list-row", "missing-import");
  });

  test("a wrong interpreter is explained, and the message goes once it is right", async () => {
    bench.write(".vscode/settings.json", JSON.stringify({ "livetype.interpreter": "/no/such/python" }));
    const message = await bench.see(".notification-list-item", "does not exist");
    await bench.page.screenshot({ path: "test-results/wrong-interpreter.png" });
    await message.locator(".monaco-button", { hasText: "Choose Interpreter" }).click();
    await bench.pick("Find one automatically");
    // Were the setting only removed, the user's own would show through.
    await bench.until("an empty setting", () => /"livetype.interpreter":\s*""/.test(bench.read(".vscode/settings.json")));
    await bench.see(STATUS, /livetype: 3\.\d+/);

    bench.write(".vscode/settings.json", JSON.stringify({ "livetype.interpreter": "gone/python" }));
    await bench.see(".notification-list-item", "gone/python");
    makeEnvironment(path.join(bench.home, "elsewhere"));
    bench.write(".vscode/settings.json", JSON.stringify({ "livetype.interpreter": "../elsewhere" }));
    await message.waitFor({ state: "detached" });
    await bench.command("livetype: Choose Interpreter");
    await bench.see(".quick-input-widget:visible .monaco-list-row", "elsewhere (in use)");
  });
});

describe("refactoring, with nothing saved by hand", () => {
  const bench = window(() => ({ settings: { "livetype.interpreter": process.env.VIRTUAL_ENV } }));
  const ROW = ".explorer-folders-view .monaco-list-row";
  const PREVIEW = ".bulk-edit-panel .monaco-list-row";
  const button = async (label) => (await bench.see(".monaco-dialog-box .monaco-button", label)).click();

  async function move(from, to) {
    // The box closes if the explorer refreshes meanwhile.
    await bench.until("the new name", async () => {
      const [box, briefly] = [bench.page.locator(".explorer-folders-view input"), { timeout: 5000 }];
      await (await bench.see(ROW, from)).click();
      await bench.page.keyboard.press("F2");
      try {
        await box.fill(to, briefly);
        await box.press("Enter", briefly);
        return true;
      } catch {
        return false;
      }
    });
  }

  async function nothingIsUnsaved() {
    const badge = bench.page.locator(".activitybar [aria-label*='unsaved file']");
    await bench.until("no unsaved file", async () => (await badge.count()) === 0);
  }

  test("a closed notebook's import reaches the disk after a move, and after its undoing", async () => {
    bench.write("kit/inside.ipynb", notebook("from kit.saw import TEETH"));
    bench.write("kit/saw.py", "TEETH = 1\n");
    bench.write("tools.py", "ONE = 1\n");
    bench.write("work.ipynb", notebook("from tools import ONE"));
    await bench.see(ROW, "work.ipynb");
    await bench.open("tools.py");
    await bench.see(STATUS, /livetype: 3\.\d+/);
    await move("tools.py", "aids.py");
    await button(/^OK$/);
    await bench.until("the notebook", () => bench.read("work.ipynb") === notebook("from aids import ONE"));
    await nothingIsUnsaved();
    await (await bench.see(ROW, "aids.py")).click();
    await bench.page.keyboard.press("Control+Z");
    await bench.until("the old import", () => bench.read("work.ipynb") === notebook("from tools import ONE"));
    await nothingIsUnsaved();
  });

  test("so does that of a notebook in the folder that moves", async () => {
    await move("kit", "box");
    await button(/^OK$/);
    await bench.until("the folder", () => fs.existsSync(path.join(bench.project, "box")));
    await bench.until("the notebook", () => bench.read("box/inside.ipynb") === notebook("from box.saw import TEETH"));
    await nothingIsUnsaved();
    assert.ok(!fs.existsSync(path.join(bench.project, "kit")));
  });

  test("a rename's preview says which places it leaves, and why", async () => {
    const classes = "class Item:\n    def cost(self): ...\nclass Fee:\n    def cost(self): ...\n";
    const loose = "def total(things):\n    return things[0].cost()\n";
    bench.write("loose.py", loose);
    bench.write("prices.ipynb", notebook("from items import Item\nItem().cost()"));
    await bench.create("items.py", classes);
    await bench.goTo(2, 10);
    await bench.page.keyboard.press("F2");
    await bench.page.locator(".rename-box input:visible").fill("price");
    await bench.page.keyboard.press("Enter");
    await bench.see(PREVIEW, "loose.py");
    const notice = await bench.see(".notification-list-item", "1 row of the preview is unticked");
    assert.match(await notice.innerText(), /annotation for 'things\[0\]'/);
    await notice.locator(".monaco-button", { hasText: "Group Rows by Reason" }).click();
    await bench.see(PREVIEW, /left as it is unless you confirm it.*loose\.py:2/);
    await bench.page.screenshot({ path: "test-results/preview.png" });
    await (await bench.see(".bulk-edit-panel .monaco-button", "Apply")).click();
    await bench.until("the notebook", () => bench.read("prices.ipynb").includes("Item().price()"));
    assert.equal(bench.read("loose.py"), loose);
  });

  test("a move leaves a file's name in a string, and says what it cannot mend", async () => {
    bench.write("config.py", "import json\n");
    bench.write("reader.ipynb", notebook("import config\nopen('config.json')"));
    await bench.see(ROW, "reader.ipynb");
    await move("config.py", "settings.py");
    await button("Show Preview");
    await bench.see(".notification-list-item", "'config.json' at reader.ipynb");
    await (await bench.see(".bulk-edit-panel .monaco-button", "Apply")).click();
    const expected = notebook("import settings\nopen('config.json')");
    await bench.until("the notebook", () => bench.read("reader.ipynb") === expected);
    await move("settings.py", "my-settings.py");
    await bench.see(".notification-list-item", "no import can spell");
  });
});

describe("beside the Python Environments extension", () => {
  const bench = window(() => ({ extensions: [fileURLToPath(new URL("environments-extension", import.meta.url))] }));

  test("its environment is followed, and the log says so", async () => {
    makeEnvironment(path.join(bench.home, "managed"));
    await bench.open("wide.py");
    await bench.see(".view-line", "grid: float32[4, 10] =");
    await bench.command("livetype: Choose Interpreter");
    await bench.see(STATUS, "(managed)");
    await bench.command("livetype: Show Log");
    await bench.see(".part.panel .view-lines", /Environments\sextension\schooses/);
  });
});

describe("an untrusted workspace, beside the Python extension", () => {
  const python = fileURLToPath(new URL("python-extension", import.meta.url));
  const bench = window(({ home }) => ({
    trusted: false,
    extensions: [python],
    settings: { "livetype.serverPython": path.join(home, "later/bin/python") },
  }));

  test("without a Python it says what to do", async () => {
    await bench.open("wide.py");
    await bench.see(".notification-list-item", "needs Python 3.11 or newer");
  });

  test("only stubs answer", async () => {
    makeEnvironment(path.join(bench.home, "later"));
    await (await bench.see(".notification-list-item .monaco-button", "Try Again")).click();
    await bench.see(STATUS, "restricted");
    await bench.hover(3, 2);
    const hover = await bench.see(".monaco-hover:visible", "ndarray");
    assert.doesNotMatch(await hover.innerText(), /\[4,\s10\]/);
  });

  test("trust brings the shapes", async () => {
    await bench.command("Workspaces: Manage Workspace Trust");
    await (await bench.see(".workspace-trust-editor .monaco-button", /^Trust$/)).click();
    await bench.page.keyboard.press("Escape");
    await bench.see(".view-line", "grid: float32[4, 10] =");
  });

  test("the Python extension's interpreter is followed", async () => {
    makeEnvironment(path.join(bench.home, "followed"));
    await bench.command("livetype: Choose Interpreter");
    await bench.see(STATUS, "(followed)");
  });
});
