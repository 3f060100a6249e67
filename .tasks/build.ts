/** `deno task build [FOLDER]`: bundles the product into dist/, beside a launcher that works from any folder. */
import { join } from "node:path";
import { loadAssets } from "../src/web/assets.ts";
import { OWN_BUILDS, regroup } from "./regroup.ts";

const out = Deno.args[0] ?? "dist";
const earlier = await Array.fromAsync(Deno.readDir(out), ({ name }) => name).catch((): string[] => []);
if (out !== "dist" && earlier.length > 0 && !earlier.includes("start.js")) {
  throw new Error(`${out} holds something other than an earlier build, and would be replaced. Name another folder.`);
}
await Deno.remove(out, { recursive: true }).catch(() => {});

// One bundler runs at a time. On an empty cache each would fetch esbuild, and delete what the other is copying.
const assets = await loadAssets();
const bundled = await Deno.realPath(await Deno.makeTempDir());

// The bundle is split, so that a command loads only its own code. `--minify` is left out because it inlines a `using`
// variable that is read only once, and so never disposes of it. `regroup` shortens names and removes spaces instead.
const externals = Object.keys(OWN_BUILDS).flatMap((name) => [`--external=${name}`, `--external=${name}/*`]);
const args = ["bundle", "--quiet", "--code-splitting", ...externals, "--outdir", bundled, "main.ts"];
const { code } = await new Deno.Command(Deno.execPath(), { args, stdout: "inherit", stderr: "inherit" }).output();
// The dashboard's files go in afterwards, since the bundler would rewrite parts of a script that it was given as text.
if (code === 0) await regroup(bundled, out, `export const loadAssets = async () => (${JSON.stringify(assets)});\n`);
await Deno.remove(bundled, { recursive: true });
if (code !== 0) Deno.exit(code);

await Deno.copyFile(join(import.meta.dirname!, "launcher.sh"), join(out, "agentcore"));
// npm packs no links, so a package holds no path of the machine that built it.
await Deno.symlink(Deno.execPath(), join(out, "deno"));
