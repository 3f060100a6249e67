/** Checks an input against a schema, and explains the first fault to its author. Values are never shown. */

import type * as z from "zod";
import { isObject, JITLESS } from "../base/json.ts";
import { didYouMean } from "../base/suggest.ts";
import { formatPath, type Input, type Path, quote, refuse, valueAt } from "./input.ts";

const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const TRUE = /^(true|yes|on|1)$/i;
const FALSE = /^(false|no|off|0)$/i;

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number, written like 30 or 0.5 with no unit",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, such as [a, b]",
  object: "a map of keys and values",
  record: "a map of keys and values",
};

const PARSING = { error: explain, ...JITLESS };

export function validate<T>(schema: z.ZodType<T>, input: Input): T {
  const result = parse(schema, conform(schema, input.data ?? {}, [], input), input);
  return result.success ? result.data : refuseIssue(input, [], result.error.issues[0]!);
}

/**
 * Checks the part of `input` at `path`, and returns it without the schema's defaults and transforms.
 * Faults are ignored in the values that `isExcused` picks.
 */
export function validatePart(
  schema: z.ZodType,
  input: Input,
  path: Path,
  isExcused: (value: unknown) => boolean,
): unknown {
  const part = conform(schema, valueAt(input.data, path) ?? {}, path, input);
  const issues = parse(schema, part, input).error?.issues;
  const issue = issues?.find((issue) => !isExcused(valueAt(part, issue.path)));
  return issue ? refuseIssue(input, path, issue) : part;
}

/** Zod passes its list of faults as the arguments of a call, which overflows the stack when there are very many. */
function parse<T>(schema: z.ZodType<T>, data: unknown, input: Input): z.ZodSafeParseResult<T> {
  try {
    return schema.safeParse(data, PARSING);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    refuse(input, [], "It has more wrong values than can be checked: the limit is about 100,000.");
  }
}

/** Gives each value the type that its place asks for, where the meaning is plain, and refuses unknown keys. */
function conform(schema: z.core.$ZodType, value: unknown, path: Path, input: Input): unknown {
  const def = (schema as z.core.$ZodTypes)._zod.def;
  if ("innerType" in def) return conform(def.innerType, value, path, input);
  const isScalar = typeof value !== "object" && value !== undefined;
  switch (def.type) {
    case "pipe":
      return conform(def.in._zod.def.type === "transform" ? def.out : def.in, value, path, input);
    case "string":
      return isScalar && typeof value !== "string" ? input.spelling?.(path) ?? String(value) : value;
    case "number":
      return typeof value === "string" && NUMBER.test(value.trim()) ? Number(value) : value;
    case "boolean":
      if (!isScalar) return value;
      return TRUE.test(String(value).trim()) ? true : FALSE.test(String(value).trim()) ? false : value;
    case "array":
      if (Array.isArray(value)) return value.map((item, index) => conform(def.element, item, [...path, index], input));
      // One item needs no brackets, but "a, b" could be one item or two.
      return value === null || isScalar && String(value).includes(",")
        ? value
        : [conform(def.element, value, path, input)];
    case "record":
      if (!isObject(value)) return value;
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, conform(def.valueType, item, [...path, key], input)]),
      );
    case "object":
      return isObject(value) ? conformMap(def, value, path, input) : value;
    default:
      return value;
  }
}

function conformMap(def: z.core.$ZodObjectDef, map: Record<string, unknown>, path: Path, input: Input): unknown {
  const others = def.catchall?._zod.def.type === "never" ? undefined : def.catchall;
  const entries: [string, unknown][] = [];
  for (const [key, value] of Object.entries(map)) {
    const field = Object.hasOwn(def.shape, key) ? def.shape[key] : others;
    if (!field) refuse(input, [...path, key], explainUnknownKey(key, path, def.shape));
    // A key with nothing after it counts as left out.
    if (value === undefined || value === null && !(field as z.ZodType).safeParse(null).success) continue;
    entries.push([key, conform(field, value, [...path, key], input)]);
  }
  return Object.fromEntries(entries);
}

function explainUnknownKey(key: string, path: Path, shape: z.core.$ZodShape): string {
  const known = Object.keys(shape);
  const problem = `Unknown key ${quote(key)}${path.length > 0 ? ` in ${formatPath(path)}` : ""}.`;
  if (key.includes(":")) return `${problem} Put a space after the colon.`;
  const [section = "", inner] = key.split(".");
  // The manual writes a nested key with a dot.
  if (inner && known.includes(section)) return `${problem} Write "${section}:", and indent "${inner}:" below it.`;
  if (/api.?key/i.test(key) && !known.includes("api_key")) return `${problem} API keys belong in the .env file.`;
  return problem + (didYouMean(key, known) || ` The keys there are: ${known.join(", ") || "none"}.`);
}

/** Completes a sentence that begins with the value's place, as a schema's own messages should. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is missing";
  switch (issue.code) {
    case "invalid_type": {
      const def = (issue.inst as z.core.$ZodTypes | undefined)?._zod.def;
      if (def?.type === "object") {
        return `must be ${TYPE_NAMES.object}. Its keys are: ${Object.keys(def.shape).join(", ")}`;
      }
      const hint = issue.expected === "string" && issue.input !== null
        ? '. Quote text that holds ": " or starts with { or ['
        : "";
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}${hint}`;
    }
    case "invalid_value": {
      const values = issue.values.map(String);
      const guess = typeof issue.input === "string" ? didYouMean(issue.input, values) : "";
      return `must be ${values.length > 1 ? "one of " : ""}${values.join(", ")}.${guess}`;
    }
    case "invalid_key":
      return issue.issues[0]?.message;
    case "too_small":
      if (issue.origin !== "number") return issue.minimum === 1 ? "must not be empty" : undefined;
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return /number|int/.test(issue.origin)
        ? `must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}`
        : undefined;
  }
}

function refuseIssue(input: Input, base: Path, { path: rest, message }: z.core.$ZodIssue): never {
  const path = [...base, ...rest];
  const predicate = /^[a-z]/.test(message) ? message : `is not valid: ${message}`;
  refuse(input, path, `${formatPath(path) || "The content"} ${predicate}${/[.?]$/.test(message) ? "" : "."}`);
}
