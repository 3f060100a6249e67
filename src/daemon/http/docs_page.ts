/** The OpenAPI document as a page that has no script and loads nothing. */
import { html, raw } from "hono/html";
import type { OpenApiDocument, Operation, Schema } from "./openapi.ts";

type Html = ReturnType<typeof html>;
type Field = { name: string; required: boolean; description?: string; schema: Schema };

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
  section { border-top: 1px solid #8886; margin-top: 2rem; }
  h2, code { font-family: ui-monospace, monospace; white-space: nowrap; }
  h2 { font-size: 1.05rem; }
  h3 { font-size: 1rem; margin-bottom: 0.25rem; }
  a { color: light-dark(#0b57d0, #8ab4f8); text-decoration: none; }
  td { padding: 0.15rem 1.25rem 0.15rem 0; vertical-align: top; }
  summary { cursor: pointer; }
  small { opacity: 0.7; }`;

export async function docsPage({ info, paths }: OpenApiDocument): Promise<Response> {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ title: `${method.toUpperCase()} ${path}`, ...operation }))
  );
  const index = operations.map(({ title, operationId, summary }) =>
    row(html`<a href="#${operationId}"><code>${title}</code></a>`, summary)
  );
  const page = await html`
    <!doctype html>
    <html lang="en"><meta charset="utf-8"><title>${info.title}</title>
        <meta name="viewport" content="width=device-width"><style>${raw(STYLE)}</style>
        <h1>${info.title}</h1><p>${info.description} For programs: <a href="/api/openapi.json">openapi.json</a>.</p>
        <table>${index}</table>${operations.map(section)}</html>
  `;
  const policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
  return new Response(page, {
    headers: { "content-type": "text/html; charset=utf-8", "content-security-policy": policy },
  });
}

function section(operation: Operation & { title: string }): Html {
  const { title, operationId, summary, description, parameters, requestBody, responses, "x-role": role } = operation;
  const needs = role ? `Role: ${role}` : operation.security.length > 0 ? "Needs the webhook secret" : "Needs no token";
  const successes = Object.entries(responses).filter(([status]) => status !== "4XX");
  const result = fieldsOf(successes[0]?.[1].content?.["application/json"].schema);
  const query = parameters.filter((parameter) => parameter.in === "query");
  return html`<section id="${operationId}"><h2>${title}</h2>
    <p>${summary}. ${description} <small>${needs}.</small></p>
    ${table("Query", query)}${table("Body", fieldsOf(requestBody?.content["application/json"].schema))}
    <h3>Answers</h3><table>${successes.map(([status, { description }]) => row(status, description))}</table>
    ${result.length > 0 && html`<details><summary>Fields</summary>${table("", result)}</details>`}</section>`;
}

function table(title: string, fields: Field[]): Html | false {
  const rows = fields.map(({ name, required, description, schema }) => {
    const fallback = schema.default === undefined ? "" : ` Default: ${JSON.stringify(schema.default)}.`;
    return row(html`<code>${name}${required ? "" : "?"}</code>`, typeOf(schema), `${description ?? ""}${fallback}`);
  });
  return rows.length > 0 && html`${title && html`<h3>${title}</h3>`}<table>${rows}</table>`;
}

function row(...cells: (Html | string)[]): Html {
  return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
}

function fieldsOf(schema: Schema = {}): Field[] {
  const { properties = {}, required = [] } = (schema.items ?? schema) as Schema;
  return Object.entries(properties as Record<string, Schema>).map(([name, schema]) => (
    { name, required: required.includes(name), description: schema.description, schema }
  ));
}

function typeOf(schema: Schema): string {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return [...new Set(choices.map(typeOf))].join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.items) return `list of ${typeOf(schema.items as Schema)}`;
  return schema.properties
    ? `{ ${Object.keys(schema.properties).join(", ")} }`
    : [schema.type ?? "any"].flat().join(" | ");
}
