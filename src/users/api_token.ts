/** The owner's token for the API, which can run code on any of their files. */
import { InputError } from "../base/errors.ts";
import type { Settings } from "../config/settings.ts";
import { isPlaceholder } from "../secrets/values.ts";

const MIN_CHARS = 20;
const MIN_UNEXPECTED_CHARS = 10;
const SERIES = ["01234567890", "abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm"];

/** Throws if the token could be guessed. */
export function checkOwnerToken({ env }: Settings): void {
  const token = env.AGENTCORE_API_TOKEN;
  if (!token || !isWeak(token)) return;
  throw new InputError(
    `AGENTCORE_API_TOKEN is too easy to guess. It needs at least ${MIN_CHARS} random characters, as from ` +
      "`openssl rand -hex 24`. Or unset it, and use `agentcore users token owner`.",
  );
}

/** A character is expected if it continues a series, or follows the one before it as it did earlier. */
export function isWeak(token: string): boolean {
  const text = token.toLowerCase();
  const pairs = new Set(Array.from({ length: text.length - 1 }, (_, at) => text.slice(at, at + 2)));
  const isInSeries = (pair: string): boolean =>
    SERIES.some((series) => series.includes(pair) || series.includes(pair[1]! + pair[0]));
  const unexpected = [...pairs].filter((pair) => !isInSeries(pair)).length;
  return token.length < MIN_CHARS || unexpected < MIN_UNEXPECTED_CHARS || isPlaceholder(token);
}
