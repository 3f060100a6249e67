/** A tool as a model is shown it, and the check of what a model then sends. */
import * as z from "zod";
import { signature, type ToolSpec } from "../protocol/conversation.ts";
import type { Tool, Tools } from "./tool.ts";

export function specOf({ name, description, parameters, jsonSchema }: Tool): ToolSpec {
  const { $schema: _, ...schema } = jsonSchema ?? z.toJSONSchema(parameters, { io: "input", unrepresentable: "any" });
  return { name, description, parameters: schema };
}

export function signatureOf(tool: Tool): string {
  return signature(specOf(tool));
}

/** The arguments as the tool takes them, or what is wrong with them. */
export function checkArgs(tool: Tool, args: unknown): { args: unknown } | { problem: string } {
  const parsed = tool.parameters.safeParse(args, {
    error: (issue) => issue.input === undefined ? "missing" : undefined,
  });
  if (parsed.success) return { args: parsed.data };
  const issues = parsed.error.issues.map(({ path, message }) =>
    path.length ? `${path.join(".")}: ${message}` : message
  );
  return { problem: `Wrong arguments (${issues.join("; ")}). Call it as ${signatureOf(tool)}.` };
}

/** Those of the tools that have one of the names. */
export function toolsNamed(tools: Tools, names: string[]): Tools {
  return new Map([...tools].filter(([name]) => names.includes(name)));
}
