// Make docs/screenshot.png: the sample project in real VS Code. Run by `scripts/test-editors screenshot`.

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
  await bench.start({ settings, viewport: { width: 960, height: 620 }, scale: 2 });
  await bench.open("model.py");
  await bench.command("View: Toggle Primary Side Bar Visibility");
  await bench.see(".view-line", "pooled: float32");
  await bench.see(".squiggly-error");
  await bench.page.keyboard.press("F8");
  await bench.see(".marker-widget", "cannot multiply");
  await bench.see(".statusbar-item", /livetype: 3\./);
  await bench.page.screenshot({ path: fileURLToPath(new URL("../../../docs/screenshot.png", import.meta.url)) });
} finally {
  await bench.stop();
}
