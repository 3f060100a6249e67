import * as z from "zod";
import { DaemonHealth, PartHealth } from "../service/daemon.ts";
import { credentialOf, serviceFor } from "./credential.ts";
import { docsPage } from "./docs_page.ts";
import { openApiDocument } from "./openapi.ts";
import { type ApiRoute, route } from "./route.ts";
import { CONTROL_ROUTES } from "./routes/control.ts";
import { COST_ROUTE } from "./routes/cost.ts";
import { MCP_SERVER_ROUTES } from "./routes/mcp_servers.ts";
import { RUN_ROUTES } from "./routes/runs.ts";
import { SCHEDULE_ROUTES } from "./routes/schedules.ts";
import { SESSION_ROUTES } from "./routes/session.ts";
import { socketRoute } from "./routes/socket.ts";
import { WEBHOOK_ROUTES } from "./routes/webhooks.ts";

export function allRoutes(): ApiRoute[] {
  const routes: ApiRoute[] = [
    ...RUN_ROUTES,
    ...CONTROL_ROUTES,
    socketRoute(),
    COST_ROUTE,
    ...SCHEDULE_ROUTES,
    ...MCP_SERVER_ROUTES,
    ...WEBHOOK_ROUTES,
    ...SESSION_ROUTES,
    route({
      method: "GET",
      path: "/api/health",
      name: "getHealth",
      summary: "Say how the daemon is",
      description: "An owner also gets the detail of each part, which can name files and settings.",
      access: "anyone",
      result: DaemonHealth.extend({ parts: z.record(z.string(), PartHealth.partial({ detail: true })) }),
      async handle({ request, service, daemon }) {
        const health = daemon.health();
        if ((await serviceFor(service, credentialOf(request)))?.user.role === "owner") return health;
        const parts = Object.entries(health.parts).map(([name, { ok }]) => [name, { ok }] as const);
        return { ...health, parts: Object.fromEntries(parts) };
      },
    }),
    route({
      method: "GET",
      path: "/api/openapi.json",
      name: "getOpenApi",
      summary: "Get the OpenAPI document",
      access: "user",
      handle: () => openApiDocument(routes),
    }),
    route({
      method: "GET",
      path: "/docs",
      name: "getDocs",
      summary: "Read that document as a page",
      access: "user",
      handle: () => docsPage(routes),
    }),
  ];
  return routes;
}
