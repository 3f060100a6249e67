import { Buffer } from "node:buffer";
import { relative } from "node:path";
import * as z from "zod";
import { decode } from "../../base/decode.ts";
import { readStart } from "../../base/bytes.ts";
import { defineTool } from "../tool.ts";
import { encodeFile, encodingParameter } from "./encoding.ts";
import { findLookAlike, spelt, UNSEEN_CHARACTER } from "./names.ts";
import { digestOf, overwriteRefusal } from "./overwrite.ts";
import { pathParameter, readWhole, replaceContent, requireFile, withTarget } from "./target.ts";

/** Enough to tell a file's encoding by. */
const START_BYTES = 1_000_000;

export const writeFile = defineTool({
  name: "write_file",
  description: "Create a file, or replace all of one that you have read. Missing folders are made.",
  parameters: z.strictObject({ path: pathParameter, content: z.string(), encoding: encodingParameter }),
  effect: "write",
  run: ({ path, content, encoding: named }, { workspace, signal, knowledgeOf, record }) =>
    withTarget(workspace, "write", path, async (target) => {
      if (path.endsWith("/")) throw target.fail("a path that ends with / is a folder. Add the file's name.");
      const knowledge = knowledgeOf(target.real);
      const twin = knowledge.sights ? await findLookAlike(workspace, path) : path;
      if (twin !== path) throw target.fail(`${spelt(twin)} exists, and its name only looks the same. Use that name.`);

      if (target.info) requireFile(target);
      const old = !target.info
        ? new Uint8Array()
        : await (knowledge.sights ? readWhole(target, signal) : readStart(target.real, START_BYTES));
      const encoding = named ?? (isUnicode(old) ? undefined : knowledge.encoding);
      // Text that a plan passes on may have a byte order mark of its own.
      const like = content.startsWith("\ufeff") ? new Uint8Array() : old;
      const bytes = await encodeFile(target, like, { text: content, encoding });

      const refusal = overwriteRefusal(knowledge, relative(workspace.root, target.real), old);
      if (refusal && Buffer.compare(old, bytes) !== 0) throw target.fail(refusal);
      await replaceContent(target, bytes, signal);
      record({ saw: { path: target.real, digest: digestOf(bytes), created: !target.info, encoding } });
      return `Wrote ${bytes.length} bytes to ${path}`;
    }),
});

export const listFiles = defineTool({
  name: "list_files",
  description: "List what a folder holds, one name a line. Folders end with /.",
  parameters: z.strictObject({ path: z.string().optional() }),
  effect: "read",
  replacesCommand: true,
  run: ({ path }, { workspace }) =>
    withTarget(workspace, "list", path || ".", async ({ real, info, fail, missing }) => {
      if (!info) throw missing();
      if (!info.isDirectory) throw fail("it is a file, not a folder. read_file shows its content.");
      const entries = await Array.fromAsync(Deno.readDir(real));
      const names = entries.map(({ name, isDirectory }) => isDirectory ? `${name}/` : name).sort();
      // Quoted, a name with a line break cannot pass for two files, nor an odd space for a plain one.
      return names.map((name) => `${UNSEEN_CHARACTER.test(name) ? spelt(name) : name}\n`).join("");
    }),
});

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

/** A file may have been converted since it was read in another encoding. */
function isUnicode(bytes: Uint8Array): boolean {
  const text = decode(bytes);
  return typeof text === "string" && text.length < bytes.length;
}
