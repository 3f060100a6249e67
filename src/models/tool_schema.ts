/** Rewrites a tool's parameters so that every provider takes them. It only loosens them: the tool still validates. */
import * as z from "zod";
import { isObject, JITLESS, type JsonObject } from "../base/json.ts";
import { objectSchema } from "./schema.ts";

/** Claude's rule for the name of a property, which is the strictest. */
const PLAIN_NAME = /^[\w.-]{1,64}$/;
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const UNIONS = ["anyOf", "oneOf", "allOf"];
/** Each provider knows other patterns and formats, and rejects the rest. */
const DESCRIBED = ["pattern", "format"];

const orAbsent = <T>(shape: z.ZodType<T>): z.ZodType<T | undefined> => shape.optional().catch(undefined);
const [Bound, Size] = [orAbsent(z.number()), orAbsent(z.int().nonnegative())];
/** The keywords without schemas inside. Any other is dropped, and so is a value of the wrong type. */
const Keywords = z.object({
  enum: orAbsent(z.array(z.unknown()).min(1)),
  const: z.unknown().optional(),
  default: z.unknown().optional(),
  minimum: Bound,
  maximum: Bound,
  exclusiveMinimum: Bound,
  exclusiveMaximum: Bound,
  minLength: Size,
  maxLength: Size,
  minItems: Size,
  maxItems: Size,
});

export interface PortableSchema {
  schema: JsonObject;
  /** Gives the arguments the names that the tool knows. */
  restore(args: JsonObject): JsonObject;
}

/** Throws if the schema is too large to write out. */
export function portableSchema(parameters: JsonObject): PortableSchema {
  const original = objectSchema(parameters);
  const plainNames = plainNamesFor(original);
  const { type, description, properties, required, additionalProperties } = rewrite(original, plainNames);
  return {
    schema: withoutAbsent({ type, description, properties, required, additionalProperties }),
    restore: (args) => plainNames.size === 0 ? args : restore(args, [original], plainNames) as JsonObject,
  };
}

function rewrite(schema: unknown, plainNames: Map<string, string>, note?: string): JsonObject {
  if (!isObject(schema)) return withoutAbsent({ description: note });
  const child = (part: unknown): JsonObject => rewrite(part, plainNames);
  const plain = (name: string): string => plainNames.get(name) ?? name;
  const types = TYPES.filter((type) => [schema.type].flat().includes(type));
  const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
  const required = properties.map(([name]) => name).filter((name) => [schema.required].flat().includes(name));
  const limits = DESCRIBED.filter((key) => typeof schema[key] === "string").map((key) => `(${key}: ${schema[key]})`);
  const sentences = [note, schema.description, ...limits].filter((text) => typeof text === "string");
  const unions = UNIONS.flatMap((key) => {
    const parts = schema[key];
    return Array.isArray(parts) && parts.length > 0 ? [[key, parts.map(child)]] : [];
  });
  const rest = schema.additionalProperties;
  return withoutAbsent({
    type: types.length > 1 ? types : types[0],
    description: sentences.join(" ").toWellFormed() || undefined,
    ...Keywords.parse(schema, JITLESS),
    ...Object.fromEntries(unions),
    items: types.includes("array") ? child(itemsOf(schema)) : undefined,
    properties: isObject(schema.properties)
      ? Object.fromEntries(properties.map(([name, part]) => [
        plain(name),
        rewrite(part, plainNames, plainNames.has(name) ? `Stands for ${JSON.stringify(name)}.` : undefined),
      ]))
      : undefined,
    required: required.length > 0 ? required.map(plain) : undefined,
    // Without its patterns, a closed object would forbid the keys that they allowed.
    additionalProperties: isObject(rest)
      ? child(rest)
      : rest === false && !schema.patternProperties
      ? false
      : undefined,
  });
}

/** A tuple becomes a list of any of its parts. */
function itemsOf({ items, prefixItems }: JsonObject): unknown {
  const parts = [prefixItems, items].flat().filter(isObject);
  return parts.length > 1 ? { anyOf: parts } : parts[0];
}

/** A name for each property that needs one, such as `page_size` for `page[size]`. It is unlike all the others. */
function plainNamesFor(schema: JsonObject): Map<string, string> {
  const taken = new Set(propertyNames(schema));
  const odd = [...taken].filter((name) => !PLAIN_NAME.test(name));
  return new Map(odd.map((name) => {
    const stem = name.replace(/[^\w.-]+/g, "_").replace(/^_+|_+$/g, "").slice(0, 56) || "field";
    let plain = stem;
    for (let number = 2; taken.has(plain); number++) plain = `${stem}_${number}`;
    taken.add(plain);
    return [name, plain];
  }));
}

function propertyNames(schema: unknown): string[] {
  if (!isObject(schema)) return [];
  const properties = isObject(schema.properties) ? schema.properties : {};
  const inside = [itemsOf(schema), schema.additionalProperties, ...UNIONS.flatMap((key) => schema[key])];
  return [...Object.keys(properties), ...[...Object.values(properties), ...inside].flatMap(propertyNames)];
}

/** It follows the schemas, so that a key of the user's own data is never taken for a renamed property. */
function restore(value: unknown, given: unknown[], plainNames: Map<string, string>): unknown {
  const schemas = given.flatMap(alternativesOf);
  if (Array.isArray(value)) return value.map((item) => restore(item, schemas.map(itemsOf), plainNames));
  if (!isObject(value) || schemas.length === 0) return value;
  const declared = schemas.flatMap(({ properties }) => Object.entries(isObject(properties) ? properties : {}));
  return Object.fromEntries(
    Object.entries(value).map(([key, part]) => {
      const matches = declared.filter(([name]) => name === key || plainNames.get(name) === key);
      const inside = matches.length > 0 ? matches.map(([, it]) => it) : schemas.map((it) => it.additionalProperties);
      return [matches[0]?.[0] ?? key, restore(part, inside, plainNames)];
    }),
  );
}

function alternativesOf(schema: unknown): JsonObject[] {
  return isObject(schema) ? [schema, ...UNIONS.flatMap((key) => schema[key]).flatMap(alternativesOf)] : [];
}

function withoutAbsent(schema: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([, value]) => value !== undefined));
}
