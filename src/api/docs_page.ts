/** The routes as a page that has no script and loads nothing. */
import { html, raw } from "hono/html";
import type * as z from "zod";
import { INFO, type Schema, schemaOf } from "./openapi.ts";
import type { ApiRoute } from "./route.ts";

type Html = ReturnType<typeof html>;

const STYLE = `
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
  section { border-top: 1px solid #8886; margin-top: 2rem; }
  h2, code { font-family: ui-monospace, monospace; }
  td code { white-space: nowrap; }
  h2 { font-size: 1.05rem; }
  h3 { font-size: 1rem; margin-bottom: 0.25rem; }
  a { color: light-dark(#0b57d0, #8ab4f8); text-decoration: none; }
  td { padding: 0.15rem 1.25rem 0.15rem 0; vertical-align: top; }
  summary { cursor: pointer; }
  small { opacity: 0.7; }
  @media (width < 50rem) {
    table, tbody, tr, td { display: block; }
    tr { margin-bottom: 0.6rem; }
    td { padding: 0; }
    td + td { padding-left: 1rem; }
    td code { white-space: normal; }
  }`;

export async function docsPage(routes: ApiRoute[]): Promise<Response> {
  const ordered = [...Map.groupBy(routes, ({ path }) => path).values()].flat();
  const index = ordered.map(({ method, path, name, summary }) =>
    row(html`<a href="#${name}"><code>${method} ${path}</code></a>`, summary)
  );
  const page = await html`
    <!doctype html>
    <html lang="en"><meta charset="utf-8"><title>${INFO.title}</title>
        <meta name="viewport" content="width=device-width, initial-scale=1"><style>${raw(STYLE)}</style>
        <a href="/">← Dashboard</a><h1>${INFO.title}</h1><p>${INFO
          .description} For programs: <a href="/api/openapi.json">openapi.json</a>.</p>
        <table>${index}</table>${ordered.map(section)}</html>
  `;
  const policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
  return new Response(page, {
    headers: { "content-type": "text/html; charset=utf-8", "content-security-policy": policy },
  });
}

function section(route: ApiRoute): Html {
  const { method, path, name, summary, description, access, statuses } = route;
  const needs = access === "anyone"
    ? "Needs no token"
    : access === "secret"
    ? "Needs the webhook secret"
    : `Role: ${access}`;
  const result = table("", route.result, "output");
  return html`<section id="${name}"><h2>${method} ${path}</h2>
    <p>${summary}. ${description} <small>${needs}.</small></p>
    ${table("Query", route.query, "input")}${table("Body", route.body ?? route.payload, "input")}
    <h3>Answers</h3><table>${Object.entries(statuses).map((cells) => row(...cells))}</table>
    ${result && html`<details><summary>Fields</summary>${result}</details>`}</section>`;
}

/** The fields of an object, or of a list's items. */
function table(title: string, type: z.ZodType | undefined, io: "input" | "output"): Html | false {
  const schema = type ? schemaOf(type, io) : {};
  const { properties = {}, required = [] } = (schema.items ?? schema) as Schema;
  const rows = Object.entries(properties as Record<string, Schema>).map(([name, field]) => {
    const fallback = field.default === undefined ? "" : ` Default: ${JSON.stringify(field.default)}.`;
    const label = html`<code>${name}${required.includes(name) ? "" : "?"}</code>`;
    return row(label, typeOf(field), `${field.description ?? ""}${fallback}`);
  });
  return rows.length > 0 && html`${title && html`<h3>${title}</h3>`}<table>${rows}</table>`;
}

function row(...cells: (Html | string)[]): Html {
  return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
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
