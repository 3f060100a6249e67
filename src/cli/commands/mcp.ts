import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as mcp from "../../service/mcp.ts";
import { InputError, ToolError } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import { readText } from "../../base/text_file.ts";
import type { Line } from "../../protocol/describe_entry.ts";
import type { Service } from "../../service/service.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { listed, parameter, repeated, seconds } from "../flags.ts";
import { toned } from "../output.ts";
import { hosts } from "../run_flags.ts";
import { interruption, type Terminal } from "../terminal.ts";
import { defineMcpLogin } from "./mcp_login.ts";
import { defineMcpServe } from "./mcp_serve.ts";

type AddServerFlags = Pick<mcp.McpServer, "url" | "env" | "cwd" | "trust"> & {
  json?: boolean;
  header?: string[];
  read?: string[];
  write?: string[];
  host?: string[];
  startTimeout?: number;
};

const PLACES = { sandboxed: "in the sandbox", unconfined: "outside the sandbox", remote: "remotely" };
const NONE = "There are no MCP servers. Add one with `agentcore mcp add`.";

export default function define(command: CliCommand): void {
  command.subcommand("list", "list the servers", "--json", { isDefault: true }).handle(list).jsonFlag();
  const example = "files --trust read_text_file -- npx -y @modelcontextprotocol/server-filesystem .";
  command.subcommand("add", "add a server", example).handle(add).jsonFlag()
    .usage("<name> [options] -- <command...>\n       agentcore mcp add <name> [options] <url>")
    .argument("<name>").argument("[command...]", "the program and its arguments, or a URL")
    .option("--url <url>", "the address of a Streamable HTTP server")
    .option("--header <name: value>", "send this header; '${NAME}' is a variable of .env (repeatable)", repeated)
    .option("--env <name=value>", "give the program this variable; '${NAME}' as above (repeatable)", parameter)
    .option("--cwd <dir>", "start the program in this folder")
    .option("--trust <tool>", "call this tool without a card; '*' is all (repeatable)", listed)
    .option("--start-timeout <seconds>", "how long the server may take to answer at first", seconds)
    .optionsGroup("Any of these puts the program inside the sandbox:")
    .option("--read <path>", "let it read this path (repeatable)", repeated)
    .option("--write <path>", "let it read and write this path (repeatable)", repeated)
    .option("--host <host[:port]>", "let it connect to this host (repeatable)", hosts);
  command.subcommand("import", "add the servers of an mcpServers JSON file", "claude_desktop_config.json")
    .handle(importFile).jsonFlag().argument("<file>");
  command.subcommand("remove", "remove a server", "files").handle(remove).jsonFlag().argument("<name>");
  command.subcommand("tools", "ask a server for its tools", "files").handle(tools).jsonFlag()
    .argument("[name]", "default: every server");
  command.subcommand("resources", "list a server's resources, or print one", "tracker").handle(resources).jsonFlag()
    .argument("<name>").argument("[uri]");
  defineMcpLogin(command);
  defineMcpServe(command);
}

async function list({ terminal: { out }, flags, service }: CliInvocation): Promise<void> {
  const servers = await mcp.listMcpServers(await service());
  if (flags.json) return out.json(servers);
  if (servers.length === 0) return out.line(NONE);
  out.table([
    ["SERVER", "RUNS", "TOOLS", "TRUSTED", "FROM"].map((title) => toned("heading", title)),
    ...servers.map(({ name, runs, tools, trust, url, command, args = [], logged_in }) => [
      name,
      PLACES[runs] + (logged_in ? ", logged in" : ""),
      String(tools ?? "?"),
      trust.join(", "),
      url ?? [command, ...args].join(" "),
    ]),
  ]);
  out.lines(servers.flatMap(({ error }) => error ? [toned("warning", error)] : []));
  out.lines(leftOutLines(servers));
}

function leftOutLines(servers: mcp.McpServerSummary[]): Line[] {
  return servers.flatMap(({ name, left_out }) => left_out.map((reason) => toned("warning", `${name}: ${reason}`)));
}

async function add(invocation: CliInvocation<AddServerFlags>): Promise<void> {
  const { terminal, args: [name = "", ...words], flags } = invocation;
  const { env, cwd, trust, read: read_paths, write: write_paths, host: network, startTimeout: start_timeout } = flags;
  const isUrl = words.length === 1 && !flags.url && /^https?:\/\//i.test(words[0]!);
  const [command, ...args] = isUrl ? [] : words;
  const server: mcp.McpServer = {
    command,
    args: args.length > 0 ? args : undefined,
    url: isUrl ? words[0] : flags.url,
    headers: flags.header && Object.fromEntries(flags.header.map(readHeader)),
    ...{ env, cwd, read_paths, write_paths, network, trust, start_timeout },
  };
  const added = await addAndTry(invocation, { [name]: server });
  if (flags.json) terminal.out.json(added[0]);
}

