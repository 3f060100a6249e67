/** What a created tool is made of. */
import * as z from "zod";
import { Args } from "../protocol/conversation.ts";
import type { Run } from "../run/run.ts";
import type { Tool } from "../tools/tool.ts";

/** No two underscores in a row, which mark an MCP tool, and no capitals, which some file systems ignore. */
export const ToolName = z.string().max(48).regex(
  /^[a-z][a-z0-9]*(_[a-z0-9]+)*$/,
  "must be lower-case words joined by single underscores, such as count_words",
);

export const Definition = z.strictObject({
  name: ToolName,
  description: z.string().trim().min(1).max(300),
  parameters: Args.describe("JSON Schema of its arguments"),
  code: z.string().min(1).max(100_000).describe("TypeScript: export default (args) => result"),
  tests: z.array(z.strictObject({
    args: Args,
    expect: z.unknown().refine((value) => value !== undefined, "is missing").describe("The exact result"),
  })).min(1).max(20),
});
export type Definition = z.infer<typeof Definition>;

export interface CreatedTool extends Tool<Args, Run> {
  /** The only user whose runs may call it. */
  creator: string;
}

export function isCreated(tool: Tool | undefined): tool is CreatedTool {
  return tool !== undefined && "creator" in tool;
}
