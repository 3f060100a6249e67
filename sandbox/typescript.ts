import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import entry from "./guest/entry.js" with { type: "text" };
import proxiedFetch from "./guest/proxied_fetch.js" with { type: "text" };
import { entriesOf, entryAt } from "./paths.ts";
import { OWN_PROGRAM, WORKER_ARGUMENT } from "./worker_argument.ts";

/** In the form of Deno's configuration file. Its flags cannot name a path that has a comma. */
export interface Permissions {
  read: { allow: string[]; deny?: string[] };
  write: { allow: string[]; deny?: string[] };
  net: boolean | string[];
}

const SYSTEM_FACTS = ["cpus", "gid", "homedir", "loadavg", "osRelease", "osUptime", "systemMemoryInfo", "uid"];

/** Puts what starts `folder`/code/__main__.ts beside it, and returns the command line. */
export function prepareTypescript(folder: string, packages: string, deno: string | undefined): string[] {
  Deno.writeTextFileSync(join(folder, "entry.js"), entry);
  Deno.writeTextFileSync(join(folder, "proxied_fetch.js"), proxiedFetch);
  const installed = entryAt(join(packages, "package.json")) !== undefined;
  if (installed) {
    Deno.copyFileSync(join(packages, "package.json"), join(folder, "package.json"));
    Deno.symlinkSync(join(packages, "node_modules"), join(folder, "node_modules"));
  }
  if (!deno) return [OWN_PROGRAM, WORKER_ARGUMENT, folder];
  // Left to itself, Deno would fetch an npm: import whatever the permissions say.
  const npm = installed ? "--node-modules-dir=manual" : "--no-npm";
  const flags = ["--quiet", "--no-prompt", "--no-lock", "--no-remote", npm, "--permission-set"];
  return [deno, "run", ...flags, `--config=${join(folder, "deno.json")}`, join(folder, "entry.js")];
}

/**
 * Code may start no program and load no native library. A relative import means its own files, else the workspace.
 * Code from anywhere can import the program's `NAME.ts` as `NAME`, as it could in Python.
 */
export function writeDenoConfig(folder: string, workspace: string, permissions: Permissions): void {
  const code = join(folder, "code");
  const url = (path: string): string => pathToFileURL(path).href;
  const own = entriesOf(code).map(({ name, isDirectory }) => url(join(code, name, isDirectory ? "/" : "")));
  const named = own.flatMap((file) => file.endsWith(".ts") ? [[basename(file, ".ts"), file]] : []);
  const config = {
    imports: Object.fromEntries([
      [url(`${code}/`), url(`${workspace}/`)],
      ...own.map((file) => [file, file]),
      ...named,
    ]),
    permissions: { default: { ...permissions, env: true, sys: SYSTEM_FACTS } },
  };
  Deno.writeTextFileSync(join(folder, "deno.json"), JSON.stringify(config));
}
