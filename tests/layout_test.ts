import assert from "node:assert/strict";
import { dirname, join, relative } from "node:path";

const ROOT = join(import.meta.dirname, "..");

/** A part may import only those before it. */
const ORDER = [
  "src/protocol",
  "src/config",
  "src/store",
  "src/models",
  "src/workspace",
  "sandbox",
  "src/tools",
  "src/memory",
  "src/pipeline",
  "src/agents",
  "src/schedule",
  "src/service",
  "src/web",
  "src/daemon",
  "tui",
  "src/cli",
];

/** Libraries that stay inside one part, so that they can be swapped. */
const HOMES = {
  "commander": "src/cli",
  "node:sqlite": "src/store",
  "yaml": "src/config",
  "@anthropic-ai/sdk": "src/models",
  "ollama": "src/models",
  "openai": "src/models",
  "ink": "tui",
};

function* sources(folder) {
  for (const { name, isDirectory } of Deno.readDirSync(join(ROOT, folder))) {
    if (isDirectory) yield* sources(`${folder}/${name}`);
    else if (/\.tsx?$/.test(name)) yield `${folder}/${name}`;
  }
}

const partOf = (path) => ORDER.find((part) => path.startsWith(`${part}/`));

const imports = ["src", "sandbox", "tui"].flatMap((folder) => [...sources(folder)]).flatMap((file) =>
  [...Deno.readTextFileSync(join(ROOT, file)).matchAll(/(?:^import |^\} from |^\S.* from |\bimport\()"([^"]+)"/gm)]
    .map(([, name]) => ({
      file,
      name,
      target: name.startsWith(".") && relative(ROOT, join(ROOT, dirname(file), name)),
    }))
);

Deno.test("every source file is in a known part, and imports point one way", () => {
  assert.ok(imports.length > 500, "the imports were not found");
  assert.deepEqual(imports.filter(({ file }) => !partOf(file)), []);
  const rank = (path) => ORDER.indexOf(partOf(path));
  assert.deepEqual(imports.filter(({ file, target }) => target && rank(target) > rank(file)), []);
});

Deno.test("the TUI knows only the protocol and the service", () => {
  const known = ["tui", "src/protocol", "src/service"];
  assert.deepEqual(
    imports.filter(({ file, target }) => partOf(file) === "tui" && target && !known.includes(partOf(target))),
    [],
  );
});

Deno.test("each swappable library stays in its part", () => {
  const homeOf = (name) => HOMES[name] ?? HOMES[name.split("/")[0]];
  assert.deepEqual(imports.filter(({ file, name }) => homeOf(name) && homeOf(name) !== partOf(file)), []);
});
