import { join } from "node:path";
import { openSnapshots } from "../../src/workspace/snapshots.ts";
import { tempFolder } from "../support/temp.ts";

export const DEFAULTS = { enabled: true, keep_days: 30, exclude: [] };
export const KB = 1 / 1024;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Long enough for the stat cache to trust what was just written. */
export const settle = () => sleep(2100);

/** A workspace with snapshots. `span(work)` does the work as a run would. */
export function workbench(files = {}, settings = {}) {
  const root = tempFolder(files);
  const home = tempFolder();
  const open = (more = {}) =>
    openSnapshots({ root: root.path, home: home.path, settings: { ...DEFAULTS, ...settings, ...more } });
  const snapshots = open();
  const bench = {
    root,
    home,
    open,
    snapshots,
    remove: (name) => Deno.removeSync(root.join(name), { recursive: true }),
    changes: async (spans) => (await snapshots.changes(spans)).map(({ change, path }) => `${change} ${path}`),
    objects: () => Object.keys(picture(home.join("snapshots/objects"))).filter((path) => path.includes("/")),
    /** Whether any file of the store holds this text. */
    stores: (text) => bench.objects().some((name) => home.read(`snapshots/objects/${name}`).includes(text)),
    /** Overwrites the text wherever the store holds it. */
    spoil(text) {
      for (const name of bench.objects()) {
        const path = home.join("snapshots/objects", name);
        const bytes = Buffer.from(Deno.readFileSync(path));
        if (bytes.includes(text)) Deno.writeFileSync(path, bytes.fill(0, bytes.indexOf(text), bytes.indexOf(text) + 1));
      }
    },
    async span(work) {
      const before = (await snapshots.take()).id;
      await work();
      return { before, after: (await snapshots.take()).id };
    },
    [Symbol.dispose]() {
      snapshots.rest();
      unlock(root.path);
      root[Symbol.dispose]();
      home[Symbol.dispose]();
    },
  };
  return bench;
}

/** Every path with its mode and bytes, read without the code under test. */
export function picture(root, path = ".", seen = Object.create(null)) {
  const absolute = join(root, path);
  const info = Deno.lstatSync(absolute);
  const mode = info.mode.toString(8);
  if (info.isSymlink) seen[path] = `-> ${Deno.readLinkSync(absolute)}`;
  else seen[path] = info.isFile ? `${mode} ${Deno.readFileSync(absolute).toBase64()}` : mode;
  if (info.isDirectory) { for (const { name } of Deno.readDirSync(absolute)) picture(root, join(path, name), seen); }
  return seen;
}

function unlock(folder) {
  Deno.chmodSync(folder, 0o700);
  for (const { name, isDirectory } of Deno.readDirSync(folder)) if (isDirectory) unlock(join(folder, name));
}

export function shell(cwd, script) {
  const env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const { success, stdout, stderr } = new Deno.Command("sh", { args: ["-ec", script], cwd, env }).outputSync();
  if (!success) throw new Error(`${script}: ${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout);
}
