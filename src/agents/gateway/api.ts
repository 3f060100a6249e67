/** What the gateway must know about a model API. It forwards only requests whose cost it can work out. */
import { isObject, type JsonObject } from "../../base/json.ts";
import type { ModelTarget } from "../../models/providers/endpoint.ts";
import type { Usage } from "../../protocol/cost.ts";
import { clip } from "../../base/text.ts";

export interface ModelApi {
  /**
   * Throws a `GatewayError` if the request would make the server fetch something, run something, or charge for more
   * than tokens. Returns the data of the request's images.
   */
  check(body: JsonObject): string[];
  /** The output limit that the request asks for. */
  maxTokens(body: JsonObject): unknown;
  /** The request to forward, with its output limited to `maxTokens`. */
  limit(body: JsonObject, maxTokens: number, target: ModelTarget): JsonObject;
  headers(ours: Record<string, string>, fromAgent: Headers): Record<string, string>;
  /** Reads a whole reply, or the events of a stream in turn. */
  meter(body: JsonObject): UsageMeter;
  errorBody(status: number, message: string): JsonObject;
}

export interface UsageMeter {
  /** Set once the counts are complete. */
  usage?: Usage;
  /** Returns whether the agent is to see the event. */
  take(event: JsonObject): boolean;
}

/** Becomes an error in the API's own form, and a warning to the user. */
export class GatewayError extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

export function refuse(what: string, name: unknown): never {
  throw new GatewayError(
    400,
    `An agent's call to a model cannot have ${what} ${clip(JSON.stringify(name ?? null), 60)}.`,
  );
}

export function checkFields(body: JsonObject, known: string[]): void {
  for (const name of Object.keys(body)) if (!known.includes(name)) refuse("the field", name);
}

/** The objects in a value or a list. Anything else is ignored here, and the server rejects it. */
export function objectsIn(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}
