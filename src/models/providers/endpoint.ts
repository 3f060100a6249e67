import { InputError } from "../../base/errors.ts";
import type { Clock } from "../../base/wait.ts";
import type { ModelChoice } from "../../config/settings.ts";
import type { ModelInfo } from "../model.ts";

/** A server, and all that is needed to talk to it and to explain its failures. */
export interface Endpoint {
  /** What messages call it: a model's spec, or "Ollama". */
  name: string;
  url: URL;
  /** Sent in place of the SDK's own, which can come from the process's environment. Never shown. */
  headers: Record<string, string>;
  /** How long the server may take to begin, and then how long it may pause. With no `idleMs`, the first is for all. */
  firstByteMs: number;
  idleMs?: number;
  /** The most that a reply may hold. */
  maxBytes?: number;
  clock: Clock;
  /** What the user can do when the server is not there, refuses the key, or lacks the model. */
  remedies: { unreachable: string; key: string; missing: string };
}

/** `source` names the setting. The text itself is not shown, since a URL can hold a password. */
export function parseUrl(text: string, source: string): URL {
  const url = URL.parse(text.trim());
  if (url && ["http:", "https:"].includes(url.protocol)) return url;
  throw new InputError(`${source} is not an http or https address. Write it like http://localhost:8000`);
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127\.\d+\.\d+\.\d+$/.test(hostname);
}

/** The address without its password, query and last slash. */
export function showUrl(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** `source` names the setting. The check is made here because `fetch` would quote a bad header in its error. */
export function bearer(key: string | undefined, source: string): Record<string, string> {
  try {
    return key ? Object.fromEntries(new Headers({ authorization: `Bearer ${key}` })) : {};
  } catch {
    throw new InputError(`${source} has a character that cannot be sent, such as a line break. Set it again.`);
  }
}

/** The model that a chat goes to. */
export interface ModelTarget {
  /** The provider's own name for it. */
  id: string;
  info: ModelInfo;
  endpoint: Endpoint;
  temperature?: number;
  reasoning?: ModelChoice["reasoning"];
}

/** The temperature is high enough for replies to differ, and low enough for a small model to stay coherent. */
const VOTING_TEMPERATURE = 0.5;

export function sampling(temperature?: number, sample?: number): { temperature?: number; seed?: number } {
  return sample === undefined ? { temperature } : { temperature: temperature || VOTING_TEMPERATURE, seed: sample };
}
