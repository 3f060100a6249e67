import { basename, dirname, extname } from "node:path";
import { ToolError } from "../../protocol/errors.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { requireFile, withTarget } from "../files/target.ts";
import { type Attachment, formatMessage } from "./message.ts";

interface Draft {
  to: string | string[];
  cc?: string | string[];
  subject: string;
  body: string;
  path?: string;
  attachments?: string[];
}

/** About what mail servers accept. */
const MAX_ATTACHED_MB = 25;
const TYPES: Record<string, string> = {
  ".csv": "text/csv",
  ".gif": "image/gif",
  ".html": "text/html",
  ".ics": "text/calendar",
  ".jpeg": "image/jpeg",
  ".jpg": "image/jpeg",
  ".json": "application/json",
  ".md": "text/markdown",
  ".pdf": "application/pdf",
  ".png": "image/png",
  ".txt": "text/plain",
  ".zip": "application/zip",
};

export async function saveDraft(draft: Draft, workspace: Workspace): Promise<string> {
  const { to, cc = [], subject, body, path } = draft;
  if (path && !/\.eml$/i.test(path)) throw new ToolError(`The path of a draft must end with .eml, unlike "${path}"`);
  const attachments = await readAttachments(draft.attachments ?? [], workspace);
  const message = formatMessage({ to: [to].flat(), cc: [cc].flat(), subject, body, attachments });
  const stem = subject.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("-").match(/^.{0,49}[^-]/u)?.[0] ?? "draft";
  for (let number = 1;; number++) {
    const name = path || `${stem}${number > 1 ? `-${number}` : ""}.eml`;
    if (await create(name, message, workspace)) return `Saved the draft as ${name}. It was not sent.`;
    if (path) throw new ToolError(`Cannot save the draft: "${path}" exists already. Choose another path`);
  }
}

/** False if the name is taken. */
function create(path: string, content: string, workspace: Workspace): Promise<boolean> {
  return withTarget(workspace, "write", path, async ({ real }) => {
    await Deno.mkdir(dirname(real), { recursive: true });
    try {
      await Deno.writeTextFile(real, content, { createNew: true });
      return true;
    } catch (error) {
      if (error instanceof Deno.errors.AlreadyExists) return false;
      throw error;
    }
  });
}

async function readAttachments(paths: string[], workspace: Workspace): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  let size = 0;
  for (const path of paths) {
    const bytes = await withTarget(workspace, "read", path, (target) => {
      size += requireFile(target).size;
      if (size > MAX_ATTACHED_MB * 1e6) throw target.fail(`attachments may total ${MAX_ATTACHED_MB} MB at most.`);
      return Deno.readFile(target.real);
    });
    const type = TYPES[extname(path).toLowerCase()] ?? "application/octet-stream";
    attachments.push({ name: basename(path), type, bytes });
  }
  return attachments;
}
