/** What the gateway must know of a model API. It passes on only what it can put a price on. */
import { isObject, type JsonObject } from "../../models/json.ts";
import type { Target } from "../../models/providers/endpoint.ts";
import type { Usage } from "../../protocol/cost.ts";
import { clip } from "../../protocol/text.ts";

export interface Api {
  /** Throws a `Refusal` for whatever makes the server fetch, run or charge more than tokens. Returns the images' data. */
  check(body: JsonObject): string[];
  /** The output limit that the request asks for. */
  maxTokens(body: JsonObject): unknown;
  /** The request as the server gets it. */
  bound(body: JsonObject, maxTokens: number, target: Target): JsonObject;
  headers(own: Record<string, string>, agents: Headers): Record<string, string>;
  /** Reads a whole reply, or the events of a stream in turn. */
  meter(body: JsonObject): Meter;
  errorBody(status: number, message: string): JsonObject;
}

export interface Meter {
  /** Set once the counts are complete. */
  usage?: Usage;
  /** Returns whether the agent is to see the event. */
  take(event: JsonObject): boolean;
}

/** Becomes an error in the API's own form, and a warning to the user. */
export class Refusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

export function refuse(what: string, name: unknown): never {
  throw new Refusal(400, `An agent's call to a model cannot have ${what} ${clip(JSON.stringify(name ?? null), 60)}.`);
}

export function checkFields(body: JsonObject, known: string): void {
  for (const name of Object.keys(body)) if (!known.split(/\s+/).includes(name)) refuse("the field", name);
}

/** Anything else in such a place is the server's to reject. */
export function objectsIn(value: unknown): JsonObject[] {
  return [value].flat().filter(isObject);
}
