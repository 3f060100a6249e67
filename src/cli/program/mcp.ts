import type { Command } from "commander";
import { addRunFlags, hosts, listed, parameter, repeated, seconds } from "../flags.ts";
import { type Add, subcommandsOf } from "./add.ts";

/** Flags of `run` that mean nothing where a client asks for the runs and reads their results. */
const NOT_FOR_SERVING = ["--json", "--events", "--plain", "--file", "--project", "--dry-run"];

export function addMcpCommands(add: Add, root: Command): void {
  const under = root.command("mcp").description("use MCP servers, or be one");
  const subcommand = subcommandsOf(add, under, () => import("../commands/mcp.ts"), "list");

  subcommand("list", "list the servers", "--json");
  subcommand("add", "add a server", "files --trust read_text_file -- npx -y @modelcontextprotocol/server-filesystem .")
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
  add({
    name: "import",
    does: "add the servers of an mcpServers JSON file",
    example: "mcp import claude_desktop_config.json",
    load: async () => (await import("../commands/mcp.ts")).importFile,
    under,
  }).argument("<file>").option("--json", "print JSON");
  subcommand("remove", "remove a server", "files").argument("<name>");
  subcommand("tools", "ask a server for its tools", "files").argument("[name]", "default: every server");

  const serve = addRunFlags(
    add({
      name: "serve",
      does: "be an MCP server on standard input and output",
      example: "mcp serve --workspace ~/notes --budget 0.50",
      load: () => import("../commands/mcp_serve.ts"),
      under,
    }).option("--user <id>", "give the client this user's role (default: the owner's)"),
  );
  Object.assign(serve, { options: serve.options.filter(({ long = "" }) => !NOT_FOR_SERVING.includes(long)) });
}
