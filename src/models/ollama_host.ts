/** Finding an Ollama server and asking what it has. None of this loads the client, so that a probe stays quick. */
import * as z from "zod";
import type { Settings } from "../config/settings.ts";
import { type Clock, systemClock } from "../base/wait.ts";
import { ModelError } from "./model.ts";
import { type Endpoint, isLoopback, parseUrl, showUrl } from "./providers/endpoint.ts";
import { exchange } from "./providers/exchange.ts";
import type { PullProgress } from "./providers/ollama_pull.ts";

/** Calls tools, and fits a laptop without a graphics card. */
export const RECOMMENDED_MODEL = "qwen3.5:4b";

const DEFAULT_PORT = "11434";
const PROBE_MS = 5_000;
/** A cold model can take minutes to load and to read its prompt. */
const LOAD_MS = 10 * 60_000;
/** Ollama says nothing while a model writes a tool call, so this is generous too. */
const IDLE_MS = 5 * 60_000;

const Remote = { remote_host: z.string().optional(), remote_model: z.string().optional() };
const Listed = z.object({ models: z.array(z.object({ name: z.string(), ...Remote })).nullable() });
const Shown = z.object({
  ...Remote,
  capabilities: z.array(z.string()).nullish(),
  details: z.object({ format: z.string().nullish() }).nullish(),
  model_info: z.record(z.string(), z.unknown()).nullish(),
});

export interface OllamaModel {
  name: string;
  capabilities: string[];
  tools: boolean;
  /** False when the server forwards it to the cloud. */
  local: boolean;
  /** Zero when unknown. */
  parameters: number;
  trainedWindow?: number;
  /** The MLX runner serves it, as on a Mac. */
  mlx?: boolean;
}

export interface OllamaProbe {
  host: string;
  reachable: boolean;
  /** Best first: the local ones before the others, then by size. */
  models: OllamaModel[];
}

/** Reads an address as Ollama's own tools read OLLAMA_HOST. */
export function ollamaUrl(written: string | undefined): URL {
  const host = written?.trim() || "127.0.0.1";
  if (host === "ollama.com") return new URL("https://ollama.com");
  const bare = !host.includes("://");
  const bracketed = /^[\da-f]*:[\da-f]*:[\da-f:]*$/i.test(host) ? `[${host}]` : host.replace(/^:/, "127.0.0.1:");
  const url = parseUrl(bare ? `http://${bracketed}` : host, "Ollama's address (OLLAMA_HOST)");
  if (bare && !/^[^/]*:\d+(\/|$)/.test(bracketed)) url.port = DEFAULT_PORT;
  // These are addresses to listen on, not to call.
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";
  return url;
}

/** `address` is a model's own `base_url`, if it has one. */
export function ollamaEndpoint(settings: Settings, clock: Clock, model?: string, address?: string): Endpoint {
  const url = ollamaUrl(address ?? settings.providers.ollama.host);
  return {
    name: model ? `ollama/${model}` : "Ollama",
    url,
    headers: {},
    firstByteMs: LOAD_MS,
    idleMs: IDLE_MS,
    clock,
    remedies: {
      unreachable: `${isLoopback(url) ? 'Start it with "ollama serve"' : "Start it there"}, or correct OLLAMA_HOST.`,
      key: 'Sign in with "ollama signin", or choose a local model.',
      missing: model ? `Get it with "ollama pull ${model}".` : "Check OLLAMA_HOST.",
    },
  };
}

export function hasCloudTag(name: string): boolean {
  return /:(.*-)?cloud$/i.test(name);
}

export async function probeOllama(settings: Settings, clock: Clock = systemClock): Promise<OllamaProbe> {
  const endpoint = ollamaEndpoint(settings, clock);
  const host = showUrl(endpoint.url);
  const listed = await unlessFailing(ask(endpoint, "tags", Listed));
  if (!listed) return { host, reachable: false, models: [] };
  const models = await Promise.all((listed.models ?? []).map(async ({ name, remote_host }) => {
    const shown = await unlessFailing(showModel(endpoint, name));
    return shown ??
      { name, capabilities: [], tools: false, local: !remote_host && !hasCloudTag(name), parameters: 0 };
  }));
  models.sort((a, b) => Number(b.local) - Number(a.local) || b.parameters - a.parameters);
  return { host, reachable: true, models };
}

export async function showModel(endpoint: Endpoint, name: string, signal?: AbortSignal): Promise<OllamaModel> {
  const shown = await ask(endpoint, "show", Shown, { model: name }, signal);
  const facts = shown.model_info ?? {};
  const forwarded = shown.remote_host || shown.remote_model || hasCloudTag(name);
  return {
    name,
    capabilities: shown.capabilities ?? [],
    tools: shown.capabilities?.includes("tools") ?? false,
    local: !forwarded && endpoint.url.hostname !== "ollama.com",
    mlx: shown.details?.format === "safetensors",
    parameters: Number(facts["general.parameter_count"]) || 0,
    trainedWindow: Number(facts[`${facts["general.architecture"]}.context_length`]) || undefined,
  };
}

/** Whether the model is in memory, so that it will answer without loading first. */
export async function isLoaded(endpoint: Endpoint, name: string, signal: AbortSignal): Promise<boolean> {
  const running = await unlessFailing(ask(endpoint, "ps", Listed, undefined, signal));
  return running?.models?.some((model) => model.name === name || model.name === `${name}:latest`) ?? false;
}

export async function pullModel(
  settings: Settings,
  name: string,
  onProgress: (progress: PullProgress) => void,
  signal: AbortSignal,
): Promise<void> {
  // The ollama package is slow to load.
  const { pull } = await import("./providers/ollama_pull.ts");
  await pull(ollamaEndpoint(settings, systemClock), name, onProgress, signal);
}

/** The answer, or undefined if the server could not give one. */
export async function unlessFailing<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

export function apiUrl(endpoint: Endpoint, route: string): URL {
  const url = new URL(endpoint.url);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/api/${route}`;
  return url;
}

function ask<T>(
  endpoint: Endpoint,
  route: string,
  shape: z.ZodType<T>,
  body?: object,
  signal = new AbortController().signal,
): Promise<T> {
  return exchange({ ...endpoint, firstByteMs: PROBE_MS, idleMs: undefined }, signal, async (fetch) => {
    const response = await fetch(apiUrl(endpoint, route), body && { method: "POST", body: JSON.stringify(body) });
    const answer = shape.safeParse(await response.json());
    if (!answer.success) throw new Error("this is not how Ollama answers");
    return answer.data;
  });
}
