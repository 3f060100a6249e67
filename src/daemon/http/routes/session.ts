import * as z from "zod";
import { USER_ROLES } from "../../../protocol/user.ts";
import type { Service } from "../../../service/service.ts";
import { cookieHeader, credentialOf, sessionsOf, unauthorized } from "../credential.ts";
import { type Route, route } from "../route.ts";

const Caller = z.object({ id: z.string(), name: z.string().optional(), role: z.enum(USER_ROLES) });

export const SESSION_ROUTES: Route[] = [
  route({
    method: "POST",
    path: "/api/session",
    name: "openSession",
    summary: "Exchange a bearer token for the dashboard's cookie",
    description: "The cookie lasts 30 days, and stops working when the token does.",
    access: "user",
    result: Caller,
    async handle({ request, service }) {
      const { token } = credentialOf(request);
      if (!token) throw unauthorized({});
      const session = await sessionsOf(service).open(token);
      return Response.json(callerOf(service), { headers: cookieHeader(request, session) });
    },
  }),
  route({
    method: "GET",
    path: "/api/session",
    name: "getSession",
    summary: "Say who is calling",
    access: "user",
    result: Caller,
    handle: ({ service }) => callerOf(service),
  }),
  route({
    method: "DELETE",
    path: "/api/session",
    name: "endSession",
    summary: "End the cookie's session",
    access: "user",
    statuses: { 204: "It has ended." },
    async handle({ request, service }) {
      const { session } = credentialOf(request);
      if (session) await sessionsOf(service).end(session);
      return new Response(null, { status: 204, headers: cookieHeader(request) });
    },
  }),
];

function callerOf({ user: { id, name, role } }: Service): z.infer<typeof Caller> {
  return { id, name, role };
}
