import { InputError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { logInToMcpServer, logOutOfMcpServer, mcpServerTools } from "../../service/mcp.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { interruption, type Terminal } from "../terminal.ts";

interface LoginFlags {
  json?: boolean;
  browser: boolean;
  scope?: string;
  port?: number;
  clientId?: string;
  clientSecretEnv?: string;
}

export function defineMcpLogin(group: CliCommand): void {
  group.subcommand("login", "log in to a hosted server, in the browser", "tracker").handle(login).jsonFlag()
    .argument("<name>")
    .option("--no-browser", "only print the address of the login page")
    .option("--scope <scopes>", "ask for these scopes, with spaces between them (default: what the server asks for)")
    .option("--port <port>", "the port of the redirect to http://127.0.0.1:PORT/callback (default: any)", readPort)
    .option("--client-id <id>", "use a client that you registered with the service")
    .option("--client-secret-env <name>", "the variable that holds that client's secret");
  group.subcommand("logout", "delete a server's login", "tracker").handle(logout).jsonFlag().argument("<name>");
}

async function login(
  { terminal, args: [name = ""], flags, result, service }: CliInvocation<LoginFlags>,
): Promise<number> {
  const opened = await service();
  const { clientId: client_id, clientSecretEnv: variable, scope, port } = flags;
  const client_secret = variable && opened.settings.env[variable];
  if (variable && !client_id) throw new InputError("--client-secret-env needs --client-id.");
  if (variable && !client_secret) throw new InputError(`--client-secret-env: the variable ${variable} is not set.`);
  using stop = interruption();
  try {
    await logInToMcpServer(opened, name, {
      client: client_id ? { client_id, client_secret } : undefined,
      scope,
      port,
      signal: stop.signal,
      visit(url) {
        terminal.err.lines([`Log in to ${name} on this page:`, url.href]);
        if (flags.browser && terminal.attended) openInBrowser(url, terminal);
      },
    });
  } catch (error) {
    if (stop.signal.aborted) return EXIT.interrupted;
    throw error;
  }
  const tools = (await mcpServerTools(opened, name)).length;
  result({ logged_in: name, tools }, `Logged in. ${name} has ${count(tools, "tool")}.`);
  return EXIT.done;
}

async function logout({ args: [name = ""], result, service }: CliInvocation): Promise<void> {
  const ended = await logOutOfMcpServer(await service(), name);
  const fate = ended?.revoked ? "revoked and deleted" : "deleted here, but the service did not revoke it";
  const text = ended ? `Logged out of ${name}. The token is ${fate}.` : `You were not logged in to ${name}.`;
  result({ logged_out: name, revoked: ended?.revoked ?? false }, text);
}

function openInBrowser(url: URL, { env }: Terminal): void {
  const program = env.BROWSER || (Deno.build.os === "darwin" ? "open" : "xdg-open");
  try {
    new Deno.Command(program, { args: [url.href], stdin: "null", stdout: "null", stderr: "null" }).spawn().unref();
  } catch {
    // The address has been printed.
  }
}

function readPort(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) < 65536) return Number(text);
  throw new InputError("--port must be a number from 1 to 65535.");
}
