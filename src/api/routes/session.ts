import * as z from "zod";
import { USER_ROLES } from "../../protocol/user.ts";
import { cookieHeader, credentialOf, sessionsOf, unauthorized } from "../credential.ts";
import { type ApiRoute, route } from "../route.ts";

const Caller = z.object({ id: z.string(), name: z.string().optional(), role: z.enum(USER_ROLES) });

export const SESSION_ROUTES: ApiRoute[] = [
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
      return Response.json(Caller.parse(service.user), { headers: cookieHeader(request, session) });
    },
  }),
  route({
    method: "GET",
    path: "/api/session",
    name: "getSession",
    summary: "Say who is calling",
    access: "user",
    result: Caller,
    handle: ({ service }) => Caller.parse(service.user),
  }),
  route({
    method: "DELETE",
    path: "/api/session",
    name: "endSession",
    summary: "End the cookie's session",
    access: "user",
    statuses: { 204: "It has ended." },
    handle({ request, service }) {
      const { session } = credentialOf(request);
      if (session) sessionsOf(service).end(session);
      return new Response(null, { status: 204, headers: cookieHeader(request) });
    },
  }),
];
