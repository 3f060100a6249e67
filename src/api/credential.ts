/** Who is calling: a bearer token, or the cookie that stands for one. */
import { parse, serialize } from "hono/utils/cookie";
import type { Service } from "../service/service.ts";
import { databaseOf } from "../service/tables.ts";
import { actingAs, userWithToken } from "../service/users.ts";
import { HttpError } from "./errors.ts";
import { SESSION_SECONDS, Sessions } from "./sessions.ts";

export interface Credential {
  token?: string;
  session?: string;
  /** It came to the MCP endpoint, which also takes tokens that are good for nothing else. */
  forMcp?: boolean;
}

export function credentialOf(request: Request): Credential {
  const { headers } = request;
  return {
    forMcp: new URL(request.url).pathname === "/mcp",
    token: /^Bearer +(\S.*)$/i.exec(headers.get("authorization") ?? "")?.[1],
    session: parse(headers.get("cookie") ?? "")[cookieName(request)],
  };
}

/** The service acting as the credential's user, or nothing if it is not valid now. */
export async function serviceFor(service: Service, credential: Credential): Promise<Service | undefined> {
  const token = credential.token ?? (credential.session && await sessionsOf(service).tokenOf(credential.session));
  if (!token) return undefined;
  const user = await userWithToken(service, token) ??
    (credential.forMcp ? await userWithToken(service, token, "mcp") : undefined);
  return user && actingAs(service, user);
}

export function unauthorized({ token, session }: Credential): HttpError {
  const problem = token
    ? "The token is wrong, or has been revoked."
    : session
    ? "The session has ended. Sign in again with a token."
    : "Send a token as Authorization: Bearer TOKEN, or sign in to the dashboard.";
  return new HttpError(401, `${problem} To make a token, run \`agentcore users token\`.`);
}

export function sessionsOf(service: Service): Sessions {
  return new Sessions(databaseOf(service), service.clock);
}

/** The header that sets the cookie or, with no session, removes it. */
export function cookieHeader(request: Request, session?: string): HeadersInit {
  const maxAge = session ? SESSION_SECONDS : 0;
  const options = { httpOnly: true, sameSite: "Strict", path: "/", maxAge } as const;
  return { "set-cookie": serialize(cookieName(request), session ?? "", options) };
}

/** Browsers share cookies between ports, so two daemons would overwrite each other's. */
function cookieName(request: Request): string {
  return `agentcore_${new URL(request.url).port}`;
}
