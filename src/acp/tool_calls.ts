/** Calls and changed files in the forms that an editor draws. */
import type { ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";
import { resolve } from "node:path";
import { printable } from "../base/terminal_text.ts";
import { excerpt, fenced, oneLine } from "../base/text.ts";
import type { Args } from "../protocol/conversation.ts";
import { briefArgs } from "../protocol/describe_entry.ts";

const SHOWN_OUTPUT_CHARS = 8000;
const SHOWN_HUNKS = 200;
const TITLE_CHARS = 160;

/** It only chooses the editor's icon. */
const KINDS: Record<string, ToolKind> = {
  read_file: "read",
  list_files: "read",
  write_file: "edit",
  edit_file: "edit",
  delete_file: "delete",
  search_files: "search",
  web_search: "search",
  shell: "execute",
  run_code: "execute",
  process: "execute",
  install_packages: "execute",
  http_fetch: "fetch",
  think: "think",
};

export function describeToolCall(tool: string, args: Args, workspace: string): Omit<ToolCall, "toolCallId"> {
  const kind = KINDS[tool] ?? "other";
  const path = kind !== "other" && typeof args.path === "string" ? args.path : undefined;
  return {
    title: printable(oneLine(`${tool} ${kind === "edit" && path ? path : briefArgs(args)}`, TITLE_CHARS)),
    kind,
    rawInput: args,
    locations: path ? [{ path: resolve(workspace, path) }] : [],
    content: intendedDiff(tool, args, workspace),
  };
}

/** What the arguments alone say about the change. What a whole write replaces is known only once it is done. */
export function intendedDiff(tool: string, args: Args, workspace: string): ToolCallContent[] {
  const [oldText, newText] = tool === "edit_file"
    ? [args.old, args.new]
    : [null, tool === "write_file" && args.content];
  if (typeof args.path !== "string" || typeof newText !== "string") return [];
  return [{ type: "diff", path: resolve(workspace, args.path), oldText: oldText as string | null, newText }];
}

/** A diff for each changed part of a file, with the lines around it. */
export function diffsOf(patch: string, workspace: string): ToolCallContent[] {
  return parsePatch(patch).flatMap(({ oldFileName = "", newFileName = "", hunks }) => {
    const path = resolve(workspace, (newFileName === "/dev/null" ? oldFileName : newFileName).replace(/^[ab]\//, ""));
    return hunks.map(({ lines }): ToolCallContent => (
      {
        type: "diff",
        path,
        oldText: oldFileName === "/dev/null" ? null : sideOf(lines, "-"),
        newText: sideOf(lines, "+"),
      }
    ));
  }).slice(0, SHOWN_HUNKS);
}

function sideOf(lines: string[], sign: string): string {
  // A line that begins with a backslash says that the one before it has no line break.
  const ending = (index: number): string => lines[index + 1]?.startsWith("\\") ? "" : "\n";
  return lines.map((line, index) => [" ", sign].includes(line.charAt(0)) ? line.slice(1) + ending(index) : "").join("");
}

export function outputContent(text: string): ToolCallContent[] {
  return text.trim() ? [verbatimContent(printable(excerpt(text, SHOWN_OUTPUT_CHARS)))] : [];
}

export function verbatimContent(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text: verbatim(text) } };
}

/** Editors read text as Markdown, in which a command could hide a part of itself or load a picture. */
export function verbatim(text: string): string {
  return fenced(text.trimEnd());
}
