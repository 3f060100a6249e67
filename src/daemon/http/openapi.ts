/** The OpenAPI 3.1 document, made from the routes. */
import * as z from "zod";
import type { Route } from "./route.ts";

export type Schema = z.core.JSONSchema.JSONSchema;
type Content = { "application/json": { schema: Schema } };

export interface Operation {
  operationId: string;
  summary: string;
  description?: string;
  security: Record<string, never[]>[];
  /** The lowest role that may call it. */
  "x-role"?: string;
  parameters: { name: string; in: "path" | "query"; required: boolean; description?: string; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface OpenApiDocument {
  openapi: string;
  info: { title: string; version: string; description: string };
  paths: Record<string, Record<string, Operation>>;
  components: { securitySchemes: typeof SECURITY_SCHEMES };
}

const SECURITY_SCHEMES = {
  token: { type: "http", scheme: "bearer" },
  webhookSecret: { type: "apiKey", in: "header", name: "X-Webhook-Secret" },
  webhookSignature: { type: "apiKey", in: "header", name: "X-Webhook-Signature" },
};

const Refusal = z.object({ error: z.string(), field: z.string().optional().describe("The input that is at fault.") });

export function openApiDocument(routes: Route[]): OpenApiDocument {
  const paths: OpenApiDocument["paths"] = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method.toLowerCase()] = operationOf(route);
  const description = "Send a token from 'agentcore users token' as Authorization: Bearer TOKEN. A plan's id is its " +
    "run's id; a unique prefix or 'last' will also do. A refusal is a 4xx with { error, field? }.";
  return {
    openapi: "3.1.0",
    info: { title: "agentcore API", version: "1", description },
    paths,
    components: { securitySchemes: SECURITY_SCHEMES },
  };
}

function operationOf(route: Route): Operation {
  const { name, summary, description, access, statuses = { 200: "Done." }, result } = route;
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

function securityOf(access: Route["access"]): Pick<Operation, "security" | "x-role"> {
  if (access === "anyone") return { security: [] };
  if (access === "secret") return { security: [{ webhookSecret: [] }, { webhookSignature: [] }] };
  return { security: [{ token: [] }], "x-role": access };
}

function parametersOf({ path, query }: Route): Operation["parameters"] {
  const { properties = {}, required = [] } = query ? schemaOf(query, "input") : {};
  const inPath = [...path.matchAll(/\{(\w+)\}/g)]
    .map(([, name = ""]) => ({ name, in: "path", required: true, schema: { type: "string" } } as const));
  const inQuery = Object.entries(properties as Record<string, Schema>).map(([name, { description, ...schema }]) => (
    { name, in: "query", required: required.includes(name), description, schema } as const
  ));
  return [...inPath, ...inQuery];
}

function contentOf(schema: z.ZodType, io: "input" | "output"): Content {
  return { "application/json": { schema: schemaOf(schema, io) } };
}

function schemaOf(schema: z.ZodType, io: "input" | "output"): Schema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return rest;
}
