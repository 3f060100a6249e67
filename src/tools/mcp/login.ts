/** `mcp login`: OAuth's authorisation code flow with PKCE, and a redirect to a loopback port. */
import {
  auth,
  computeScopeUnion,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import { InputError, ToolError } from "../../base/errors.ts";
import { type McpLogin, readLogin, updateLogin } from "../../config/mcp_logins.ts";
import type { Settings } from "../../config/settings.ts";
import { explainFailure, SILENT } from "./connect.ts";
import { listenForRedirect } from "./redirect.ts";
import { hasOwnToken, type Server } from "./server.ts";
import { refreshCatalogue } from "./session.ts";
import { isSafeForSecrets, oauthFetch } from "./tokens.ts";

export interface LoginOptions {
  /** A client that the user registered, for a server that does not register clients itself. */
  client?: { client_id: string; client_secret?: string };
  port?: number;
  /** In place of the scopes that the server asks for. */
  scope?: string;
  signal: AbortSignal;
  /** Takes the user to the page where they agree. */
  visit(url: URL): void;
}

/** An earlier login is replaced only once the new one is complete. */
export async function logIn(server: Server, settings: Settings, options: LoginOptions): Promise<void> {
  const serverUrl = loginUrlOf(server);
  // A server says in its refusal where to log in, and for which scopes.
  await refreshCatalogue(server, settings);
  const earlier = readLogin(settings.home, server);
  const ownClient = options.client ?? (earlier.ownClientPort ? earlier.granted?.client : undefined);
  await using redirect = listenForRedirect(options.port ?? earlier.ownClientPort ?? 0);
  const flow = new LoginFlow(redirect, ownClient, options.visit);
  const request = {
    serverUrl,
    scope: options.scope ?? earlier.scope,
    resourceMetadataUrl: earlier.metadataUrl ? new URL(earlier.metadataUrl) : undefined,
    fetchFn: oauthFetch,
  };
  try {
    await auth(flow, request);
    await auth(flow, { ...request, ...await redirect.answer(options.signal) });
    const granted = flow.granted();
    const scope = computeScopeUnion(request.scope, flow.grantedScope);
    await updateLogin(settings.home, server, (login) => (
      { ...login, scope, granted, ownClientPort: ownClient && redirect.port }
    ));
  } catch (error) {
    options.signal.throwIfAborted();
    const hint = flow.lacksClient() ? ` Register a client with it, and give its id with --client-id.` : "";
    throw new ToolError(`Cannot log in to the MCP server ${server.name}: ${explainFailure(error)}.${hint}`);
  }
}

function loginUrlOf(server: Server): string {
  const refuse = (reason: string): InputError => new InputError(`Cannot log in to ${server.name}: ${reason}`);
  if (!server.url) throw refuse("it is a program, and only a server at a URL has a login. Give it a token in its env.");
  if (hasOwnToken(server)) throw refuse("its settings have an Authorization header. Remove that first.");
  if (!isSafeForSecrets(server.url)) throw refuse("its URL is not https, so others could read the token.");
  return server.url;
}

/** What the SDK keeps between the two halves of one login. It starts with no tokens, so the user is always asked. */
class LoginFlow implements OAuthClientProvider {
  readonly sdkLogger = SILENT;
  readonly redirectUrl: string;
  grantedScope?: string;
  #verifier = "";
  #discovery?: OAuthDiscoveryState;
  #resource?: string;
  #tokens?: StoredOAuthTokens;

  constructor(
    private readonly redirect: { url: string; state: string },
    private client: StoredOAuthClientInformation | undefined,
    private readonly visit: (url: URL) => void,
  ) {
    this.redirectUrl = redirect.url;
  }

  get clientMetadata(): OAuthClientProvider["clientMetadata"] {
    return {
      client_name: "agentcore",
      redirect_uris: [this.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    };
  }

  state = (): string => this.redirect.state;
  clientInformation = (): StoredOAuthClientInformation | undefined => this.client;
  saveClientInformation = (client: StoredOAuthClientInformation): void => void (this.client = client);
  codeVerifier = (): string => this.#verifier;
  saveCodeVerifier = (verifier: string): void => void (this.#verifier = verifier);
  discoveryState = (): OAuthDiscoveryState | undefined => this.#discovery;
  saveDiscoveryState = (state: OAuthDiscoveryState): void => void (this.#discovery = state);
  saveResourceUrl = (resource: string): void => void (this.#resource = resource);
  tokens = (): undefined => undefined;

  saveTokens(tokens: StoredOAuthTokens): void {
    this.#tokens = tokens;
    this.grantedScope = tokens.scope;
  }

  redirectToAuthorization(url: URL): void {
    // The server chooses this address, and the system would open a file or a program as readily as a page.
    if (!isSafeForSecrets(url)) throw new Error("the address of its login page is not https");
    this.visit(url);
  }

  lacksClient(): boolean {
    const metadata = this.#discovery?.authorizationServerMetadata;
    return !this.client && metadata !== undefined && !metadata.registration_endpoint;
  }

  granted(): McpLogin["granted"] {
    if (!this.#discovery || !this.client || !this.#tokens) throw new Error("it gave no token");
    const { authorizationServerUrl: issuerUrl, authorizationServerMetadata: metadata } = this.#discovery;
    return { issuerUrl, metadata, resource: this.#resource, client: this.client, tokens: this.#tokens };
  }
}
