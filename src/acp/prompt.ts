/** An editor's prompt as the task of a run. */
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { fileURLToPath } from "node:url";
import { InputError } from "../base/errors.ts";
import type { RunRequest } from "../protocol/request.ts";

/** A file that the user mentions is attached. Text that the editor embeds is not the user's own words, so it is untrusted. */
export function readPrompt(blocks: ContentBlock[]): Pick<RunRequest, "files" | "payload"> & { task: string } {
  const words: string[] = [];
  const files: string[] = [];
  const embedded: string[] = [];
  for (const block of blocks) {
    if (block.type === "text") {
      words.push(block.text);
      continue;
    }
    if (block.type !== "resource" && block.type !== "resource_link") {
      throw new InputError(`A prompt cannot hold ${block.type} data. Save it as a file, and mention the file.`);
    }
    const resource = block.type === "resource" ? block.resource : block;
    const path = resource.uri.startsWith("file:") ? fileURLToPath(resource.uri) : undefined;
    words.push(path ?? resource.uri);
    if ("text" in resource) embedded.push(`${resource.uri}:\n${resource.text}`);
    // An embedded file is attached too, so that the run learns its secrets and whether it is local-only.
    if (path && isFile(path)) files.push(path);
  }
  const task = words.reduce((text, next) => /\s$/.test(text) || /^\s/.test(next) ? text + next : `${text} ${next}`, "");
  if (!task.trim()) throw new InputError("The prompt is empty.");
  return { task: task.trim(), files, payload: embedded.join("\n\n") || undefined };
}

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}