async function importFile(invocation: CliInvocation): Promise<void> {
  const { terminal, args: [file = ""], flags } = invocation;
  const { servers, notes } = mcp.importServers(readText(file, "the servers in"), file);
  terminal.err.lines(notes.map((note) => toned("warning", note)));
  const added = await addAndTry(invocation, servers);
  if (flags.json) terminal.out.json(added);
}

async function remove({ args: [name = ""], result, service }: CliInvocation): Promise<void> {
  await mcp.removeMcpServer(await service(), name);
  result({ removed: name }, `Removed ${name}.`);
}

async function tools({ terminal: { out, err }, args, flags, service }: CliInvocation): Promise<number> {
  const opened = await service();
  const names = args.length > 0 ? args : (await mcp.listMcpServers(opened)).map(({ name }) => name);
  const answers = await Promise.all(names.map((name) => toolsOrFailure(opened, name)));
  const failures = answers.filter((answer) => answer instanceof ToolError);
  const found = answers.flatMap((answer) => answer instanceof ToolError ? [] : answer);
  if (flags.json) out.json(found);
  else if (names.length === 0) out.line(NONE);
  else out.lines(found.flatMap(describeTool));
  err.lines(leftOutLines((await mcp.listMcpServers(opened)).filter(({ name }) => names.includes(name))));
  for (const { message } of failures) err.line(toned("bad", "error: "), message);
  return failures.length > 0 ? EXIT.failed : EXIT.done;
}

async function resources({ args: [name = "", uri], result, service }: CliInvocation): Promise<void> {
  using stop = interruption();
  const text = await mcp.mcpResources(await service(), name, uri, stop.signal);
  result({ text }, text);
}

function describeTool({ signature, description, trusted }: mcp.McpToolSummary): (string | Line)[] {
  return [toned("heading", `${signature}${trusted ? "  trusted" : ""}`), `  ${oneLine(description, 160)}`];
}

/** A server that does not answer is added all the same, since it may only lack a variable or the network. */
async function addAndTry(
  { terminal, flags, service }: CliInvocation,
  servers: Record<string, mcp.McpServer>,
): Promise<mcp.McpServerSummary[]> {
  const opened = await service();
  const anchored = Object.entries(servers).map(([name, server]) => [name, anchor(server, terminal)]);
  const added = await mcp.addMcpServers(opened, Object.fromEntries(anchored));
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
  const tried = (await mcp.listMcpServers(opened)).filter(({ name }) => Object.hasOwn(servers, name));
  terminal.err.lines(leftOutLines(tried));
  return tried;
}

function toolsOrFailure(service: Service, name: string): Promise<mcp.McpToolSummary[] | ToolError> {
  return mcp.mcpServerTools(service, name).catch((error) => error instanceof ToolError ? error : Promise.reject(error));
}

/** Resolves relative paths now, so that the server works from any folder later. */
function anchor(server: mcp.McpServer, { cwd, env }: Terminal): mcp.McpServer {
  const resolve = (path: string): string => mcp.resolvePath(path, cwd, env);
  const [read_paths, write_paths] = [server.read_paths?.map(resolve), server.write_paths?.map(resolve)];
  const anchored = { ...server, cwd: server.cwd && resolve(server.cwd), read_paths, write_paths };
  const isHere = (word: string): boolean => word !== "" && !isAbsolute(word) && existsSync(resolve(word));
  const { command, args } = server;
  const isCommandHere = command?.includes("/") && isHere(command);
  if (server.cwd || !isCommandHere && !args?.some(isHere)) return anchored;
  if (!mcp.isConfined(server)) return { ...anchored, cwd };
  // A sandboxed server that starts in this folder could read all of it.
  const spellOut = (word: string): string => isHere(word) ? resolve(word) : word;
  return { ...anchored, command: isCommandHere ? spellOut(command!) : command, args: args?.map(spellOut) };
}

function readHeader(text: string): [string, string] {
  const [, name, value = ""] = /^([\w-]+)\s*[:=]\s*(.*)$/.exec(text) ?? [];
  if (!name) throw new InputError("--header must be 'Name: value'.");
  return [name, value];
}
