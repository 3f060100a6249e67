/** Reads a request's query and body, and names the field that is wrong. */
import type * as z from "zod";
import { InputError, messageOf } from "../base/errors.ts";
import { formatPath, type Path, validate } from "../service/inputs.ts";
import { HttpError } from "./errors.ts";

export function readQuery<T>(schema: z.ZodType<T>, request: Request): T {
  return check(schema, Object.fromEntries(new URL(request.url).searchParams), "In the query");
}

/** An empty body counts as `{}`. */
export async function readBody<T>(schema: z.ZodType<T>, request: Request): Promise<T> {
  const data = parseJson((await request.text()).trim() || "{}");
  return check(schema, data, "In the body");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`The body is not JSON: ${messageOf(error)}`);
  }
}

function check<T>(schema: z.ZodType<T>, data: unknown, place: string): T {
  let field: string | undefined;
  const where = (path: Path): string => {
    field = formatPath(path) || undefined;
    return place;
  };
  // YAML leaves it open whether 42 is text, but JSON does not.
  const spelling = (path: Path): never => {
    throw new InputError(`${where(path)}: ${field} must be text.`);
  };
  try {
    return validate(schema, { data, where, spelling });
  } catch (error) {
    throw error instanceof InputError ? new HttpError(400, error.message, field) : error;
  }
}
