import { basename, dirname } from "node:path";
import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { requireFile, withTarget } from "../files/target.ts";
import { defineTool } from "../tool.ts";
import { type EmailAttachment, formatMessage } from "./message.ts";

/** About what mail servers accept. */
const MAX_ATTACHED_MB = 25;

const addresses = z.union([z.string(), z.array(z.string())]);
const EmailDraft = z.strictObject({
  to: addresses,
  subject: z.string(),
  body: z.string(),
  cc: addresses.optional(),
  path: z.string().optional().describe("Where to save it"),
  attachments: z.array(z.string()).optional().describe("Paths of files"),
});

export const draftEmail = defineTool({
  name: "draft_email",
  description: "Save an email as an .eml file for the user to review. It is not sent.",
  parameters: EmailDraft,
  effect: "write",
  rare: true,
  run: (draft, { workspace }) => saveDraft(draft, workspace),
});

async function saveDraft(draft: z.infer<typeof EmailDraft>, workspace: Workspace): Promise<string> {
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

async function readAttachments(paths: string[], workspace: Workspace): Promise<EmailAttachment[]> {
  // The mime package builds a large table when it loads.
  const { default: mime } = await import("mime/lite");
  const attachments: EmailAttachment[] = [];
  let size = 0;
  for (const path of paths) {
    const bytes = await withTarget(workspace, "read", path, (target) => {
      size += requireFile(target).size;
      if (size > MAX_ATTACHED_MB * 1e6) throw target.fail(`attachments may total ${MAX_ATTACHED_MB} MB at most.`);
      return Deno.readFile(target.real);
    });
    // MIME does not allow base64 for a part of the type message/*.
    const type = mime.getType(path)?.match(/^(?!message\/).*/)?.[0] ?? "application/octet-stream";
    attachments.push({ name: basename(path), type, bytes });
  }
  return attachments;
}
