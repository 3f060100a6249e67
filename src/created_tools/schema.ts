/** The part of JSON Schema that every provider takes. One schema that a provider refused would fail all later runs. */
import * as z from "zod";
import type { Args } from "../protocol/conversation.ts";
import { messageOf, ToolError } from "../base/errors.ts";
import { parametersOf } from "../tools/mcp/arguments.ts";
import { withTimeLimit } from "../tools/text/time_limit.ts";

const MAX_CHARS = 3000;
const LIMIT_MS = 1000;

const Type = z.enum(["string", "number", "integer", "boolean", "array", "object", "null"]);
const Count = z.int().min(0);
const distinct = (list: unknown[]): boolean => new Set(list).size === list.length;

const Schema: z.ZodType<Args> = z.lazy(() =>
  z.strictObject({
    type: z.union([Type, z.array(Type).min(1).refine(distinct)], `must be one of ${Type.options.join(", ")}`),
    title: z.string(),
    description: z.string(),
    default: z.unknown(),
    examples: z.array(z.unknown()),
    const: z.unknown(),
    enum: z.array(z.unknown()).min(1),
    anyOf: z.array(Schema).min(1),
    properties: z.record(z.string().regex(/^[\w.-]{1,64}$/), Schema),
    required: z.array(z.string()).refine(distinct, "names an argument twice"),
    additionalProperties: z.union([z.boolean(), Schema]),
    items: Schema,
    minItems: Count,
    maxItems: Count,
    uniqueItems: z.boolean(),
    minLength: Count,
    maxLength: Count,
    pattern: z.string().refine(isPattern, "is not a regular expression"),
    format: z.string(),
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.number(),
    exclusiveMaximum: z.number(),
    multipleOf: z.number().positive(),
  }).partial().refine(({ type, items }) => items || ![type].flat().includes("array"), "an array needs items")
);

/** The schema as it is stored. Throws `ToolError` with what is wrong. */
export function checkSchema({ $schema: _, ...given }: Args): Args {
  const schema: Args = { type: "object", properties: {}, ...given };
  if (JSON.stringify(schema).length > MAX_CHARS) throw new ToolError(`parameters: is over ${MAX_CHARS} characters`);
  const issues = Schema.safeParse(schema).error?.issues ?? [];
  const faults = issues.map(({ path, message }) => `${["parameters", ...path].join(".")}: ${message}`);
  if (faults.length > 0 || schema.type !== "object" || ["anyOf", "enum", "const"].some((key) => key in schema)) {
    const example = '{"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}';
    throw new ToolError([...faults.slice(0, 10), `parameters must describe one object, such as ${example}`].join("\n"));
  }
  return schema;
}

/** No server checks the arguments after us, and a model's `pattern` may never end, so what cannot be checked fails. */
export function strictParametersOf(schema: Args): z.ZodType<Args> {
  return parametersOf(schema, (validate) => {
    try {
      return withTimeLimit(LIMIT_MS, "checking the arguments took too long", validate);
    } catch (error) {
      return [{ keyword: "schema", keywordLocation: "#", instanceLocation: "#", error: messageOf(error) }];
    }
  });
}

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text, "u"));
  } catch {
    return false;
  }
}
