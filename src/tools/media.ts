import * as z from "zod";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { MediaRole } from "../models/media_roles.ts";
import type { Drawing, Recording } from "../models/providers/openai_media.ts";
import type { Image } from "../protocol/conversation.ts";
import { defineTool, type Tool } from "./tool.ts";

/** The run's models, metered. Asking for one throws if its role has none, before any file is read or fetched. */
export interface Media {
  eye(): Promise<(question: string, images: Image[]) => Promise<string>>;
  ear(): Promise<(recording: Recording) => Promise<string>>;
  hand(): Promise<(drawing: Drawing) => Promise<Uint8Array>>;
  /** A sandbox whose workspace holds only this file, read-only. */
  isolated<T>(file: { name: string; bytes: Uint8Array }, work: (sandbox: Sandbox) => Promise<T>): Promise<T>;
}

/** The role that each tool needs. */
export const MEDIA_ROLES = new Map<string, MediaRole>([
  ["describe_image", "vision"],
  ["transcribe", "transcribe"],
  ["generate_image", "image"],
]);

const source = z.string().min(1).describe("A file or a URL");

const describeImage = defineTool({
  name: "describe_image",
  description: "Look at an image or a video, and describe it or answer a question about it.",
  parameters: z.strictObject({ path: source, question: z.string().max(10_000).optional() }),
  effect: "read",
  untrusted: true,
  run: async ({ path, question }, context) => (await import("./media/work.ts")).describe(path, question, context),
});

const transcribe = defineTool({
  name: "transcribe",
  description: "Write down the speech in a recording or a video.",
  parameters: z.strictObject({
    path: source,
    language: z.string().regex(/^[a-z]{2,3}$/, "must be a code such as en").optional().describe("Such as en"),
  }),
  effect: "read",
  untrusted: true,
  run: async ({ path, language }, context) => (await import("./media/work.ts")).transcribe(path, language, context),
});

const generateImage = defineTool({
  name: "generate_image",
  description: "Make an image from a description, and save it.",
  parameters: z.strictObject({
    prompt: z.string().trim().min(1).max(32_000),
    path: z.string().min(1).describe("Such as logo.png"),
    size: z.string().regex(/^\d{2,4}x\d{2,4}$/, "must be like 1024x1024").optional().describe("Such as 1024x1024"),
  }),
  effect: "write",
  // Its one change is a rename into place, so a call that the budget or a crash cut off can simply be made again.
  resumes: true,
  run: async (args, context) => (await import("./media/work.ts")).generate(args, context),
});

export const mediaTools: Tool[] = [describeImage, transcribe, generateImage];
