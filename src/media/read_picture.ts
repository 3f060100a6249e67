/** read_file as a run has it: a picture is shown to the model that asked, if that model can see. */
import { formatOf, HEAD_BYTES } from "../base/media_formats.ts";
import { decode } from "../base/decode.ts";
import { ToolError } from "../base/errors.ts";
import type { Image } from "../protocol/conversation.ts";
import type { ToolResult } from "../protocol/events.ts";
import type { Run } from "../run/run.ts";
import { defineRunTool } from "../run/run_tool.ts";
import { readStart } from "../base/bytes.ts";
import { readFile } from "../tools/files/read.ts";
import { requireFile, withTarget } from "../tools/files/target.ts";
import type { ToolContext } from "../tools/tool.ts";
import { unlessMissing } from "../workspace/paths.ts";
import { load } from "./load.ts";
import { preparePicture } from "./picture.ts";

const MAX_PICTURES = 8;

type KeptPicture = NonNullable<ToolResult["pictures"]>[number];

export const readFileOrPicture = defineRunTool({
  ...readFile,
  description: `${readFile.description} Shows a picture.`,
  async run(args, context): Promise<string | void> {
    const { run, call } = context;
    if (!call.caller || !await isPicture(args.path, context)) return await readFile.run(args, context);
    if (!(await run.model(call.caller.role, call.caller))?.info.sees) throw blind(args.path, run);

    const { bytes, format } = await load(args.path, "image", context);
    context.record({ pictures: [await keepPicture(bytes, context, 1)] });
    context.markUntrusted();
    return `${args.path} is ${format.name}, shown here.`;
  },
});

function isPicture(path: string, { workspace }: ToolContext): Promise<boolean> {
  return withTarget(workspace, "read", path, async (target) => {
    requireFile(target);
    const start = await readStart(target.real, HEAD_BYTES);
    // Text is the usual case, and needs no library to be loaded.
    return typeof decode(start, { partial: true }) !== "string" && (await formatOf(start))?.kind === "image";
  });
}

function blind(path: string, { planned }: Run): ToolError {
  const remedy = planned.grant.tools.includes("describe_image")
    ? "Use describe_image."
    : "describe_image needs a model that sees (models.vision), and this run has none. Do not guess at the picture.";
  return new ToolError(`Cannot read ${JSON.stringify(path)}: it is a picture, and you cannot see pictures. ${remedy}`);
}

/** For a tool that comes upon pictures. The function passes one on to the calling model, and says whether it did. */
export function pictureShower(context: ToolContext<Run>): (bytes: Uint8Array) => Promise<string | undefined> {
  const { run, call: { caller } } = context;
  const pictures: KeptPicture[] = [];
  return async (bytes) => {
    if (!caller) return undefined;
    if (!(await run.model(caller.role, caller))?.info.sees) return "You cannot see pictures. Do not guess at it.";
    if (pictures.length === MAX_PICTURES) return `Not shown: the limit is ${MAX_PICTURES} pictures for a call.`;
    try {
      pictures.push(await keepPicture(bytes, context, pictures.length + 1));
    } catch (error) {
      if (error instanceof ToolError) return error.message;
      throw error;
    }
    context.record({ pictures });
    return "Shown here.";
  };
}

/** A copy is kept, so that a resumed conversation has the picture that the model saw. */
async function keepPicture(bytes: Uint8Array, { run, call }: ToolContext<Run>, number: number): Promise<KeptPicture> {
  const { mime, base64 } = await preparePicture(bytes);
  return { mime, file: run.storeText(`${call.key}.${number}.base64`, base64) };
}

/** For the result's message. A replay has no copy of the pictures, and needs none. */
export function pictureOf({ pictures = [] }: ToolResult): Image[] | undefined {
  const images = pictures.flatMap(({ mime, file }) => {
    const base64 = unlessMissing(() => Deno.readTextFileSync(file));
    return base64 ? [{ mime, base64 }] : [];
  });
  return images.length > 0 ? images : undefined;
}
