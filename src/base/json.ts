export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const MAX_DEPTH = 100;
const MAX_VALUES = 500_000;
/** A text of this length cannot take much memory, whatever its shape. */
const HARMLESS_CHARS = 100_000;

/**
 * Names the limit that a JSON text passes, without parsing it. A bracket takes fifty times more memory once it is parsed,
 * so a limit on bytes is not enough.
 */
export function jsonExcess(text: string): string | undefined {
  for (let at = 0, depth = 0, values = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') { while (++at < text.length && text[at] !== '"') if (text[at] === "\\") at++; }
    else if (character === "]" || character === "}") depth = Math.max(0, depth - 1);
    else if (character === "," || character === "[" || character === "{") {
      if (character !== "," && ++depth > MAX_DEPTH) return `is nested deeper than the limit of ${MAX_DEPTH} levels`;
      if (++values > MAX_VALUES) return "has more than the limit of 500,000 values";
    }
  }
}

/** Returns undefined if the text is not JSON, or would take too much memory. */
export function parseJson(text: string): unknown {
  try {
    return text.length > HARMLESS_CHARS && jsonExcess(text) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The schema of an object with exactly these fields, as structured output needs. */
export function exactObject(properties: JsonObject): JsonObject {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** Has zod check a value without first compiling the schema, which costs more than a few checks save. */
export const JITLESS = { jitless: true };
