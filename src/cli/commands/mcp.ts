import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { resolvePath } from "../../config/home.ts";
import { readText } from "../../config/load.ts";
import { importServers } from "../../config/mcp_import.ts";
import { isConfined, type McpServer } from "../../config/mcp_servers.ts";
import { InputError, ToolError } from "../../protocol/errors.ts";
import type { Line } from "../../protocol/describe_entry.ts";
import { count, oneLine } from "../../protocol/text.ts";
import {
  addMcpServers,
  listMcpServers,
  type McpServerSummary,
  mcpServerTools,
  type McpToolSummary,
  removeMcpServer,
} from "../../service/mcp.ts";
import type { Service } from "../../service/service.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import type { Terminal } from "../terminal.ts";

type AddFlags = Pick<McpServer, "url" | "env" | "cwd" | "trust"> & {
  json?: boolean;
  header?: string[];
  read?: string[];
  write?: string[];
  host?: string[];
  startTimeout?: number;
};

const PLACES = { sandboxed: "in the sandbox", unconfined: "outside the sandbox", remote: "remotely" };
const NONE = "There are no MCP servers. Add one with `agentcore mcp add`.";

export async function list({ terminal: { out }, flags, service }: Invocation): Promise<void> {
  const servers = await listMcpServers(await service());
  if (flags.json) return out.json(servers);
  if (servers.length === 0) return out.line(NONE);
  out.table([
    ["SERVER", "RUNS", "TOOLS", "TRUSTED", "FROM"].map((title) => toned("heading", title)),
    ...servers.map(({ name, runs, tools, trust, url, command, args = [] }) => [
      name,
      PLACES[runs],
      String(tools ?? "?"),
      trust.join(", "),
      url ?? [command, ...args].join(" "),
    ]),
  ]);
  out.lines(servers.flatMap(({ error }) => error ? [toned("warning", error)] : []));
}

export async function add(invocation: Invocation<AddFlags>): Promise<void> {
  const { terminal, args: [name = "", ...words], flags } = invocation;
  const { env, cwd, trust, read: read_paths, write: write_paths, host: network, startTimeout: start_timeout } = flags;
  const isUrl = words.length === 1 && !flags.url && /^https?:\/\//i.test(words[0]!);
  const [command, ...args] = isUrl ? [] : words;
  const server: McpServer = {
    command,
    args: args.length > 0 ? args : undefined,
    url: isUrl ? words[0] : flags.url,
    headers: flags.header && Object.fromEntries(flags.header.map(readHeader)),
    ...{ env, cwd, read_paths, write_paths, network, trust, start_timeout },
  };
  const added = await addAndTry(invocation, { [name]: server });
  if (flags.json) terminal.out.json(added[0]);
}

export async function importFile(invocation: Invocation): Promise<void> {
  const { terminal, args: [file = ""], flags } = invocation;
  const { servers, notes } = importServers(readText(file, "the servers in"), file);
  terminal.err.lines(notes.map((note) => toned("warning", note)));
  const added = await addAndTry(invocation, servers);
  if (flags.json) terminal.out.json(added);
}

export async function remove({ terminal: { out }, args: [name = ""], flags, service }: Invocation): Promise<void> {
  await removeMcpServer(await service(), name);
  if (flags.json) out.json({ removed: name });
  else out.line(`Removed ${name}.`);
}

export async function tools({ terminal: { out, err }, args, flags, service }: Invocation): Promise<number> {
  const opened = await service();
  const names = args.length > 0 ? args : (await listMcpServers(opened)).map(({ name }) => name);
  const answers = await Promise.all(names.map((name) => toolsOrFailure(opened, name)));
  const failures = answers.filter((answer) => answer instanceof ToolError);
  const found = answers.flatMap((answer) => answer instanceof ToolError ? [] : answer);
  if (flags.json) out.json(found);
  else if (names.length === 0) out.line(NONE);
  else out.lines(found.flatMap(describeTool));
  for (const { message } of failures) err.line(toned("bad", "error: "), message);
  return failures.length > 0 ? EXIT.failed : EXIT.done;
}

function describeTool({ signature, description, trusted }: McpToolSummary): (string | Line)[] {
  return [toned("heading", `${signature}${trusted ? "  trusted" : ""}`), `  ${oneLine(description, 160)}`];
}

/** A server that does not answer is added all the same, since it may only lack a variable or the network. */
async function addAndTry(
  { terminal, flags, service }: Invocation,
  servers: Record<string, McpServer>,
): Promise<McpServerSummary[]> {
  const opened = await service();
  const anchored = Object.entries(servers).map(([name, server]) => [name, anchor(server, terminal)]);
  const added = await addMcpServers(opened, Object.fromEntries(anchored));
  const say = flags.json ? terminal.err : terminal.out;
  say.lines(added.map(({ name, caution }) => `Added ${name}. ${caution}`));
  await Promise.all(added.map(async ({ name, trust }) => {
    const answer = await toolsOrFailure(opened, name);
    if (answer instanceof ToolError) {
      return terminal.err.line(toned("warning", `${answer.message}\nTry it again with: agentcore mcp tools ${name}`));
    }
    const trusted = answer.filter((tool) => tool.trusted).length;
    const asks = trust.length > 0
      ? `${trusted} trusted, and the others ask before each call`
      : "each asks before a call";
    say.line(`${name} has ${count(answer.length, "tool")}${trusted === answer.length ? "" : `; ${asks}`}.`);
  }));
  return (await listMcpServers(opened)).filter(({ name }) => Object.hasOwn(servers, name));
}

function toolsOrFailure(service: Service, name: string): Promise<McpToolSummary[] | ToolError> {
  return mcpServerTools(service, name).catch((error) => error instanceof ToolError ? error : Promise.reject(error));
}

/** Makes the server mean later what it means here, in the folder where it was added. */
function anchor(server: McpServer, { cwd, env }: Terminal): McpServer {
  const resolve = (path: string): string => resolvePath(path, cwd, env);
  const [read_paths, write_paths] = [server.read_paths?.map(resolve), server.write_paths?.map(resolve)];
  const anchored = { ...server, cwd: server.cwd && resolve(server.cwd), read_paths, write_paths };
  const isHere = (word: string): boolean => word !== "" && !isAbsolute(word) && existsSync(resolve(word));
  const { command, args } = server;
  const isCommandHere = command?.includes("/") && isHere(command);
  if (server.cwd || !isCommandHere && !args?.some(isHere)) return anchored;
  if (!isConfined(server)) return { ...anchored, cwd };
  // Starting it here would let it read all of this folder.
  const spellOut = (word: string): string => isHere(word) ? resolve(word) : word;
  return { ...anchored, command: isCommandHere ? spellOut(command!) : command, args: args?.map(spellOut) };
}

function readHeader(text: string): [string, string] {
  const [, name, value = ""] = /^([\w-]+)\s*[:=]\s*(.*)$/.exec(text) ?? [];
  if (!name) throw new InputError("--header must be 'Name: value'.");
  return [name, value];
}
