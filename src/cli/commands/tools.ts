import type { Service } from "../../service/service.ts";
import { listingOf, listTools } from "../../service/tool_list.ts";
import { findTool, removeTool } from "../../service/tools.ts";
import { asUser } from "../../service/users.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { toned } from "../output.ts";

type ToolsInvocation = CliInvocation<{ json?: boolean; user?: string }>;

export default function define(command: CliCommand): void {
  command.subcommand("list", "list the tools", "--json", { isDefault: true }).handle(list);
  command.subcommand("show", "show a tool's arguments, and a created one's code and tests", "count_words")
    .handle(show).argument("<name>");
  command.subcommand("remove", "remove a created tool", "count_words").handle(remove).argument("<name>");
  for (const subcommand of command.commands) {
    subcommand.jsonFlag().option("--user <id>", "whose created tools (default: the owner's)");
  }
}

async function list(invocation: ToolsInvocation): Promise<void> {
  const all = await listTools(await serviceOf(invocation));
  const lines = all.flatMap(({ heading, data }) => [toned("heading", heading), `  ${data.description}`]);
  invocation.result(all.map(({ data }) => data), lines);
}

async function show(invocation: ToolsInvocation): Promise<void> {
  const { terminal: { out }, flags, args: [name = ""] } = invocation;
  const { tool, definition } = await findTool(await serviceOf(invocation), name);
  const { heading, data } = listingOf(tool);
  if (flags.json) return out.json({ ...data, ...definition });
  const section = (title: string, text: string): Parameters<typeof out.lines>[0] => [
    "",
    toned("heading", title),
    ...text.trimEnd().split("\n").map((line) => `  ${line}`),
  ];
  out.lines([toned("heading", heading), `  ${data.description}`]);
  out.lines(section("Parameters", JSON.stringify(data.parameters, null, 2)));
  if (!definition) return;
  const tests = definition.tests.map(({ args, expect }) => `${JSON.stringify(args)} gives ${JSON.stringify(expect)}`);
  out.lines([...section("Code", definition.code), ...section("Tests", tests.join("\n"))]);
}

async function remove(invocation: ToolsInvocation): Promise<void> {
  const { result, args: [name = ""] } = invocation;
  await removeTool(await serviceOf(invocation), name);
  result({ removed: name }, `Removed ${name}.`);
}

async function serviceOf({ service, flags }: ToolsInvocation): Promise<Service> {
  return asUser(await service(), flags.user);
}
