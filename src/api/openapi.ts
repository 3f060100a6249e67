/** The OpenAPI 3.1 document, made from the routes. */
import * as z from "zod";
import type { ApiRoute } from "./route.ts";

export type Schema = z.core.JSONSchema.JSONSchema;

export const INFO = {
  title: "agentcore API",
  version: "1",
  description: "Send a token from 'agentcore users token' as Authorization: Bearer TOKEN. A plan's id is its " +
    "run's id; a unique prefix or 'last' will also do. A refusal is a 4xx with { error, field? }.",
};

const SECURITY_SCHEMES = {
  token: { type: "http", scheme: "bearer" },
  webhookSecret: { type: "apiKey", in: "header", name: "X-Webhook-Secret" },
  webhookSignature: { type: "apiKey", in: "header", name: "X-Webhook-Signature" },
};

const Refusal = z.object({ error: z.string(), field: z.string().optional().describe("The input that is at fault.") });

export function openApiDocument(routes: ApiRoute[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method.toLowerCase()] = operationOf(route);
  return { openapi: "3.1.0", info: INFO, paths, components: { securitySchemes: SECURITY_SCHEMES } };
}

function operationOf(route: ApiRoute): object {
  const { name, summary, description, access, statuses, result } = route;
  const body = route.body ?? route.payload;
  const content = result && contentOf(result, "output");
  return {
    operationId: name,
    summary,
    description,
    ...securityOf(access),
    parameters: parametersOf(route),
    requestBody: body && { content: contentOf(body, "input") },
    responses: {
      ...Object.fromEntries(
        Object.entries(statuses).map(([status, description]) => [status, { description, content }]),
      ),
      "4XX": { description: "Refused.", content: contentOf(Refusal, "output") },
    },
  };
}

/** `x-role` is the lowest role that may call the route. */
function securityOf(access: ApiRoute["access"]): object {
  if (access === "anyone") return { security: [] };
  if (access === "secret") return { security: [{ webhookSecret: [] }, { webhookSignature: [] }] };
  return { security: [{ token: [] }], "x-role": access };
}

function parametersOf({ path, query }: ApiRoute): object[] {
  const { properties = {}, required = [] } = query ? schemaOf(query, "input") : {};
  const inPath = [...path.matchAll(/\{(\w+)\}/g)]
    .map(([, name = ""]) => ({ name, in: "path", required: true, schema: { type: "string" } }));
  const inQuery = Object.entries(properties as Record<string, Schema>).map(([name, { description, ...schema }]) => (
    { name, in: "query", required: required.includes(name), description, schema } as const
  ));
  return [...inPath, ...inQuery];
}

function contentOf(schema: z.ZodType, io: "input" | "output"): object {
  return { "application/json": { schema: schemaOf(schema, io) } };
}

export function schemaOf(schema: z.ZodType, io: "input" | "output"): Schema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}
