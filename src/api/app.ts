/** Puts the routes behind the checks: Host and Origin, token, rate, role, size, and then the input. */
import { type Context, Hono } from "hono";
import { InputError, messageOf, NotFoundError } from "../base/errors.ts";
import type { Daemon } from "../service/daemon.ts";
import type { Service } from "../service/service.ts";
import { requireRole } from "../service/users.ts";
import { dashboardFile } from "../web/files.ts";
import { credentialOf, serviceFor, unauthorized } from "./credential.ts";
import { HEADERS, HttpError, statusOf } from "./errors.ts";
import { checkHost, checkOrigin, RateLimiter, withinSize } from "./guards.ts";
import { readBody, readQuery } from "./input.ts";
import type { ApiRoute } from "./route.ts";
import { allRoutes } from "./routes.ts";

export function createApp(daemon: Daemon): Hono {
  const limiter = new RateLimiter();
  const routes = allRoutes();

  /** Returns the service acting as the caller. */
  async function admit(request: Request, access: ApiRoute["access"]): Promise<Service> {
    const service = daemon.service();
    checkHost(request, access === "secret" && service.settings.webhooks?.hosts || []);
    checkOrigin(request);
    if (access === "anyone" || access === "secret") return service;
    const credential = credentialOf(request);
    const caller = await serviceFor(service, credential);
    limiter.take(caller ? `user ${caller.user.id}` : "unknown callers", service.clock.now());
    if (!caller) throw unauthorized(credential);
    requireRole(caller, access, "This route");
    return caller;
  }

  async function answer(route: ApiRoute, context: Context): Promise<Response> {
    const service = await admit(context.req.raw, route.access);
    const request = await withinSize(context.req.raw);
    const result = await route.handle({
      request,
      daemon,
      service,
      param: (name) => context.req.param(name) ?? "",
      query: route.query && readQuery(route.query, request),
      body: route.body && await readBody(route.body, request),
      countRequest: (caller) => limiter.take(caller, service.clock.now()),
    });
    if (result instanceof Response) return result;
    const status = Number(Object.keys(route.statuses)[0]);
    return result === undefined ? new Response(null, { status }) : Response.json(result, { status });
  }

  const app = new Hono();
  for (const route of routes) {
    app.on(route.method, patternOf(route.path), (context) => answer(route, context));
  }
  app.all("/mcp", async ({ req }) => {
    const service = await admit(req.raw, "user");
    return (await import("../mcp_server/http.ts")).handleMcp(await withinSize(req.raw), service, daemon);
  });
  app.all("*", async ({ req }) => {
    await admit(req.raw, "anyone");
    const isRead = req.method === "GET" || req.method === "HEAD";
    const file = isRead && await dashboardFile(req.path);
    if (file) return file;
    const allowed = routes.filter(({ path }) => new URLPattern({ pathname: patternOf(path) }).test(req.url));
    if (allowed.length === 0) throw new NotFoundError(`There is nothing at ${req.path}. /docs lists the routes.`);
    const allow = allowed.map(({ method }) => method).join(", ");
    return Response.json({ error: `${req.path} takes ${allow}, not ${req.method}.` }, {
      status: 405,
      headers: { allow },
    });
  });
  app.onError((error, { req }) => {
    if (error instanceof InputError) {
      const status = statusOf(error);
      const body = { error: error.message, field: error instanceof HttpError ? error.field : undefined };
      return Response.json(daemon.service().redactor.value(body), { status, headers: HEADERS[status] });
    }
    daemon.log("error", "Request failed", { method: req.method, path: req.path, error: messageOf(error) });
    return Response.json({ error: "agentcore failed to answer. The daemon's log says why." }, { status: 500 });
  });
  return app;
}

function patternOf(path: string): string {
  return path.replace(/\{(\w+)\}/g, ":$1");
}
