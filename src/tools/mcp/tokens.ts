/** Uses, renews and ends a login. Nothing here opens a browser, since nobody may be there. */
import {
  type AuthorizationServerMetadata,
  type AuthProvider,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  OAuthErrorCode,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../base/errors.ts";
import { shellWord } from "../../base/text.ts";
import { loginPath, type McpLogin, readLogin, storedLogin, updateLogin } from "../../config/mcp_logins.ts";
import { hasOwnToken, type Server } from "./server.ts";

const TIMEOUT_MS = 20_000;
/** After these the same request may work later, so a new login is not the remedy. */
const PASSING_FAULTS: string[] = [OAuthErrorCode.ServerError, OAuthErrorCode.TemporarilyUnavailable];

export class LoginError extends Error {}

/** For an authorisation server. It gets none of the MCP server's headers, and cannot redirect what is posted to it. */
export const oauthFetch: FetchLike = (url, init) =>
  fetch(url, {
    ...init,
    ...init?.method === "POST" && { redirect: "manual" },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });

export function howToLogIn({ name }: Server): string {
  return `Run \`agentcore mcp login ${/^[\w-]+$/.test(name) ? name : shellWord(name)}\``;
}

/** The file is read for each request, so a login or a logout in another process counts at once. */
export function tokensFor(server: Server, home: string): AuthProvider | undefined {
  if (hasOwnToken(server)) return undefined;
  let sent: string | undefined;
  return {
    token: () => Promise.resolve(sent = readLogin(home, server).granted?.tokens.access_token),
    async onUnauthorized({ response }) {
      const refused = sent;
      const { granted } = await noteChallenge(server, home, extractWWWAuthenticateParams(response));
      if (!granted) throw new LoginError(`it needs a login. ${howToLogIn(server)}`);
      await updateLogin(home, server, (login) => {
        const wasRenewedMeanwhile = login.granted?.tokens.access_token !== refused;
        return wasRenewedMeanwhile ? login : refreshed(server, login);
      });
    },
  };
}

/** Keeps what the server asked for when it refused a request, for the next login. */
export function noteChallenge(
  server: Server,
  home: string,
  challenge: { scope?: string; resourceMetadataUrl?: URL },
): Promise<McpLogin> {
  return updateLogin(home, server, (login) => ({
    ...login,
    scope: computeScopeUnion(login.scope, challenge.scope),
    metadataUrl: challenge.resourceMetadataUrl?.href ?? login.metadataUrl,
  }));
}

async function refreshed(server: Server, login: McpLogin): Promise<McpLogin> {
  const { granted } = login;
  const expired = new LoginError(`its login has expired. ${howToLogIn(server)}`);
  if (!granted?.tokens.refresh_token) throw expired;
  try {
    const tokens = await refreshAuthorization(granted.issuerUrl, {
      metadata: granted.metadata as AuthorizationServerMetadata | undefined,
      clientInformation: granted.client,
      refreshToken: granted.tokens.refresh_token,
      resource: granted.resource,
      fetchFn: oauthFetch,
    });
    return { ...login, granted: { ...granted, tokens } };
  } catch (error) {
    if (error instanceof OAuthError && !PASSING_FAULTS.includes(error.code)) throw expired;
    throw new LoginError(`its login could not be renewed just now: ${messageOf(error)}`);
  }
}

/** Deletes the tokens, and asks their issuer to revoke them if it offers that. Returns nothing if there were none. */
export async function logOut(name: string, home: string): Promise<{ revoked: boolean } | undefined> {
  const granted = storedLogin(home, name)?.granted;
  await Deno.remove(loginPath(home, name)).catch((error) => {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  });
  if (!granted) return undefined;
  const { metadata, tokens, client: { client_id, client_secret } } = granted;
  const endpoint = metadata?.revocation_endpoint;
  if (!endpoint || !isSafeForSecrets(endpoint)) return { revoked: false };
  const token = tokens.refresh_token ?? tokens.access_token;
  const body = new URLSearchParams({ token, client_id, ...client_secret && { client_secret } });
  const response = await oauthFetch(endpoint, { method: "POST", body }).catch(() => undefined);
  await response?.body?.cancel();
  return { revoked: response?.ok === true };
}

/** Whether what is sent there is encrypted, or stays on this machine. */
export function isSafeForSecrets(address: string | URL): boolean {
  const url = URL.parse(address);
  return url?.protocol === "https:" ||
    url?.protocol === "http:" && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}
