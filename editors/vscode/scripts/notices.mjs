// The licences of all that the .vsix bundles. A package that comes without one fails the build.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const NOTICE = /^(licen[cs]e|copying|notice|authors|third-?party-?notices)/i;
const read = (path) => readFileSync(path, "utf8").trim();

function section(title, folder, { recursive }) {
  const files = readdirSync(folder, { recursive })
    .map((name) => join(folder, name))
    .filter((path) => NOTICE.test(basename(path)) && statSync(path).isFile());
  if (files.length === 0) {
    throw new Error(`${title} is bundled, but has no licence file in ${folder}`);
  }
  return { title, text: files.sort().map(read).join("\n\n") };
}

/** Where Node would find the package `name` from `folder`. */
function locate(name, folder) {
  const found = join(folder, "node_modules", name);
  return existsSync(found) || folder === "." ? found : locate(name, dirname(folder));
}

function npmPackages(inputs) {
  const owners = inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  const folders = new Set(owners.map((folder) => join(folder)));
  const sections = [];
  // A package may come with its dependencies built in, where esbuild does not see them.
  for (const folder of folders) {
    const { name, version, dependencies = {} } = JSON.parse(read(join(folder, "package.json")));
    Object.keys(dependencies).forEach((each) => folders.add(locate(each, folder)));
    sections.push(section(`${name} ${version}`, folder, { recursive: false }));
  }
  return sections;
}

function pythonPackages(folder) {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".dist-info") && !name.startsWith("livetype-"))
    .map((name) => section(basename(name, ".dist-info").replace("-", " "), join(folder, name), { recursive: true }));
}

/** `inputs` are the files that esbuild read, and `folder` holds the Python packages. */
export function notices(inputs, folder) {
  // typeshed-client carries typeshed's stubs, but not its licence.
  const typeshed = { title: "typeshed", text: read("licenses/typeshed.txt") };
  const rule = "=".repeat(79);
  return [...npmPackages(inputs), ...pythonPackages(folder), typeshed]
    .map(({ title, text }) => `${rule}\n${title}\n${rule}\n\n${text}\n`)
    .join("\n");
}
