/**
 * Builds the page from its source. `deno task build` replaces this module with one that returns the finished files,
 * so the product neither looks for the source nor runs a bundler.
 */
import { join } from "node:path";

/** The text of each file, by name. */
export async function loadAssets(): Promise<Record<string, string>> {
  const source = join(import.meta.dirname!, "page");
  const out = await Deno.makeTempDir({ prefix: "agentcore-page-" });
  try {
    const args = ["bundle", "--quiet", "--platform", "browser", "--minify", "--outdir", out, "main.tsx"];
    const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: source }).output();
    if (!success) throw new Error(`Cannot build the dashboard: ${new TextDecoder().decode(stderr)}`);
    const read = (folder: string, name: string): Promise<string> => Deno.readTextFile(join(folder, name));
    return {
      "index.html": await read(source, "index.html"),
      "icon.svg": await read(source, "icon.svg"),
      "main.js": await read(out, "main.js"),
      "main.css": await read(out, "main.css"),
    };
  } finally {
    await Deno.remove(out, { recursive: true });
  }
}
