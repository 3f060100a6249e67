import * as z from "zod";
import { Args } from "./conversation.ts";

export const Check = z.union([
  /** The file exists, is not empty, and this run wrote it. */
  z.strictObject({ file: z.string().min(1) }),
  /** The node's output has this text. */
  z.strictObject({ contains: z.string().min(1) }),
  /** The command exits with 0 in the sandbox. */
  z.strictObject({ command: z.string().min(1) }),
]);
export type Check = z.infer<typeof Check>;

const common = {
  id: z.string(),
  /** Complete: it includes the nodes that `{{references}}` name. */
  needs: z.array(z.string()),
  checks: z.array(Check),
  risk: z.literal("high").optional(),
};

export const ToolNode = z.object({ ...common, tool: z.string(), args: Args });
export type ToolNode = z.infer<typeof ToolNode>;

export const PromptNode = z.object({
  ...common,
  prompt: z.string(),
  /** Left out, it means the usual tools. */
  tools: z.array(z.string()).optional(),
  /** Whose role, tools and model it takes. */
  profile: z.string().optional(),
});
export type PromptNode = z.infer<typeof PromptNode>;

export const PlanNode = z.union([ToolNode, PromptNode]);
export type PlanNode = z.infer<typeof PlanNode>;

/** A plan that has been validated: ids are unique, every need exists, and there is no cycle. */
export const Plan = z.object({
  goal: z.string(),
  network: z.array(z.string()),
  /** The plan may also GET public URLs that the task or a search result gives word for word. */
  web: z.literal("read").optional(),
  /** The plan may write to the workspace's .git, except its hooks and config. */
  git: z.literal("write").optional(),
  nodes: z.array(PlanNode),
});
export type Plan = z.infer<typeof Plan>;

/** Who wrote the plan. The user's own, and a project's command, are never changed without asking. */
export const Origin = z.enum(["user", "project", "rule", "direct", "planner"]);
export type Origin = z.infer<typeof Origin>;

export function isToolNode(node: PlanNode): node is ToolNode {
  return "tool" in node;
}

export const NODE_ID = /^[A-Za-z0-9_][\w-]*$/;

/** Matches `{{id}}` and `{{id.file}}`, where the id may be `previous.NODE`. The groups are the id and any ".file". */
export const REFERENCE = /\{\{\s*((?:previous\.(?!file\s*\}))?[A-Za-z0-9_][\w-]*)(\.file)?\s*\}\}/g;

/** Whether a job's answer asks that no notice be sent. Models like to put the word in bold or in backticks. */
export function isSilent(answer = ""): boolean {
  return /^[\s*`"]*\[SILENT\][\s*`".]*$/.test(answer);
}
