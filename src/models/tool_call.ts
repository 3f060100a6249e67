import type { ToolCall } from "../protocol/conversation.ts";
import { isObject, parseJson } from "./json.ts";

/** Builds a call from what a model sent: arguments as an object or as JSON text, and perhaps no id. */
export function toolCall(name: string, written: unknown, givenId?: string): ToolCall {
  const id = givenId || `call_${crypto.randomUUID().slice(0, 8)}`;
  const args = typeof written === "string" ? parseJson(written.trim() || "{}") : written ?? {};
  if (isObject(args)) return { id, name, args };
  const shown = (typeof written === "string" ? written : JSON.stringify(written)).slice(0, 200);
  return { id, name, args: {}, invalid: `The arguments are not a JSON object: ${shown}` };
}
