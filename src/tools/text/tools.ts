import * as z from "zod";
import { defineTool } from "../tool.ts";

// These load node:vm or jsonrepair only when they are called.
export const regexExtract = defineTool({
  name: "regex_extract",
  description: "List every match of a regular expression in a text, one a line. With groups, lists the groups.",
  parameters: z.strictObject({
    text: z.string(),
    pattern: z.string(),
    flags: z.string().optional().describe("Any of i, m, s, u"),
  }),
  effect: "none",
  rare: true,
  run: async ({ text, pattern, flags }) => (await import("./patterns.ts")).extractMatches(text, pattern, flags),
});

export const repairJson = defineTool({
  name: "repair_json",
  description: "Turn broken JSON (wrong quotes, stray commas, comments, a missing end) into valid JSON.",
  parameters: z.strictObject({ text: z.string() }),
  effect: "none",
  rare: true,
  run: async ({ text }) => (await import("./json_repair.ts")).repair(text),
});

export const searchFiles = defineTool({
  name: "search_files",
  description: "Find text inside files, except those that git ignores. Gives path:line:text for each matching line.",
  parameters: z.strictObject({
    pattern: z.string().min(1).describe("Text or a regular expression"),
    path: z.string().optional().describe("A folder or file; default: everything"),
    glob: z.string().max(1000).optional().describe("Such as *.py"),
    context: z.int().min(0).max(100).optional().describe("Lines around each match"),
  }),
  effect: "read",
  run: async (args, context) => (await import("./file_search.ts")).search(args, context),
});
