import { Buffer } from "node:buffer";
import { join } from "node:path";
import { HttpError } from "grammy/web";
import type { Message } from "grammy/types";
import { InputError } from "../../protocol/errors.ts";
import { backOffMs, pause } from "../pause.ts";
import { type Bot, explain, isRefusal, TRANSFER_TIMEOUT_MS, within } from "./bot.ts";

interface Attachment {
  id: string;
  name: string;
  bytes?: number;
}

const MAX_MB = 20;
const MAX_BYTES = MAX_MB * 1024 * 1024;
/** Four bytes each still fit the 255 of a file's name. */
const NAME_CHARS = 60;
const TRIES = 4;

export function attachmentOf({ document, photo, audio, video, video_note, voice }: Message): Attachment | undefined {
  const largestPhoto = photo?.toSorted((a, b) => a.width - b.width).at(-1);
  const kinds = {
    file: document,
    "photo.jpg": largestPhoto,
    "audio.mp3": audio,
    "video.mp4": video ?? video_note,
    "voice.ogg": voice,
  };
  const [fallback, file] = Object.entries(kinds).find(([, file]) => file) ?? [];
  if (!file || !fallback) return undefined;
  const given = "file_name" in file ? safeName(file.file_name ?? "") : "";
  return { id: file.file_id, name: given || fallback, bytes: file.file_size };
}

/** The sender chose the name, so it is never a path, a hidden file or an option. */
function safeName(name: string): string {
  const last = name.split(/[\\/]/).at(-1) ?? "";
  return [...last.replace(/[\p{Cc}\p{Cf}]/gu, "")].slice(-NAME_CHARS).join("").replace(/^[.\s-]+/, "").trim();
}

/** Returns the paths. */
export async function download(bot: Bot, attachments: Attachment[], folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const [index, attachment] of attachments.entries()) {
    const taken = attachments.slice(0, index).some(({ name }) => name.toLowerCase() === attachment.name.toLowerCase());
    const path = join(folder, taken ? `${index + 1}-${attachment.name}` : attachment.name);
    await downloadPatiently(bot, attachment, path);
    paths.push(path);
  }
  return paths;
}

async function downloadPatiently(bot: Bot, attachment: Attachment, path: string): Promise<void> {
  for (let tries = 1;; tries++) {
    try {
      return await save(bot, attachment, path);
    } catch (error) {
      bot.signal.throwIfAborted();
      if (error instanceof InputError) throw error;
      if (isRefusal(error) || tries === TRIES) {
        throw new InputError(`I could not fetch ${attachment.name}, so nothing was started. ${explain(error)}`);
      }
      await pause(backOffMs(tries), bot.signal);
    }
  }
}

async function save({ api, filesUrl, signal }: Bot, { id, name, bytes = 0 }: Attachment, path: string): Promise<void> {
  const tooLarge = new InputError(`${name} is larger than the ${MAX_MB} MB that a Telegram bot may download.`);
  if (bytes > MAX_BYTES) throw tooLarge;
  const { file_path } = await api.getFile(id);
  await within(TRANSFER_TIMEOUT_MS, signal, async (signal) => {
    const response = await fetch(`${filesUrl}/${file_path}`, { signal }).catch((error) => {
      throw new HttpError("The download failed", error);
    });
    const chunks: Uint8Array[] = [];
    let received = 0;
    for await (const chunk of response.body ?? []) {
      if ((received += chunk.length) > MAX_BYTES) throw tooLarge;
      chunks.push(chunk);
    }
    if (!response.ok) throw new Error(`Telegram answered ${response.status}.`);
    await Deno.writeFile(path, Buffer.concat(chunks), { mode: 0o600 });
  });
}
