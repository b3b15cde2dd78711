// Make docs/screenshot.png: a model that nothing calls, in real VS Code. Run by `scripts/test-editors screenshot`.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Workbench } from "../test/workbench.mjs";

const settings = {
  "breadcrumbs.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.lightbulb.enabled": "off",
  "editor.occurrencesHighlight": "off",
  "editor.stickyScroll.enabled": false,
  "workbench.activityBar.location": "hidden",
  "workbench.colorTheme": "Default Dark Modern",
};
const bench = new Workbench();
try {
  await bench.start({ settings, viewport: { width: 1040, height: 580 }, scale: 2 });
  await bench.create("attention.py", readFileSync(new URL("../../../examples/attention.py", import.meta.url), "utf8"));
  await bench.command("View: Toggle Primary Side Bar Visibility");
  await bench.see(".view-line", "mixed: float32");
  await bench.see(".squiggly-error");
  await bench.page.keyboard.press("F8");
  await bench.see(".marker-widget", "out takes");
  await bench.see(".statusbar-item", /livetype: 3\./);
  await bench.page.screenshot({ path: fileURLToPath(new URL("../../../docs/screenshot.png", import.meta.url)) });
} finally {
  await bench.stop();
}
