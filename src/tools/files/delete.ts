import * as z from "zod";
import { defineTool } from "../tool.ts";
import { pathParameter, withTarget } from "./target.ts";

export const deleteFile = defineTool({
  name: "delete_file",
  description: "Delete a file, a link or an empty folder.",
  parameters: z.strictObject({ path: pathParameter }),
  effect: "write",
  highRisk: () => true,
  run: ({ path }, { workspace }) =>
    withTarget(workspace, "delete", path, async ({ real, info, fail, missing }) => {
      if (!info) throw missing();
      if (real === workspace.root) throw fail("it is the workspace itself.");
      if (info.isDirectory && (await Array.fromAsync(Deno.readDir(real))).length > 0) {
        throw fail("the folder is not empty. Delete what it holds first.");
      }
      await Deno.remove(real);
      return `Deleted ${path}`;
    }),
});
