/** Each provider takes a different part of JSON Schema. These rewrites only ever loosen it: callers still validate. */
import { InputError } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";

const UNIONS = ["anyOf", "oneOf", "allOf"];
const LIMITS = [
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems", "default"],
];
const BASICS = ["type", "description", "enum", "items", "properties", "required", "anyOf"];

/** A few references to references can stand for millions of parts. */
const MAX_PARTS = 10_000;

/** Replaces each `$ref` with its target. One that is recursive or leads nowhere allows anything. */
export function inlineRefs(root: JsonObject): JsonObject {
  let parts = 0;
  function inline(
    { $ref, $defs: _, definitions: __, $schema: ___, ...schema }: JsonObject,
    open: string[],
  ): JsonObject {
    if (++parts > MAX_PARTS) throw new InputError(`The schema passes the limit of ${MAX_PARTS} parts.`);
    if (typeof $ref !== "string") return mapChildren(schema, (child) => inline(child, open));
    const target = open.includes($ref) ? {} : follow(root, $ref);
    return { ...inline(target, [...open, $ref]), ...inline(schema, open) };
  }
  return inline(root, ["#"]);
}

/** A conversation sends the same parameters with every turn. */
const objectSchemas = new WeakMap<JsonObject, JsonObject>();

/** A tool's parameters as one object schema, since providers reject a union at the top. */
export function objectSchema(parameters: JsonObject): JsonObject {
  return objectSchemas.getOrInsertComputed(parameters, mergeUnions);
}

function mergeUnions(parameters: JsonObject): JsonObject {
  const schema = inlineRefs(parameters);
  const parts = [schema, ...UNIONS.flatMap((key) => schemasIn(schema[key]))];
  const names = new Set(parts.flatMap((part) => Object.keys(propertiesOf(part))));
  const properties = Object.fromEntries([...names].map((name) => {
    const forms = schemasIn(parts.map((part) => propertiesOf(part)[name]));
    return [name, forms.length > 1 ? { anyOf: forms } : forms[0]];
  }));
  return { ...pick(schema, (key) => !UNIONS.includes(key)), type: "object", properties };
}

/** The schema in the few keywords that every provider understands, with its limits said in the descriptions. */
export function basicSchema(schema: JsonObject): JsonObject {
  const limits = LIMITS.filter((key) => key in schema).map((key) => `${key}: ${JSON.stringify(schema[key])}`);
  const description = [schema.description, limits.length > 0 && `(${limits.join(", ")})`].filter(Boolean).join(" ");
  const rewritten = {
    ...schema,
    description: description || undefined,
    enum: "const" in schema ? [schema.const] : schema.enum,
    anyOf: schema.anyOf ?? schema.oneOf,
  };
  return mapChildren(pick(rewritten, (key) => BASICS.includes(key)), basicSchema);
}

export interface ClosedSchema {
  schema: JsonObject;
  optionals: number;
  unions: number;
}

/**
 * The schema with every object closed, as strict structured output demands. Undefined if that would forbid something
 * which the schema allows on purpose, as with a map of free keys.
 */
export function closedSchema(original: JsonObject): ClosedSchema | undefined {
  const inlined = inlineRefs(original);
  const parts = partsOf(inlined);
  if (parts.some(isOpen)) return undefined;
  const close = (schema: JsonObject): JsonObject =>
    mapChildren(schema.properties ? { ...schema, additionalProperties: false } : schema, close);
  const isOptional = (part: JsonObject, name: string): boolean => ![part.required].flat().includes(name);
  return {
    schema: close(basicSchema(inlined)),
    optionals: parts.flatMap((part) => Object.keys(propertiesOf(part)).filter((name) => isOptional(part, name))).length,
    unions: parts.filter((part) => part.anyOf || part.oneOf || Array.isArray(part.type)).length,
  };
}

/** The schema for Ollama's grammar, which fails on many patterns and on long repetitions. */
export function grammarSchema(original: JsonObject): JsonObject {
  const loosen = (schema: JsonObject): JsonObject =>
    mapChildren(pick(schema, (key) => key === "minItems" || !LIMITS.includes(key)), loosen);
  return loosen(inlineRefs(original));
}

/** The system prompt for a provider that cannot enforce the schema. */
export function askForSchema(system: string, schema: JsonObject): string {
  return `${system}\n\nAnswer with JSON alone, following this schema:\n${JSON.stringify(schema)}`.trimStart();
}

function isOpen(schema: JsonObject): boolean {
  const types = [schema.type].flat();
  if (types.includes("object")) return !schema.properties || Boolean(schema.additionalProperties);
  if (types.includes("array")) return !schema.items;
  return !["type", "enum", "const", "anyOf", "oneOf"].some((key) => key in schema);
}

function follow(root: JsonObject, ref: string): JsonObject {
  const keys = ref.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const target = keys.reduce<unknown>((value, key) => isObject(value) ? value[key] : undefined, root);
  return ref.startsWith("#/") && isObject(target) ? target : {};
}

/** Rewrites the schemas directly inside one. A child that is just `true` becomes `{}`, which means the same. */
function mapChildren(schema: JsonObject, rewrite: (child: JsonObject) => JsonObject): JsonObject {
  const visit = (child: unknown): JsonObject => rewrite(isObject(child) ? child : {});
  return Object.fromEntries(
    Object.entries(schema).map(([key, value]) => {
      if (key === "properties" && isObject(value)) {
        return [key, Object.fromEntries(Object.entries(value).map(([name, child]) => [name, visit(child)]))];
      }
      if ([...UNIONS, "prefixItems", "items"].includes(key) && Array.isArray(value)) return [key, value.map(visit)];
      if (key === "items" || (key === "additionalProperties" && isObject(value))) return [key, visit(value)];
      return [key, value];
    }),
  );
}

function partsOf(schema: JsonObject): JsonObject[] {
  const children = [...Object.values(propertiesOf(schema)), schema.items, ...UNIONS.flatMap((key) => schema[key])];
  return [schema, ...schemasIn(children).flatMap(partsOf)];
}

function propertiesOf(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

function schemasIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

function pick(schema: JsonObject, keep: (key: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([key, value]) => value !== undefined && keep(key)));
}
