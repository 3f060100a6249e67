import { isObject } from "../base/json.ts";
import type { Model } from "./model.ts";
import { describeModel } from "./prices.ts";
import { inlineRefs } from "./schema.ts";
import { countTokens, estimateTokens } from "./tokens.ts";

const NOTICE = "This is a mock reply: no model was asked and nothing was done. Leave out --mock to use a real model.";

/** A stand-in for trying the interface. It needs no server and calls no tools. */
export function mockModel(): Model {
  return {
    info: describeModel({ model: "mock" }, { provider: "a mock (no model)", local: true, contextWindow: 128_000 }),
    complete(request) {
      if (request.signal.aborted) return Promise.reject(request.signal.reason);
      const text = request.schema ? JSON.stringify(minimalValue(inlineRefs(request.schema))) : NOTICE;
      request.onProgress?.({ type: "text", text });
      const usage = { input: estimateTokens(request), output: countTokens(text), cacheRead: 0, cacheWrite: 0 };
      return Promise.resolve({ reply: { text, calls: [] }, usage });
    },
  };
}

function minimalValue(schema: unknown): unknown {
  if (!isObject(schema)) return null;
  if ("const" in schema) return schema.const;
  if (Array.isArray(schema.enum)) return schema.enum[0];
  const options = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(options)) return minimalValue(options[0]);
  switch ([schema.type].flat()[0]) {
    case "string":
      return "mock";
    case "number":
    case "integer":
      return schema.minimum ?? 0;
    case "boolean":
      return false;
    case "null":
      return null;
    case "array":
      return Array.from({ length: Number(schema.minItems ?? 0) }, () => minimalValue(schema.items));
    default: {
      const properties = isObject(schema.properties) ? schema.properties : {};
      const required: string[] = Array.isArray(schema.required) ? schema.required : [];
      return Object.fromEntries(required.map((name) => [name, minimalValue(properties[name])]));
    }
  }
}
