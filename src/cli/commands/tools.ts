import type { Service } from "../../service/service.ts";
import { findTool, removeTool } from "../../service/tools.ts";
import { asUser } from "../../service/users.ts";
import { isCreated } from "../../tools/created/definition.ts";
import { signatureOf, specOf } from "../../tools/registry.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

type ToolsInvocation = Invocation<{ json?: boolean; user?: string }>;

export async function list(invocation: ToolsInvocation): Promise<void> {
  const { terminal: { out }, flags } = invocation;
  const { tools, loadTools } = await serviceOf(invocation);
  await loadTools();
  const all = [...tools.values()];
  if (flags.json) return out.json(all.map(dataOf));
  out.lines(all.flatMap((tool) => [toned("heading", headingOf(tool)), `  ${tool.description}`]));
}

export async function show(invocation: ToolsInvocation): Promise<void> {
  const { terminal: { out }, flags, args: [name = ""] } = invocation;
  const { tool, definition } = await findTool(await serviceOf(invocation), name);
  if (flags.json) return out.json({ ...dataOf(tool), ...definition });
  const section = (title: string, text: string): Parameters<typeof out.lines>[0] => [
    "",
    toned("heading", title),
    ...text.trimEnd().split("\n").map((line) => `  ${line}`),
  ];
  out.lines([toned("heading", headingOf(tool)), `  ${tool.description}`]);
  out.lines(section("Parameters", JSON.stringify(specOf(tool).parameters, null, 2)));
  if (!definition) return;
  const tests = definition.tests.map(({ args, expect }) => `${JSON.stringify(args)} gives ${JSON.stringify(expect)}`);
  out.lines([...section("Code", definition.code), ...section("Tests", tests.join("\n"))]);
}

export async function remove(invocation: ToolsInvocation): Promise<void> {
  const { terminal: { out }, flags, args: [name = ""] } = invocation;
  await removeTool(await serviceOf(invocation), name);
  if (flags.json) return out.json({ removed: name });
  out.line(`Removed ${name}.`);
}

async function serviceOf({ service, flags }: ToolsInvocation): Promise<Service> {
  return asUser(await service(), flags.user);
}

function headingOf(tool: Tool): string {
  return signatureOf(tool) + (isCreated(tool) ? " (created)" : "");
}

function dataOf(tool: Tool): object {
  return { ...specOf(tool), effect: tool.effect, ...isCreated(tool) && { created: true } };
}
