/**
 * Regroups what `deno bundle` made, so that it starts quickly. As it comes, Deno reads every chunk before it runs any,
 * loads a hundred small ones for a run, and compiles several of Node's modules that the run never calls.
 */
import { join } from "node:path";
import { type OutputChunk, type Plugin, rolldown } from "rolldown";

/** Each costs 5 to 25 ms to load, and is imported by something that every command loads. */
const SLOW_BUILT_INS = [
  "node:child_process",
  "node:crypto",
  "node:dns/promises",
  "node:fs",
  "node:module",
  "node:net",
  "node:os",
  "node:process",
  "node:url",
  "node:util",
];

/**
 * These are bundled here, each from the given place in its package. Without `--minify`, `deno bundle` would take React's
 * slow development builds. Of yaml it would take the build for Node, which loads node:process.
 */
export const OWN_BUILDS = { "react": "", "react-reconciler": "", "scheduler": "", "yaml": "browser/index.js" };

const DEFERRED = "\0deferred:";

/**
 * `start.js` runs the product. So does `main.js`, which also names every chunk, for `deno compile` to find. `from` must
 * be a real path, as those are that the bundler gives. `assets` takes the place of the module that builds the dashboard.
 */
export async function regroup(from: string, to: string, assets: string): Promise<void> {
  const entry = join(from, "main.js");
  const ofARun = withImports([entry, ...chunksNamed(from, "run")]);

  await using build = await rolldown({
    input: { start: entry },
    platform: "neutral",
    external: (id) => id.startsWith("node:") && !SLOW_BUILT_INS.includes(id),
    resolve: { alias: await locate(OWN_BUILDS), mainFields: ["main"] },
    transform: { define: { "process.env.NODE_ENV": '"production"' } },
    plugins: [deferBuiltIns(ofARun)],
    preserveEntrySignatures: false,
  });
  // All other chunks stay as they are.
  const groups = [{ name: "base", test: (id: string) => id !== entry && ofARun.has(id) }];
  // Names and spaces are minified, but not the syntax. Text that is all ASCII takes V8 half the memory.
  const { output } = await build.generate({
    minify: { compress: false, codegen: { asciiOnly: true } },
    codeSplitting: { groups },
  });
  const chunks = output.filter((file): file is OutputChunk => file.type === "chunk");

  const [builder, another] = chunks.filter(({ fileName }) => fileName.startsWith("assets-"));
  if (!builder || another) throw new Error("src/web/assets.ts must be the only lazily imported module of that name.");

  await Deno.mkdir(to, { recursive: true });
  const loader = await Deno.readTextFile(join(import.meta.dirname!, "chunk_loader.js"));
  const copy = Object.fromEntries(chunks.map((chunk) => {
    if (chunk === builder) return [chunk.fileName, { code: assets, imports: [] }];
    const code = (chunk.isEntry ? `{${loader}}\n` : "") + withHiddenImports(chunk);
    return [chunk.fileName, { code, imports: chunk.imports.filter((name) => !name.startsWith("node:")) }];
  }));
  for (const [name, { code }] of Object.entries(copy)) await Deno.writeTextFile(join(to, name), code);
  await Deno.writeTextFile(join(to, "chunks.json"), JSON.stringify(copy));

  const lazily = chunks.map(({ fileName }) => `  () => import("./${fileName}"),\n`).join("");
  await Deno.writeTextFile(join(to, "main.js"), `import "./start.js";\n\nexport const chunks = [\n${lazily}];\n`);
}

/** Where Deno's cache holds that place of each npm package. */
async function locate(places: Record<string, string>): Promise<Record<string, string>> {
  const args = ["info", "--json", "main.ts"];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, stderr: "inherit" }).output();
  const { npmPackages } = JSON.parse(new TextDecoder().decode(stdout));
  const packages = Object.values<{ name: string; localPath: string }>(npmPackages);
  return Object.fromEntries(
    packages.filter(({ name }) => name in places).map(({ name, localPath }) => [name, join(localPath, places[name]!)]),
  );
}

/** The chunk of a lazily imported module bears the name of its file. */
function chunksNamed(folder: string, name: string): string[] {
  const files = [...Deno.readDirSync(folder)].filter((file) => file.name.startsWith(`${name}-`));
  if (files.length === 0) throw new Error(`No module named ${name} is imported lazily.`);
  return files.map((file) => join(folder, file.name));
}

/** The files, and all that they import eagerly. */
function withImports(files: string[]): Set<string> {
  const found = new Set(files);
  for (const file of found) {
    const imports = Deno.readTextFileSync(file).matchAll(/(?:from|import) ?"\.\/(chunk-\w+\.js)"/g);
    for (const [, name = ""] of imports) found.add(join(file, "..", name));
  }
  return found;
}

/** Deno looks ahead only through imports whose argument is a literal. So chunk_loader.js does the importing. */
function withHiddenImports({ code, dynamicImports }: OutputChunk): string {
  return code.replace(
    /import\(["`]\.\/([\w.-]+)["`]\)/g,
    (call, name) => dynamicImports.includes(name) ? `globalThis[Symbol.for("agentcore.import")]("${name}")` : call,
  );
}

/** Gives the `importers` stand-ins for the slow modules, which load the real one when it is first used. */
function deferBuiltIns(importers: Set<string>): Plugin {
  return {
    name: "defer-built-ins",
    resolveId(id, importer = "", { kind }): string | false | undefined {
      if (SLOW_BUILT_INS.includes(id)) return kind === "import-statement" && importers.has(importer) && DEFERRED + id;
    },
    load: (id) => id.startsWith(DEFERRED) ? standIn(id.slice(DEFERRED.length)) : undefined,
  };
}

/** It has no classes or constants, so importing one of those by name fails the build. */
function standIn(id: string): string {
  const real = `process.getBuiltinModule("${id}")`;
  // The bundle makes its `require` at the start, and asks it for hardly anything but built-in modules.
  if (id === "node:module") {
    return `export const createRequire = (url) => (id) => process.getBuiltinModule(id) ?? ${real}.createRequire(url)(id);`;
  }
  const functions = Object.entries(process.getBuiltinModule(id)!)
    .filter(([name, value]) => typeof value === "function" && /^[a-z]/.test(name))
    .map(([name]) => `export const ${name} = (...args) => ${real}.${name}(...args);`);
  return [`export default new Proxy({}, { get: (_, name) => ${real}[name] });`, ...functions].join("\n");
}
