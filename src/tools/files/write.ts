import { dirname, join } from "node:path";
import * as z from "zod";
import { defineTool } from "../tool.ts";
import { pathParameter, requireFile, type Target, withTarget } from "./target.ts";

export const writeFile = defineTool({
  name: "write_file",
  description: "Create a file, or replace all its content. Missing folders are made.",
  parameters: z.strictObject({ path: pathParameter, content: z.string() }),
  effect: "write",
  run: ({ path, content }, { workspace, signal }) =>
    withTarget(workspace, "write", path, async (target) => {
      if (path.endsWith("/")) throw target.fail("a path that ends with / is a folder. Add the file's name.");
      const bytes = new TextEncoder().encode(content);
      await replaceContent(target, bytes, signal);
      return `Wrote ${bytes.length} bytes to ${path}`;
    }),
});

/** Renames a new file into place: nobody sees half of it, and a hard link to a file outside is not written through. */
export async function replaceContent(target: Target, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
  const old = target.info && requireFile(target);
  if (old && !(old.mode! & 0o222)) throw target.fail("the file is read-only.");
  const folder = dirname(target.real);
  await Deno.mkdir(folder, { recursive: true }).catch((error) => {
    const blocked = error instanceof Deno.errors.AlreadyExists || error instanceof Deno.errors.NotADirectory;
    throw blocked ? target.fail("one of its folders is a file.") : error;
  });
  const draft = join(folder, `.agentcore-${crypto.randomUUID()}.tmp`);
  try {
    await Deno.writeFile(draft, bytes, { createNew: true, mode: old ? 0o600 : undefined });
    if (old) {
      await Deno.chown(draft, old.uid, old.gid).catch(() => {}); // Only root may give a file away.
      await Deno.chmod(draft, old.mode! & 0o777);
    }
    signal.throwIfAborted();
    await Deno.rename(draft, target.real);
  } catch (error) {
    await Deno.remove(draft).catch(() => {});
    throw error;
  }
}
