import assert from "node:assert/strict";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dirname, "..");

const CORE = [
  "base",
  "protocol",
  "secrets",
  "config",
  "store",
  "models",
  "workspace",
  "sandbox",
  "tools",
  "run",
  "instructions",
  "context",
  "memory",
  "media",
  "created_tools",
  "small_models",
  "pipeline",
  "users",
  "lifecycle",
  "delegation",
  "agents",
  "schedule",
  "evals",
  "webhooks",
  "backup",
  "service",
];

/** Each front end, with the other front ends that it hosts. */
const FRONT_ENDS = {
  web: [],
  mcp_server: [],
  acp: [],
  telegram: [],
  tui: [],
  // The dashboard's files and /mcp are served on the API's port, behind its checks of host, origin and token.
  api: ["web", "mcp_server"],
  daemon: ["api", "telegram"],
  cli: ["acp", "daemon", "mcp_server", "tui"],
};

/** A folder may import only those before it. */
const ORDER = [...CORE, ...Object.keys(FRONT_ENDS)];

/** Libraries that stay inside these folders, so that they can be replaced. */
const LIBRARIES = {
  "@agentclientprotocol/sdk": ["acp"],
  "@anthropic-ai/sdk": ["models"],
  "@modelcontextprotocol/client": ["tools"],
  "@modelcontextprotocol/server": ["mcp_server"],
  "@xyflow/react": ["web"],
  "chrono-node": ["schedule"],
  "commander": ["cli"],
  "croner": ["schedule"],
  "grammy": ["telegram"],
  "hono": ["api"],
  "ink": ["tui"],
  "modern-tar": ["backup"],
  "node:sqlite": ["store"],
  "ollama": ["models"],
  "openai": ["models"],
  "react": ["tui", "web"],
  "yaml": ["config"],
};

const IMPORT = /^(?:import|export) (?:[^;"=(]*from )?"([^"]+)"|\bimport\("([^"]+)"/gm;
const TYPE_DECLARATION = /^(?:export )?(?:default )?(?:abstract )?(?:type|interface|class|enum) (\w+)/gm;

function* pathsIn(folder) {
  for (const { name, isDirectory } of Deno.readDirSync(join(ROOT, folder))) {
    if (isDirectory) yield* pathsIn(`${folder}/${name}`);
    else if (/\.tsx?$/.test(name)) yield `${folder}/${name}`;
  }
}

const folderOf = (path) => path.replace(/^src\//, "").split("/")[0];

const sources = ["src", "sandbox", "tui"].flatMap((folder) => [...pathsIn(folder)]).sort()
  .map((file) => ({ file, text: Deno.readTextFileSync(join(ROOT, file)) }));

/** Every import and re-export, including type-only and lazy ones. */
const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(IMPORT)].map(([, eager, lazy]) => ({ file, name: eager ?? lazy }))
);
const ownImports = imports.filter(({ name }) => /^\..*\.tsx?$/.test(name))
  .map(({ file, name }) => ({ file, target: join(dirname(file), name) }));

function assertNone(faults) {
  assert.ok(faults.length === 0, `\n${faults.join("\n")}`);
}

function assertNoImport(isWrong) {
  const wrong = ownImports.filter(({ file, target }) => isWrong(folderOf(file), folderOf(target)));
  assertNone(wrong.map(({ file, target }) => `${file} imports ${target}`));
}

/** A depth-first search. It gives one circle for each import that leads back to a file on the current path. */
function circlesIn(edges) {
  const bySource = Map.groupBy(edges, ({ file }) => file);
  const [circles, visited] = [new Set(), new Set()];
  function visit(file, path) {
    if (path.includes(file)) circles.add([...path.slice(path.indexOf(file)), file].join(" → "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const { target } of bySource.get(file) ?? []) visit(target, [...path, file]);
  }
  for (const file of bySource.keys()) visit(file, []);
  return [...circles];
}

Deno.test("every form of import is found, and so is a circle", () => {
  const text = `import "a";\nimport type {\n  B,\n} from "b";\nexport * from "c";\nconst d = await import("d");`;
  assert.deepEqual([...text.matchAll(IMPORT)].map(([, eager, lazy]) => eager ?? lazy), ["a", "b", "c", "d"]);
  assert.ok(ownImports.length > 500);
  const edges = ["ab", "bc", "cb", "ac"].map(([file, target]) => ({ file, target }));
  assert.deepEqual(circlesIn(edges), ["b → c → b"]);
});

Deno.test("every source file is in a known folder, and imports only from the folders before its own", () => {
  assertNone(sources.map(({ file }) => file).filter((file) => !ORDER.includes(folderOf(file))));
  assertNoImport((from, to) => ORDER.indexOf(to) > ORDER.indexOf(from));
});

Deno.test("no files import each other in a circle", () => {
  assertNone(circlesIn(ownImports));
});

Deno.test("a front end imports only the service, the protocol, base and the front ends that it hosts", () => {
  assertNoImport((from, to) =>
    from in FRONT_ENDS && ![from, "service", "protocol", "base", ...FRONT_ENDS[from]].includes(to)
  );
});

Deno.test("a front end does not reach through the service to its store", () => {
  const reaches = /\bservice(\(\))?\.store\b|\{[^;=()]*\bstore\b[^;=()]*\}(: Service| = [\w. ]*\bservice\b)/;
  assertNone(
    sources.filter(({ file, text }) => folderOf(file) in FRONT_ENDS && reaches.test(text)).map(({ file }) => file),
  );
});

Deno.test("no type name is declared twice", () => {
  const declared = sources.flatMap(({ file, text }) =>
    [...text.matchAll(TYPE_DECLARATION)].map(([, name]) => ({ name, file }))
  );
  const repeated = [...Map.groupBy(declared, ({ name }) => name)].filter(([, places]) => places.length > 1);
  assertNone(repeated.map(([name, places]) => `${name}: ${places.map(({ file }) => file).join(", ")}`));
});

Deno.test("each library stays in its folder", () => {
  const packageOf = (name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0];
  const strays = imports.filter(({ file, name }) => LIBRARIES[packageOf(name)]?.includes(folderOf(file)) === false);
  assertNone(strays.map(({ file, name }) => `${file} imports ${name}`));
});

Deno.test("the pipeline holds its five stages and the file that calls them", () => {
  const names = [...Deno.readDirSync(join(ROOT, "src/pipeline"))].map(({ name }) => name.replace(/\.ts$/, ""));
  assert.deepEqual(names.sort(), ["audit", "classify", "deliver", "execute", "pipeline", "plan"]);
});
