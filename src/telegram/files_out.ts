/** Which of a run's files may leave the machine, and in what state. */
import type { Buffer } from "node:buffer";
import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import { decode, encodeLike } from "../base/decode.ts";
import { isWithin } from "../base/paths.ts";
import { visible } from "../base/terminal_text.ts";
import { count } from "../base/text.ts";
import { explainFileError } from "../base/text_file.ts";
import type { RunView } from "../protocol/run_view.ts";
import { type Redactor, redactorOfRun } from "../service/home.ts";
import { type Bot, isRefusal } from "./bot.ts";
import { type Address, sendFile, sendPlain, wasSent } from "./send.ts";

export type Outgoing = { bytes: Uint8Array; redacted: boolean } | { heldBack: string };

const MAX_FILES = 10;
const MAX_MB = 50;
const BY_PRODUCT = /(^|\/)(\.|(node_modules|__pycache__)\/)/;

/** Sends what the run added or changed, and says what was held back. */
export async function sendMadeFiles(bot: Bot, to: Address, view: RunView): Promise<void> {
  if (view.status !== "done" || view.undone) return;
  const paths = pathsToSend(view);
  const notes: string[] = [];
  for (const [index, path] of paths.slice(0, MAX_FILES).entries()) {
    const problem = await sendOne(bot, { ...to, key: `${to.key}/file/${index}` }, view, path);
    if (problem) notes.push(`Not sent: ${visible(path)}, because ${problem}.`);
  }
  if (paths.length > MAX_FILES) notes.push(`Not sent: ${count(paths.length - MAX_FILES, "more file")}.`);
  if (notes.length === 0) return;
  await sendPlain(bot, { ...to, key: `${to.key}/unsent` }, [...notes, `Folder: ${view.workspace}`].join("\n"));
}

/** A file that was only moved is left out, unless it may be one that the user sent. */
export function pathsToSend({ files, request }: RunView): string[] {
  return files.filter(({ change, from }) => change !== "deleted" && (!from || request.files))
    .map(({ path }) => path).filter((path) => !BY_PRODUCT.test(path));
}

/** Returns the reason if the file was not sent. */
async function sendOne(bot: Bot, to: Address, { id, workspace }: RunView, path: string): Promise<string | undefined> {
  if (wasSent(bot, to)) return;
  const file = await readOutgoing(workspace, path, redactorOfRun(bot.daemon.service(), id));
  if ("heldBack" in file) return file.heldBack;
  try {
    await sendFile(bot, to, basename(path), file.bytes, file.redacted ? "Secrets in this copy are masked." : undefined);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return `Telegram refused it (${error.description})`;
  }
}

export async function readOutgoing(workspace: string, path: string, redactor: Redactor): Promise<Outgoing> {
  const bytes = await readInside(workspace, join(workspace, path)).catch((error) => explainFileError(error));
  if (typeof bytes === "string") return { heldBack: bytes };
  const text = decode(bytes);
  if (typeof text === "string") {
    const masked = redactor.text(text);
    return masked === text ? { bytes, redacted: false } : { bytes: encodeLike(bytes, masked), redacted: true };
  }
  // Masking a secret would corrupt a file that is not text. Zero bytes are dropped to find secrets in UTF-16 too.
  const legible = bytes.toString("latin1").replaceAll("\0", "");
  // A binary key is known to the redactor in base64.
  const start = bytes.toString("base64", 0, 1000);
  const isClean = [legible, start].every((text) => redactor.text(text) === text);
  return isClean ? { bytes, redacted: false } : { heldBack: "it holds a secret" };
}

/** Returns a reason in place of the content. The file is opened first, so that it cannot be swapped after the checks. */
async function readInside(workspace: string, path: string): Promise<Buffer | string> {
  const direct = async (): Promise<boolean> => isWithin(path, workspace) && await Deno.realPath(path) === path;
  const linked = "it is reached through a link";
  if (!await direct()) return linked;
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const info = await file.stat();
    if (!info.isFile()) return "it is not a regular file";
    if (info.nlink > 1 || !await direct() || (await Deno.lstat(path)).ino !== info.ino) return linked;
    if (info.size === 0) return "it is empty";
    if (info.size > MAX_MB * 1e6) return `it is larger than Telegram's ${MAX_MB} MB`;
    return await file.readFile();
  } finally {
    await file.close();
  }
}
