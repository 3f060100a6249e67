// Resolves a program's imports where no real `deno` does. A compiled binary takes no import map, and looks for npm
// packages only among its own. It can `require` one, so a CommonJS package is imported through a module that does that.
const { createRequire, isBuiltin, registerHooks } = require("node:module");
const { existsSync, readFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { pathToFileURL } = require("node:url");
const { folder, imports } = require("node:worker_threads").workerData;

const INLINE = "data:text/javascript,";
const packages = globalThis[Symbol.for("agentcore.packages")] = [];
const prefixes = Object.keys(imports).filter((key) => key.endsWith("/")).sort((a, b) => b.length - a.length);
let requiring = false;

function mapped(url) {
  const prefix = prefixes.find((key) => url.startsWith(key));
  return imports[url] ?? (prefix ? imports[prefix] + url.slice(prefix.length) : url);
}

/** The program's folder links to the packages that the run installed. */
function findPackage(name, parent) {
  try {
    return createRequire(parent).resolve(name);
  } catch {
    return createRequire(`${folder}/`).resolve(name);
  }
}

function isModule(path) {
  if (!path.endsWith(".js")) return path.endsWith(".mjs");
  for (let at = dirname(path); at !== "/" && !at.endsWith("/node_modules"); at = dirname(at)) {
    if (existsSync(`${at}/package.json`)) return JSON.parse(readFileSync(`${at}/package.json`)).type === "module";
  }
  return false;
}

function urlOfPackage(specifier, parent) {
  const path = findPackage(specifier.replace(/^npm:\/?((?:@[^/]+\/)?[^/@]+)(?:@[^/]*)?/, "$1"), parent);
  if (isModule(path)) return pathToFileURL(path).href;
  const exported = createRequire(path)(path);
  const names = Object.keys(Object(exported)).filter((name) => name !== "default").map((name) => JSON.stringify(name));
  const code = `const it = globalThis[Symbol.for("agentcore.packages")][${packages.push(exported) - 1}];
    export default it?.__esModule && "default" in it ? it.default : it;
    ${names.map((name, index) => `const _${index} = it[${name}]; export { _${index} as ${name} };`).join("\n")}`;
  return INLINE + encodeURIComponent(code);
}

function urlOf(specifier, parent) {
  if (/^(\.{0,2}\/|file:)/.test(specifier)) return mapped(new URL(specifier, parent).href);
  if (Object.hasOwn(imports, specifier)) return imports[specifier];
  requiring = true;
  try {
    return urlOfPackage(specifier, parent);
  } finally {
    requiring = false;
  }
}

function load(url, context, next) {
  if (!url.startsWith(INLINE)) return next(url, context);
  return { format: "module", source: decodeURIComponent(url.slice(INLINE.length)), shortCircuit: true };
}

registerHooks({
  resolve(specifier, context, next) {
    const { parentURL = "", conditions = [] } = context;
    const isImport = !requiring && !conditions.includes("require") && parentURL.startsWith("file:");
    if (!isImport || isBuiltin(specifier) || /^(?!file:|npm:)\w+:/.test(specifier)) return next(specifier, context);
    return { url: urlOf(specifier, parentURL), shortCircuit: true };
  },
  // Without this, `deno run` would first follow the static imports by itself. A compiled binary does not.
  ...!Deno.build.standalone && { load },
});
