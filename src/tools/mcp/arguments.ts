/** A server's JSON Schema as the zod schema that plans, cards and the gate check arguments with. */
import { type OutputUnit, type Schema, Validator } from "@cfworker/json-schema";
import type * as z from "zod";
import { parseJson } from "../../base/json.ts";
import { Args } from "../../protocol/conversation.ts";

/** Keywords whose fault only says that there is another further in. */
const CONTAINERS = ["properties", "patternProperties", "additionalProperties", "unevaluatedProperties"]
  .concat("items", "prefixItems", "additionalItems", "allOf", "if", "$ref");

/** Each costs a validation, and a long list can have thousands. */
const RECHECKED_CONVERSIONS = 50;

/** Runs the validation, and says what it means if that throws. */
type Guard = (validate: () => OutputUnit[]) => OutputUnit[];

/** A schema that cannot be followed, such as one that refers to a URL, leaves the judging to its server. */
const lenient: Guard = (validate) => {
  try {
    return validate();
  } catch {
    return [];
  }
};

export function parametersOf(schema: Record<string, unknown>, guard: Guard = lenient): z.ZodType<Args> {
  return Args.overwrite((args) => withTextConverted(schema, withoutRefusedNulls(schema, args, guard), guard))
    .superRefine((args, context) => {
      for (const fault of faultsOf(schema, args, guard)) context.addIssue({ code: "custom", ...explain(fault) });
    });
}

/** Models write null for an argument that they mean to leave out. */
function withoutRefusedNulls(schema: Record<string, unknown>, args: Args, guard: Guard): Args {
  if (!Object.values(args).includes(null)) return args;
  const refused = faultsOf(schema, args, guard).map((fault) => String(explain(fault).path[0]));
  return Object.fromEntries(Object.entries(args).filter(([name, value]) => value !== null || !refused.includes(name)));
}

/**
 * Models write "5" for 5, and a list as a string of JSON. Another node's output is always text. Such a text is converted
 * only where the schema refuses it, and only if all the arguments are valid afterwards.
 */
function withTextConverted(schema: Record<string, unknown>, given: Args, guard: Guard): Args {
  const args = structuredClone(given);
  const conversions: { holder: Args; key: string; text: string }[] = [];
  for (let faults; (faults = validate(schema, args, guard)).length > 0;) {
    const before = conversions.length;
    for (const fault of faults.filter(({ keyword }) => ["type", "enum", "const"].includes(keyword))) {
      const path = explain(fault).path.map(String);
      const key = path.pop() ?? "";
      const holder = path.reduce((value, step) => value?.[step] as Args, args);
      const text = holder?.[key];
      const value = typeof text === "string" ? valueIn(text) : undefined;
      if (value === undefined) continue;
      holder[key] = value;
      conversions.push({ holder, key, text: text as string });
    }
    if (conversions.length === before) return given;
  }
  // One alternative of the schema may have refused a text that another takes as it is.
  for (const { holder, key, text } of conversions.slice(0, RECHECKED_CONVERSIONS)) {
    const value = holder[key];
    holder[key] = text;
    if (validate(schema, args, guard).length > 0) holder[key] = value;
  }
  return args;
}

/** The number, boolean, list or object that a text spells. An id too long for a number must not lose its last digits. */
function valueIn(text: string): unknown {
  const isExact = (value: unknown): boolean =>
    typeof value === "number"
      ? Math.abs(value) <= Number.MAX_SAFE_INTEGER
      : typeof value !== "object" || Object.values(value ?? {}).every(isExact);
  const value = parseJson(text);
  return value !== null && typeof value !== "string" && isExact(value) ? value : undefined;
}

function validate(schema: Record<string, unknown>, args: Args, guard: Guard): OutputUnit[] {
  return guard(() => {
    const draft = /draft-0\d/.test(String(schema.$schema)) ? "7" : "2020-12";
    // The validator writes on the schema that it is given.
    return new Validator(structuredClone(schema) as Schema, draft, false).validate(args).errors;
  });
}

function faultsOf(schema: Record<string, unknown>, args: Args, guard: Guard): OutputUnit[] {
  const all = validate(schema, args, guard);
  const inAlternative = ({ keywordLocation }: OutputUnit): boolean => /\/(anyOf|oneOf)\/\d/.test(keywordLocation);
  const leaves = all.filter((fault) => !CONTAINERS.includes(fault.keyword));
  // A property with a wrong value is also reported as one that the schema does not know.
  const isEcho = (fault: OutputUnit): boolean =>
    fault.keyword === "false" &&
    leaves.some((other) => other !== fault && `${other.instanceLocation}/`.startsWith(`${fault.instanceLocation}/`));
  const telling = leaves.filter((fault) => !inAlternative(fault) && !isEcho(fault));
  return telling.length > 0 ? telling : all.slice(0, 1);
}

function explain({ keyword, instanceLocation, error }: OutputUnit): { path: PropertyKey[]; message: string } {
  const path = instanceLocation.split("/").slice(1).map((key) =>
    /^\d+$/.test(key) ? Number(key) : decodeURI(key).replaceAll("~1", "/").replaceAll("~0", "~")
  );
  switch (keyword) {
    case "required":
      return { path: [...path, error.slice(error.indexOf('"') + 1, -2)], message: "is missing" };
    case "type":
      return { path, message: `must be of type ${error.replace(/.*Expected |["]|\.$/g, "")}` };
    case "enum":
      return { path, message: `must be one of ${error.slice(error.indexOf("[") + 1, -2)}` };
    case "false":
      return { path, message: "is not expected" };
    default:
      return { path, message: `is not valid: ${error.replace(/\.$/, "")}` };
  }
}
