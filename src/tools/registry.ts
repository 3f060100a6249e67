import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { signature, type ToolSpec } from "../protocol/conversation.ts";
import { calculate } from "./calculate.ts";
import { convertUnits } from "./convert_units.ts";
import { createTool } from "./create_tool.ts";
import { delegate } from "./delegate.ts";
import { draftEmail } from "./draft_email.ts";
import { fileTools } from "./files.ts";
import { httpFetch } from "./http_fetch.ts";
import { installPackages } from "./install_packages.ts";
import { mediaTools } from "./media.ts";
import { memoryTools } from "./memory.ts";
import { regexExtract } from "./regex_extract.ts";
import { repairJson } from "./repair_json.ts";
import { runCode } from "./run_code.ts";
import { searchFiles } from "./search_files.ts";
import { shell } from "./shell.ts";
import { think } from "./think.ts";
import type { Tool } from "./tool.ts";
import { webSearch } from "./web_search.ts";

export type Tools = ReadonlyMap<string, Tool>;

export function builtInTools(settings: Settings): Map<string, Tool> {
  const tools: Tool[] = [
    shell,
    runCode,
    ...fileTools,
    searchFiles,
    calculate,
    convertUnits,
    regexExtract,
    repairJson,
    think,
    httpFetch,
    ...settings.search ? [webSearch] : [],
    draftEmail,
    installPackages,
    ...memoryTools,
    ...mediaTools,
    delegate,
    createTool,
  ];
  return new Map(tools.map((tool) => [tool.name, tool]));
}

/** Whether calling the tool can change the workspace. */
export function mayWrite(tool: Tool): boolean {
  return tool.effect === "write" || tool.effect === "execute";
}

/** Whether making the call twice could differ from making it once. */
export function hasSideEffect(tool: Tool, args: unknown): boolean {
  return mayWrite(tool) || tool.stateful === true || tool.highRisk?.(args) === true;
}

/** Whether the tool does more than look and think. */
export function acts(tool: Tool | undefined): boolean {
  return tool !== undefined && (mayWrite(tool) || tool.effect === "network");
}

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
