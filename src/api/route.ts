/** A route is data, so that the server, the OpenAPI document and the page at /docs cannot disagree. */
import type * as z from "zod";
import type { UserRole } from "../protocol/user.ts";
import type { Service } from "../service/service.ts";
import type { Daemon } from "../service/daemon.ts";

export interface RouteCall<Query = unknown, Body = unknown> {
  request: Request;
  daemon: Daemon;
  /** Acts as the caller, where the route needs a token. */
  service: Service;
  /** A part of the path, such as `id` in `/api/plans/{id}`. */
  param(name: string): string;
  query: Query;
  body: Body;
  /** Counts against the caller's rate. It is for a route that finds out by itself who calls. */
  countRequest(caller: string): void;
}

export interface ApiRoute<Query = unknown, Body = unknown, Result = unknown> {
  method: "GET" | "POST" | "DELETE";
  path: string;
  /** The operation's id, for generated clients. */
  name: string;
  summary: string;
  description?: string;
  /** The lowest role that may call it. A route that takes a webhook's secret checks that itself. */
  access: UserRole | "anyone" | "secret";
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Describes a body that the handler reads by itself. */
  payload?: z.ZodType;
  /** What each status of success means. The first is the one that a plain result gets. */
  statuses: Record<number, string>;
  result?: z.ZodType<Result>;
  handle(call: RouteCall<Query, Body>): NoInfer<Result> | Response | Promise<NoInfer<Result> | Response>;
}

/** Ties the handler's types to the schemas. */
export function route<Query, Body, Result>(
  definition: Omit<ApiRoute<Query, Body, Result>, "statuses"> & Partial<Pick<ApiRoute, "statuses">>,
): ApiRoute {
  return { statuses: { 200: "Done." }, ...definition };
}
