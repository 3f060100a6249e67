import type { Message } from "grammy/types";
import { HttpError } from "grammy/web";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { InputError } from "../base/errors.ts";
import { backOffMs, pause } from "../base/wait.ts";
import { type Bot, explain, isRefusal, TRANSFER_TIMEOUT_MS, within } from "./bot.ts";

interface TelegramFile {
  id: string;
  name: string;
  bytes?: number;
}

const MAX_MB = 20;
const MAX_BYTES = MAX_MB * 1024 * 1024;
/** Even at four bytes a character, this fits the 255 bytes of a file's name. */
const NAME_CHARS = 60;
const TRIES = 4;

export function attachmentOf({ document, photo, audio, video, video_note, voice }: Message): TelegramFile | undefined {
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
export async function download(bot: Bot, attachments: TelegramFile[], folder: string): Promise<string[]> {
  const paths: string[] = [];
  for (const attachment of attachments) {
    paths.push(await saveAsNew(folder, attachment.name, await fetchPatiently(bot, attachment)));
  }
  return paths;
}

/** It never writes over what is there, which may be an earlier file or a link that a run has left. */
async function saveAsNew(folder: string, name: string, bytes: Uint8Array): Promise<string> {
  for (let number = 1;; number++) {
    const path = join(folder, number === 1 ? name : `${number}-${name}`);
    try {
      await Deno.writeFile(path, bytes, { mode: 0o600, createNew: true });
      return path;
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    }
  }
}

async function fetchPatiently(bot: Bot, attachment: TelegramFile): Promise<Uint8Array> {
  for (let tries = 1;; tries++) {
    try {
      return await fetchFile(bot, attachment);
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

async function fetchFile(
  { api, filesUrl, signal }: Bot,
  { id, name, bytes = 0 }: TelegramFile,
): Promise<Uint8Array> {
  const tooLarge = new InputError(`${name} is larger than the ${MAX_MB} MB that a Telegram bot may download.`);
  if (bytes > MAX_BYTES) throw tooLarge;
  const { file_path } = await api.getFile(id);
  return await within(TRANSFER_TIMEOUT_MS, signal, async (signal) => {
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
    return Buffer.concat(chunks);
  });
}
