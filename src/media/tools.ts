import { extname } from "node:path";
import * as z from "zod";
import { formatOf, secondsOf } from "../base/media_formats.ts";
import type { MediaRole } from "../models/media_roles.ts";
import { type Drawing, generateImage as draw, transcribe } from "../models/providers/openai_media.ts";
import { defineRunTool } from "../run/run_tool.ts";
import { replaceContent, requireFile, withTarget } from "../tools/files/target.ts";
import { framesOf, soundOf } from "./ffmpeg.ts";
import { load } from "./load.ts";
import { askAboutImages, modelOf, pay } from "./models.ts";
import { needingModel } from "./offer.ts";

/** The role that each tool needs. */
export const MEDIA_ROLES = new Map<string, MediaRole>([
  ["describe_image", "vision"],
  ["transcribe", "transcribe"],
  ["generate_image", "image"],
]);

const FORMATS: Record<string, Drawing["format"]> = { ".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp" };

const source = z.string().min(1).describe("A file or a URL");

export const describeImage = defineRunTool({
  name: "describe_image",
  description: "Look at an image or a video, and describe it or answer a question about it.",
  parameters: z.strictObject({ path: source, question: z.string().max(10_000).optional() }),
  effect: "read",
  untrusted: true,
  plainUrl: ({ path }) => path,
  ...needingModel("describe_image", "vision"),
  async run({ path, question }, context): Promise<string> {
    const model = await modelOf("vision", context);
    const file = await load(path, "image", context);
    const request = question?.trim() || "Describe what is shown, and copy out any text.";
    if (file.format.kind === "image") return askAboutImages(model, request, [file], context);
    const frames = await framesOf(file, context);
    const times = `frames of a video, at ${frames.map(({ seconds }) => seconds.toFixed(1)).join(", ")} s`;
    const answer = await askAboutImages(model, `These are ${times}.\n${request}`, frames, context);
    return `From ${times}, without its sound:\n${answer}`;
  },
});

export const transcribeSpeech = defineRunTool({
  name: "transcribe",
  description: "Write down the speech in a recording or a video.",
  parameters: z.strictObject({
    path: source,
    language: z.string().regex(/^[a-z]{2,3}$/, "must be a code such as en").optional().describe("Such as en"),
  }),
  effect: "read",
  untrusted: true,
  plainUrl: ({ path }) => path,
  ...needingModel("transcribe", "transcribe"),
  async run({ path, language }, context): Promise<string> {
    const model = await modelOf("transcribe", context);
    const file = await load(path, "audio", context);
    const { bytes, format } = file.format.kind === "video" ? await soundOf(file, context) : file;
    const { mime, extension } = format;
    const recording = { bytes, mime, extension, language, seconds: await secondsOf(bytes, format) };
    const text = await pay(model.info, context, (paid) => transcribe(model, recording, paid));
    return text.trim() || "(No speech was heard.)";
  },
});

export const generateImage = defineRunTool({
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
  rare: true,
  ...needingModel("generate_image", "image"),
  async run({ prompt, path, size }, context): Promise<string> {
    const { workspace, signal } = context;
    const model = await modelOf("image", context);
    const wanted = FORMATS[extname(path).toLowerCase()];
    // Whatever can be known to fail does so before the image is paid for.
    await withTarget(workspace, "write", path, (target) => {
      if (!wanted || path.endsWith("/")) throw target.fail("the name must end with .png, .jpg or .webp.");
      if (target.info && !(requireFile(target).mode! & 0o222)) throw target.fail("the file is read-only.");
      return Promise.resolve();
    });
    const drawing = { prompt: context.run.service.redactor.text(prompt), size, format: wanted };
    const bytes = await pay(model.info, context, (paid) => draw(model, drawing, paid));
    const format = await formatOf(bytes);
    return withTarget(workspace, "write", path, async (target) => {
      if (format?.kind !== "image") throw target.fail("what the model sent is not an image.");
      await replaceContent(target, bytes, signal);
      const mismatch = format.mime === `image/${wanted}` ? "" : ". The model chose that format, whatever the name says";
      return `Wrote ${format.name} of ${bytes.length} bytes to ${path}${mismatch}`;
    });
  },
});
