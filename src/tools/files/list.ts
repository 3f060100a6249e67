import * as z from "zod";
import { defineTool } from "../tool.ts";
import { withTarget } from "./target.ts";

export const listFiles = defineTool({
  name: "list_files",
  description: "List what a folder holds, one name a line. Folders end with /.",
  parameters: z.strictObject({ path: z.string().optional() }),
  effect: "read",
  run: ({ path }, { workspace }) =>
    withTarget(workspace, "list", path || ".", async ({ real, info, fail, missing }) => {
      if (!info) throw missing();
      if (!info.isDirectory) throw fail("it is a file, not a folder. read_file shows its content.");
      const entries = await Array.fromAsync(Deno.readDir(real));
      const names = entries.map(({ name, isDirectory }) => isDirectory ? `${name}/` : name).sort();
      // Quoted, a name with a line break cannot pass for two files.
      return names.map((name) => `${/\p{Cc}/u.test(name) ? JSON.stringify(name) : name}\n`).join("");
    }),
});
